"""Why a board, a lens or a hand-eye calibration cannot be used."""

from core.errors import Cause


class CalibrationCause(Cause):
    BOARD_INVALID = 300, "The board's description is not valid"
    BOARD_NOT_FOUND = 301, "The board is not seen"
    BOARD_MISMATCH = 302, "The board in the photos is not the one described"
    BOARD_UNSUITABLE = 303, "This kind of board cannot serve here"
    CAMERA_FILE_INVALID = 310, "The camera file cannot be used"
    LENS_MISMATCH = 311, "The photos contradict the lens calibration"
    NO_LENS_MODEL = 312, "No lens model fits the photos"
    PICTURE_MIRRORED = 313, "The camera's picture is mirrored"
    TOO_FEW_SAMPLES = 320, "There are too few samples, or too many"
    SAMPLES_TOO_ALIKE = 321, "The samples are too much alike"
    SAMPLES_OUTDATED = 322, "The cell has changed since the samples were taken"
    POSES_FILE_INVALID = 330, "The file of poses cannot be used"
    POSES_MISMATCH = 331, "The photos contradict the poses, as they are stated"
    WRONG_MOUNT = 332, "The camera is not mounted as stated"
    NOT_CALIBRATED = 340, "A calibration that this needs is missing"
    VERDICT_FAILED = 341, "The calibration has failed its verdict"
