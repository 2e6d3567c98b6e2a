"""Where the wrist camera stands to photograph a socket: the views that it will have while it inserts, and more."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from core.arrays import Array
from core.geometry import Pose
from core.motion.calibrated_cell import CalibratedCell, pointing_down
from core.motion.travel import Travel
from core.motion.viewing.sweep import Sweep

PHOTOS = 48
HIGHEST = 0.16  # of the plug's tip above the socket
CLEARANCE = 0.003  # above the height at which the plug is free
MAX_YAW, MAX_TILT = np.radians(30), np.radians(12)
OFF_CENTRE = 0.6  # how far the socket wanders from the middle of the picture towards its edge


def looking_at_socket(calibrated: CalibratedCell, spot: Array, yaw: float = 0.0) -> Pose:
    """`base_from_tool`, from high enough to cross the table, with `spot` in the middle of the picture."""
    return _seeing(calibrated, spot, pointing_down((0, 0, 0), yaw), np.zeros(2), HIGHEST)


def look_at_socket(calibrated: CalibratedCell, spot: Array) -> Travel:
    return Travel(calibrated, looking_at_socket(calibrated, spot), "Moving to the socket")


def socket_sweep(calibrated: CalibratedCell, spot: Array, count: int = PHOTOS, yaw: float = 0.0) -> Sweep:
    """Down a funnel towards `spot`, a point of the socket's face in the base's frame, and up again."""
    lowest, poses = calibrated.free_height + CLEARANCE - spot[2], []
    for down in np.linspace(0, 1, count):
        turn, width = 2 * np.pi * 4.5 * down, np.sqrt(1 - down)
        round_about = np.array([np.cos(turn), np.sin(turn)])
        lean = Pose.from_rotvec((*(MAX_TILT * (1 - down) * round_about), 0))
        turned = lean @ pointing_down((0, 0, 0), yaw + MAX_YAW * width * np.sin(1.3 * turn))
        height = HIGHEST + down * (lowest - HIGHEST)
        place = _seeing(calibrated, spot, turned, OFF_CENTRE * round_about[::-1], height).translation
        # The funnel narrows to the socket itself, so that the plug comes down only where an insertion would take it.
        aside = min(1.0, 2 * (1 - down)) * (place - spot)[:2]
        poses.append(Pose(turned.rotation, spot + np.array([*aside, height])))
    inside = replace(calibrated, crossing_height=calibrated.free_height)
    return Sweep(
        calibrated, poses, inside, Travel(inside, looking_at_socket(calibrated, spot, yaw), "Rising from the socket")
    )


def spot_under(calibrated: CalibratedCell, base_from_tool: Pose, pixel: Array) -> Array | None:
    """Where the wrist camera's line of sight comes down to the height of a socket's face, if it does."""
    base_from_camera = base_from_tool @ calibrated.tool_from_camera
    eye, way = base_from_camera.translation, base_from_camera.rotation @ calibrated.camera.rays(pixel)[0]
    return eye + way * (calibrated.socket_spot[2] - eye[2]) / way[2] if way[2] < -0.5 else None


def _seeing(calibrated: CalibratedCell, spot: Array, turned: Pose, off_centre: Array, height: float) -> Pose:
    """The tool, turned so and with its tip at `height` above the spot, which shows at a place from -1 to 1."""
    base_from_camera = turned @ calibrated.tool_from_camera
    way = base_from_camera.rotation @ calibrated.camera.rays((off_centre + 1) * calibrated.camera.size / 2)[0]
    from_tip = base_from_camera.translation - way * (height + base_from_camera.translation[2]) / way[2]
    return Pose(turned.rotation, spot - from_tip)
