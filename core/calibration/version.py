"""All that has been measured of one cell, at one time."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from core.calibration.judgement import Judgement
from core.calibration.mount import Mount
from core.geometry import Intrinsics, Pose

LENS, HAND_EYE, TOOL_POINT = "Lens", "Hand-eye", "Tool point"
BUMP = "Bump check"  # the one check that needs no part, and so can vouch for hand-eye


@dataclass(frozen=True, eq=False)
class Calibration:
    """None is what has not been measured yet. The flange is the frame whose pose the arm itself reports."""

    camera: Intrinsics | None = None
    mount: Mount = Mount.WRIST
    hand_eye: Pose | None = None  # flange_from_camera on the wrist; base_from_camera for a fixed camera
    board_pose: Pose | None = None  # found with it: base_from_board, or for a fixed camera flange_from_board
    flange_from_tool: Pose = field(default_factory=Pose.identity)
    verdicts: Mapping[str, Judgement] = field(default_factory=dict)  # on LENS, HAND_EYE and TOOL_POINT

    @property
    def tip(self) -> tuple[float, float, float]:
        """The tool point, as a job's steps keep it."""
        x, y, z = self.flange_from_tool.translation.tolist()
        return x, y, z
