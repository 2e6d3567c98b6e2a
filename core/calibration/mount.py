"""Where the camera is."""

from enum import StrEnum


class Mount(StrEnum):
    WRIST = "wrist"  # on the arm, and the board lies still
    FIXED = "fixed"  # beside the arm, which carries the board
