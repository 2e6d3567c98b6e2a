"""Where in the window each cause of failure is mended. The errors themselves know of no tab."""

from __future__ import annotations

from core.calibration import CalibrationCause
from core.errors import Cause, GeneralCause
from core.geometry import GeometryCause
from core.landmarks import LandmarkCause
from core.parts import PartCause
from database.causes import WorkspaceCause

_MENDED_IN: dict[str, tuple[Cause, ...]] = {
    "Setup": (
        CalibrationCause.LENS_MISMATCH,
        CalibrationCause.PICTURE_MIRRORED,
        CalibrationCause.WRONG_MOUNT,
        CalibrationCause.NOT_CALIBRATED,
        CalibrationCause.VERDICT_FAILED,
        GeometryCause.PICTURE_SIZE,
    ),
    "Capture": (
        PartCause.TOO_FEW_PHOTOS,
        PartCause.MIXED_PHOTOS,
        PartCause.PART_NOT_SEEN,
        PartCause.PART_TOO_SMALL,
        PartCause.TWO_PARTS,
        PartCause.SIDES_NOT_JOINED,
    ),
    "Build": (PartCause.WHICH_PART, PartCause.CLICKS_UNUSABLE, PartCause.NOT_BUILT, PartCause.MODEL_DAMAGED),
    "Annotate": (LandmarkCause.TOO_FEW_LABELS, LandmarkCause.LABELS_INCONSISTENT),
    "Train": (
        PartCause.NOT_TRAINED,
        LandmarkCause.NOT_TRAINED,
        LandmarkCause.MODEL_DAMAGED,
        LandmarkCause.MODEL_FAILED,
    ),
}


def tab_that_mends(cause: Cause) -> str:
    return next((tab for tab, causes in _MENDED_IN.items() if cause in causes), "")


def outlasts_a_good_cycle(cause: Cause | None) -> bool:
    """A good cycle shows that the cell is well again, but not that a file was saved or a fault reported."""
    return isinstance(cause, WorkspaceCause) or cause in (GeneralCause.FILE_UNWRITABLE, GeneralCause.UNEXPECTED)
