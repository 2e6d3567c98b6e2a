"""Where to hold a part up to a fixed camera."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from core.arrays import Array
from core.assembly.rig import Rig
from core.geometry import Pose

# Each view's spin about the tool's axis in degrees, and the side of the target that it is on. The spins tell how the
# part sits on the tool, whatever the calibration's error; the sides make what is left of that cancel between them.
VIEWS = (-60, -1), (-20, 1), (20, -1), (60, 1), (40, -1), (0, 1), (-40, -1), (-80, 1), (0, -1), (80, 1)
ASIDE = 0.1
SHOWN = np.radians(60)  # between the tool and the line of sight: enough to see past the tool, and still from above
MOST_LEAN = np.radians(35)
HIGHER = 0.0, 0.03, 0.06, 0.1


def presentations(view: int, rig: Rig, target: Array, size: float) -> Iterator[Pose]:
    """`base_from_tool` for one of the `VIEWS` of a part with the diagonal `size`, best first.

    They lie beside the camera's line of sight to `target`, where the calibration errs as it does there.
    """
    (spin, side), camera_from_base = VIEWS[view], rig.mount_from_camera.inverse()
    sight = rig.mount_from_camera.translation - target
    sight /= np.linalg.norm(sight)
    sideways = np.cross((0, 0, 1), sight) if sight[2] < 0.999 else np.array([0.0, 1, 0])
    sideways /= np.linalg.norm(sideways)
    lean = np.clip(SHOWN - np.arccos(sight[2]), 0, MOST_LEAN)
    attitude = Pose.from_rotvec(-lean * sideways) @ rig.home @ Pose.from_rotvec((0, 0, np.radians(spin)))
    for higher in HIGHER:
        height = rig.crossing_height + size / 2 + higher
        along = min(max(height - target[2], 0) / max(sight[2], 0.1), 0.2)
        for aside in side * ASIDE * np.array([1, 0.5, 0, -0.5]):
            tip = np.array([*(target + along * sight + aside * sideways)[:2], height])
            ahead = camera_from_base.apply(tip)
            pixel, reach = rig.camera.project(ahead)[0], 0.8 * size * rig.camera.focal / ahead[2]
            if ahead[2] > 0 and np.all((pixel > reach) & (pixel < np.subtract(rig.camera.size, reach))):
                yield Pose(attitude.rotation, tip)
