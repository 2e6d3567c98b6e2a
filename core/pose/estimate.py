"""What one picture says of one part."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from core.arrays import Array
from core.geometry import Pose


class PoseState(StrEnum):
    FOUND = "found"  # passed every check: the only state to act on
    UNCERTAIN = "uncertain"
    LOST = "lost"


@dataclass(frozen=True, eq=False)
class PoseEstimate:
    part: str
    state: PoseState
    camera_from_part: Pose | None = None  # None when lost
    identity: int = 0  # tells copies of a part apart, and stays with one while it is followed
    explanation: str = ""  # why it is not found, in a technician's words
    translation_bound: float = np.inf  # metres at the box's centre; holds in 95 % of frames
    rotation_bound: float = np.inf  # radians, likewise
    coverage: float = 0.0  # the share of the patches that should be in sight and agree
    start: Pose | None = None  # the rough camera_from_part that was refined
    patches: Array = field(default_factory=lambda: np.zeros((0, 2)))  # pixels of the patches that agree
