"""All that has been measured of one cell, at one time."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from core.calibration.verdict import CalibrationVerdict
from core.geometry import Intrinsics, Pose

LENS, HAND_EYE, TCP = "Lens", "Hand-eye", "Tool point"
BUMP = "Bump check"  # the one check that needs no part, and so can vouch for hand-eye


class Mount(StrEnum):
    """The camera sits on its *stand* and the board on its *carrier*: one is the flange, and the other the base."""

    WRIST = "wrist"  # on the arm, and the board lies still
    FIXED = "fixed"  # beside the arm, which carries the board

    @property
    def stand(self) -> str:
        return "flange" if self is Mount.WRIST else "base"

    @property
    def carrier(self) -> str:
        return "base" if self is Mount.WRIST else "flange"

    def carrier_from_stand(self, base_from_flange: Pose) -> Pose:
        """Given that, it also gives `base_from_flange` back."""
        return base_from_flange if self is Mount.WRIST else base_from_flange.inverse()


@dataclass(frozen=True, eq=False)
class Calibration:
    """None is what has not been measured yet. The flange is the frame whose pose the arm itself reports."""

    camera: Intrinsics | None = None
    mount: Mount = Mount.WRIST
    hand_eye: Pose | None = None  # flange_from_camera on the wrist; base_from_camera for a fixed camera
    board_pose: Pose | None = None  # found with it: base_from_board, or for a fixed camera flange_from_board
    flange_from_tool: Pose = field(default_factory=Pose.identity)
    verdicts: Mapping[str, CalibrationVerdict] = field(default_factory=dict)  # on LENS, HAND_EYE and TOOL_POINT

    @property
    def tip(self) -> tuple[float, float, float]:
        """The tool point, as a job's steps keep it."""
        x, y, z = self.flange_from_tool.translation.tolist()
        return x, y, z
