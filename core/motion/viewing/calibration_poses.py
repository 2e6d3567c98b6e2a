"""Poses near one that the technician has shown, from which a camera sees the same spot in different ways."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from core.calibration import Mount
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.motion.causes import MotionCause
from core.motion.cell_layout import CellLayout

PROBE_ANGLE_RAD = np.radians(5)
MAX_FACING_RAD = np.radians(20)
MAX_PAN_RAD = np.radians(23)  # from the picture's middle, so that a wide lens does not swing the arm about
BACK_OFF_SHARES = (1.0, 0.8, 0.6, 0.4)  # of a move, tried in turn until the boxes allow it
MIN_ALLOWED_SHARE = 0.7  # of the poses


@dataclass(frozen=True)
class Spread:
    count: int
    tilt: float = np.radians(22)
    roll: float = np.radians(45)  # about the line of sight, each way
    further: float = 0.2  # the most, as a share of the shown distance; a fixed camera's target comes nearer instead
    aside: float = 0.25  # how far the target wanders, as a share of the way to the picture's edge


def probe_poses(start: Pose) -> list[Pose]:
    """Small rotations about the TCP. They need no calibration, and tell roughly where the camera is."""
    return [start, *(start @ Pose.from_rotvec(sign * PROBE_ANGLE_RAD * axis) for axis in np.eye(3) for sign in (1, -1))]


def viewpoints(
    layout: CellLayout,
    start: Pose,
    mount: Mount,
    mount_from_camera: Pose,
    target: Pose,
    spread: Spread,
    lens: Intrinsics,
) -> list[Pose]:
    """`base_from_tool` once round a target, whose pose in the camera's frame is given for the arm at `start`.

    A wrist camera goes round the target. Before a fixed camera, the arm rotates the target that it carries.
    """
    carrier_from_camera = mount.carrier_from_stand(start) @ mount_from_camera
    spot = target.translation
    ahead = spot / np.linalg.norm(spot)
    # Tilts that add to a slant in the shown pose would lose the markers, and are the first to be out of reach.
    facing = np.cross(target.rotation[:, 2], ahead)
    facing *= MAX_FACING_RAD / max(MAX_FACING_RAD, float(np.linalg.norm(facing)))
    to_edges = np.arctan(np.array(lens.size[::-1]) / 2 / lens.focal).clip(max=MAX_PAN_RAD)  # about x and about y
    floor = min(start.translation[2], layout.crossing_height)

    # Away from the table: a wrist camera backs off, and a carried target rises towards its camera.
    ranging = spread.further if mount is Mount.WRIST else 1 / (1 + spread.further) - 1

    def moved(phase: float, share: float) -> Pose:
        # Each wave has its own frequency, so that tilt, roll and distance do not keep step.
        tilt = spread.tilt * (0.85 + 0.15 * np.cos(3 * phase)) * np.array([np.cos(phase), np.sin(phase), 0])
        roll = spread.roll * np.sin(2 * phase + 0.5) * ahead
        pan = spread.aside * np.append(to_edges * (np.sin(3 * phase), np.cos(3 * phase)), 0)
        further = 1 + share * ranging * np.sin(1.5 * phase) ** 2
        about_spot = Pose.from_rotvec(share * roll, further * spot) @ Pose.from_rotvec(share * (facing + tilt))
        camera_from_old = Pose.from_rotvec(share * pan) @ about_spot @ Pose.from_translation(-spot)
        return mount.carrier_from_stand(carrier_from_camera @ (mount_from_camera @ camera_from_old).inverse())

    def first_allowed(poses: Iterable[Pose]) -> Pose | None:
        return next((p for p in poses if p.translation[2] >= floor and layout.allow(p)), None)

    phases = 2 * np.pi * np.arange(spread.count) / spread.count
    poses = [pose for phase in phases if (pose := first_allowed(moved(phase, share) for share in BACK_OFF_SHARES))]
    if len(poses) < MIN_ALLOWED_SHARE * spread.count:
        raise BadInput(
            "The arm has too little room here. Jog it higher, or towards the middle of the workspace box.",
            MotionCause.OUT_OF_BOUNDS,
        )
    return poses
