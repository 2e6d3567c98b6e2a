"""Poses, the camera model and boxes. Metres and radians; transforms are named `a_from_b`."""

from core.geometry.box import Box
from core.geometry.intrinsics import Intrinsics
from core.geometry.pose import Pose

__all__ = ["Box", "Intrinsics", "Pose"]
