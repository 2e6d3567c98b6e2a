"""Why labels or a landmark model cannot be used."""

from core.errors import Cause


class LandmarkCause(Cause):
    LABEL_FILE_INVALID = 500, "A label file cannot be used"
    NAMES_INVALID = 501, "The landmarks' names cannot be used"
    TOO_FEW_LABELS = 502, "Too few photos or viewpoints are labelled"
    LABELS_INCONSISTENT = 503, "Some labels contradict the others"
    NOTHING_TO_PROPOSE = 504, "No label can be proposed"
    NOT_TRAINED = 510, "The connector has no trained model"
    MODEL_DAMAGED = 511, "The landmark model is missing or damaged"
    MODEL_FAILED = 512, "The landmark model has failed its verdict"
