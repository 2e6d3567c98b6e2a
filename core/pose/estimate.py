"""What one picture says of one part."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

import numpy as np

from core.arrays import Array
from core.geometry import Pose


class PoseState(StrEnum):
    FOUND = "found"  # passed every check: the only state to act on
    UNCERTAIN = "uncertain"
    LOST = "lost"


class Rejection(StrEnum):
    """Why a pose is not `found`: a word for programs, and an explanation for a technician."""

    explanation: str

    def __new__(cls, word: str, explanation: str = "") -> Self:
        rejection = str.__new__(cls, word)
        rejection._value_, rejection.explanation = word, explanation
        return rejection

    NOT_SEEN = "not_seen", "It is not in the picture, or too little of it shows."
    LOW_CONFIDENCE = "low_confidence", "Too little of it looks as taught. Uncover it, or check the part."
    MISMATCH = "mismatch", "It differs from the taught part where nothing covers it. Check that it is the right part."
    IMPRECISE = "imprecise", "Too little of it shows to fix its pose. Come closer, or show it from another side."
    AMBIGUOUS = "ambiguous", "It could as well be turned another way. Show a side that tells them apart."
    OTHER_PART = "other_part", "It could as well be another of the chosen parts. Show a side that tells them apart."
    DEPTH_MISMATCH = "depth_mismatch", "The depth camera puts it elsewhere. It may be of another size."
    IMPLAUSIBLE = "implausible", "It does not lie where it should."
    UNREADABLE = "unreadable", "The photo is damaged, or has another size than its camera's calibration."


@dataclass(frozen=True, eq=False)
class PoseEstimate:
    part: str
    state: PoseState
    camera_from_part: Pose | None = None  # None when lost
    identity: int = 0  # tells copies of a part apart, and stays with one while it is followed
    rejection: Rejection | None = None  # None when found
    translation_bound: float = np.inf  # metres at the box's centre; holds in 95 % of frames
    rotation_bound: float = np.inf  # radians, likewise
    coverage: float = 0.0  # the inlier ratio of all that should be in sight
    start: Pose | None = None  # the rough camera_from_part that was refined
    patches: Array = field(default_factory=lambda: np.zeros((0, 2)))  # pixels of the inliers

    @staticmethod
    def lost(part: str, rejection: Rejection = Rejection.NOT_SEEN) -> PoseEstimate:
        return PoseEstimate(part, PoseState.LOST, rejection=rejection)

    @property
    def explanation(self) -> str:
        return self.rejection.explanation if self.rejection else ""
