"""Reading a table of the arm's poses in the convention that fits the photos."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from core.arrays import Array
from core.calibration.boards.planar_poses import BoardPose
from core.calibration.causes import CalibrationCause
from core.calibration.cell_calibration import Mount
from core.calibration.hand_eye.closed_form import InitialEstimate, closed_form
from core.calibration.hand_eye.conventions import EVERY, LENGTHS, UNIT_TOLERANCE, Convention
from core.calibration.hand_eye.robot_poses import RobotTable
from core.calibration.hand_eye.solver import DECISIVE_RATIO, MAX_SOLVABLE_SCALE, HandEyeSample, require_enough
from core.errors import BadInput
from core.geometry import evenly

MAX_TRIED = 20  # samples
MAX_RESIDUAL_RATIO = 0.2  # of the board's distance, for a reading to be said to fit
CLOSE_M = 0.001  # a residual below which one reading is as good as another
TIE_RATIO = 1.5  # within which the plainer explanation is given


def samples_from(
    table: RobotTable, rows: Mapping[str, Array], photos: Mapping[str, Sequence[BoardPose]], mount: Mount
) -> tuple[list[HandEyeSample], Convention]:
    """For the photos that have one of the table's `rows`.

    Raises `BadInput` if what is stated does not fit them and something else does.
    """
    names = [name for name in photos if name in rows]
    require_enough([photos[name][0].camera_from_board for name in names])
    tried = evenly(names, MAX_TRIED)
    numbers, choices = np.array([rows[name] for name in tried]), [photos[name] for name in tried]
    possible = [convention for convention in EVERY if convention.rotation.numbers == numbers.shape[1] - 3]
    if not (allowed := [convention for convention in possible if table.stated.allows(convention)]):
        raise BadInput(
            f"The robot's poses have {numbers.shape[1] - 3} numbers for a rotation, unlike '{table.stated.rotation}'. "
            "Choose another convention.",
            CalibrationCause.POSES_MISMATCH,
        )

    def fitted(convention: Convention, numbers: Array = numbers, mount: Mount = mount) -> InitialEstimate:
        return closed_form([*map(mount.carrier_from_stand, convention.poses(numbers))], choices, free_scale=True)

    # Each is fitted in metres with a free scale, which then tells the unit.
    fits = {one: fitted(one) for one in {Convention(each.rotation, "m", each.angle): None for each in allowed}}
    own = min(fits, key=lambda one: fits[one].residual_m)
    fit, length = fits[own], _unit_of(fits[own].arm_scale)
    own = Convention(
        own.rotation, table.stated.length or length or ("mm" if abs(fit.arm_scale) < 0.03 else "m"), own.angle
    )
    distance = float(np.median([each[0].camera_from_board.distance for each in choices]))
    if fit.residual_m > CLOSE_M:
        readings = [
            (fitted(convention, columns, where), convention, where, order)
            for order, columns in _column_orders(numbers, table).items()
            for where in sorted(Mount, key=lambda where: where is not mount)
            for convention in possible
            if convention.length == "m"
        ]
        least = min(reading[0].residual_m for reading in readings)
        if least < min(MAX_RESIDUAL_RATIO * distance, fit.residual_m / DECISIVE_RATIO):
            best = next(reading for reading in readings if reading[0].residual_m <= TIE_RATIO * least)
            raise _contradiction(own, mount, *best)
    if length not in (None, own.length) and fit.residual_m < MAX_RESIDUAL_RATIO * distance:
        raise _contradiction(own, mount, fit, own, mount, "")
    poses = own.poses(np.array([rows[name] for name in names]))
    return [HandEyeSample(name, pose, photos[name]) for name, pose in zip(names, poses, strict=True)], own


def _unit_of(arm_scale: float) -> str | None:
    near = (
        unit
        for unit, metres in LENGTHS.items()
        if 1 / MAX_SOLVABLE_SCALE < abs(arm_scale) / metres < MAX_SOLVABLE_SCALE
    )
    return next(near, None)


def _column_orders(numbers: Array, table: RobotTable) -> dict[str, Array]:
    """The numbers as they were read, and as they would be if the header were wrong or missing; each with its remedy."""
    written = numbers[:, np.argsort(table.columns)] if table.columns else numbers
    orders = {
        "": numbers,
        " The header names their columns wrongly: correct it.": written,
        " Each row gives the rotation before the position: add or correct the header.": np.roll(written, 3, axis=1),
    }
    sound = {
        remedy: columns
        for remedy, columns in orders.items()
        if columns.shape[1] == 6 or np.abs(np.linalg.norm(columns[:, 3:], axis=1) - 1).max() < UNIT_TOLERANCE
    }
    return {"": numbers} | {remedy: one for remedy, one in sound.items() if not np.array_equal(one, numbers)}


def _contradiction(
    own: Convention, mount: Mount, fit: InitialEstimate, convention: Convention, fitting_mount: Mount, remedy: str
) -> BadInput:
    fitting = Convention(convention.rotation, _unit_of(fit.arm_scale) or own.length, convention.angle)
    found = f"to {1000 * fit.residual_m:.1f} mm, as {fitting}"
    if fitting_mount is not mount:
        return BadInput(
            f"The robot's poses do not fit a {mount} camera. They fit a {fitting_mount} camera, {found}.{remedy} "
            "Choose that mount; or, if the poses are inverted, give the flange's pose in the base's frame.",
            CalibrationCause.WRONG_MOUNT,
        )
    units = fitting.length + f" and {fitting.angle}" * (fitting.rotation.numbers == 3)
    remedy = remedy or f" If that is right, choose the convention '{fitting.rotation}' with {units}."
    return BadInput(
        f"The robot's poses do not fit the photos as {own}. They fit, {found}.{remedy}", CalibrationCause.POSES_MISMATCH
    )
