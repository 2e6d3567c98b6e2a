"""Reading a table of the arm's poses in the convention that fits the photos."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from core.arrays import Array
from core.calibration.boards.planar_poses import BoardPose
from core.calibration.causes import CalibrationCause
from core.calibration.cell_calibration import Mount
from core.calibration.hand_eye.closed_form import closed_form
from core.calibration.hand_eye.conventions import EVERY, Convention
from core.calibration.hand_eye.robot_csv import Stated
from core.calibration.hand_eye.solver import HandEyeSample, require_enough
from core.errors import BadInput
from core.geometry import evenly

MAX_TRIED = 40  # samples
DECISIVE = 3.0  # times better, for another reading to overrule the stated one
FITS = 0.2  # the most misfit, as a share of the board's distance
CLOSE = 0.001  # metres of misfit, below which one reading is as good as another


def samples_from(
    rows: Mapping[str, Array], photos: Mapping[str, Sequence[BoardPose]], stated: Stated, mount: Mount
) -> tuple[list[HandEyeSample], Convention]:
    """For the photos that have a row. Raises `BadInput` if what is stated does not fit them and something else does."""
    names = [name for name in photos if name in rows]
    require_enough([photos[name][0].camera_from_board for name in names])
    tried = evenly(names, MAX_TRIED)
    numbers, choices = np.array([rows[name] for name in tried]), [photos[name] for name in tried]
    misfits = {
        (convention, where): closed_form(
            list(map(where.carrier_from_stand, convention.poses(numbers))), choices
        ).residual_m
        for convention in EVERY
        if convention.rotation.quaternion == (numbers.shape[1] == 7)
        for where in Mount
    }
    allowed = [reading for reading in misfits if reading[1] is mount and _agrees(reading[0], stated)]
    if not allowed:
        raise BadInput(
            f"The robot's poses have {numbers.shape[1] - 3} numbers for a rotation, unlike '{stated.rotation}'. "
            "Choose another.",
            CalibrationCause.POSES_MISMATCH,
        )
    own, best = min(allowed, key=misfits.__getitem__), min(misfits, key=misfits.__getitem__)
    distance = np.median([each[0].camera_from_board.distance for each in choices])
    if misfits[best] < FITS * distance and misfits[own] > max(DECISIVE * misfits[best], CLOSE):
        raise BadInput(_contradiction(own, best, misfits), CalibrationCause.POSES_MISMATCH)
    poses = own[0].poses(np.array([rows[name] for name in names]))
    return [HandEyeSample(name, pose, photos[name]) for name, pose in zip(names, poses, strict=True)], own[0]


def _agrees(convention: Convention, stated: Stated) -> bool:
    angle = convention.rotation.quaternion or stated.angle in (None, convention.angle)
    return angle and stated.rotation in (None, convention.rotation) and stated.length in (None, convention.length)


Reading = tuple[Convention, Mount]


def _contradiction(own: Reading, best: Reading, misfits: Mapping[Reading, float]) -> str:
    (stated, mount), (fitting, fitting_mount) = own, best
    misses = f"{1000 * misfits[own]:,.0f} mm", f"{1000 * misfits[best]:.1f} mm"
    if fitting_mount is mount:
        return (
            f"The robot's poses do not fit the photos as {stated}: they miss by {misses[0]}. They fit, to "
            f"{misses[1]}, as {fitting}. If so, choose '{fitting.rotation}' with {fitting.length}"
            f"{'' if fitting.rotation.quaternion else f' and {fitting.angle}'}."
        )
    return (
        f"The robot's poses do not fit a {mount} camera: they miss by {misses[0]}. They fit a {fitting_mount} camera, "
        f"to {misses[1]}, as {fitting}. Choose that mount; or, if the poses are the base's in the flange's frame, give "
        "the flange's in the base's."
    )
