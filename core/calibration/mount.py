"""Where the camera is."""

from enum import StrEnum

from core.geometry import Pose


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
