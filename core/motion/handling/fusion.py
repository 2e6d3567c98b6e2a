"""The parts' poses and the hand-eye error, from every measurement of one cycle: weighted least squares.

One picture fixes a small part well across the line of sight and poorly along it, and the hand-eye calibration is a few
millimetres out at the table. So that error is an unknown too. The constraints are:

    measurement  part = measured + e_translation + e_rotation x (measured - eye), to within its noise
    on a table   its foot is at the table's height and level, to within `STANCE_SIGMA`
    on the tool  it sits where it was grasped, to within `GRASP_SIGMA`; the arm gives the tool's pose at each picture

All the errors are small, so the problem is linear in one twist for each unknown. docs/methods/pick.md derives it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.geometry import Pose
from core.motion.handling.workpiece import Workpiece

# Standard deviations: a translation in metres, then a rotation in radians.
HAND_EYE_SIGMA = np.array([0.001] * 3 + [np.radians(0.3)] * 3)
GRASP_SIGMA = np.array([0.003, 0.003, 0.0005, np.radians(0.4), np.radians(0.4), np.radians(6)])  # in the tool's axes
STANCE_SIGMA = 0.0015, np.radians(0.3)  # height and tilt
MIN_LATERAL_NOISE, MIN_RANGE_NOISE = 0.0002, 0.0006  # of a measurement, as shares of its distance
MIN_ROTATION_NOISE_RAD = np.radians(0.4)
ROBUST_SCALE_SIGMAS, MAX_RESIDUAL_SIGMAS = 2.0, 5.0
IRLS_ITERATIONS = 5
RANGE_TOLERANCE_M = 0.003  # along the line of sight, which a picture need not fix once the table or the tool does


@dataclass(frozen=True, eq=False)
class PoseMeasurement:
    base_from_part: Pose  # by the calibration as it is
    base_from_camera: Pose
    base_from_tool: Pose
    translation_bound: float  # as a `PoseEstimate` has them
    rotation_bound: float


@dataclass(frozen=True, eq=False)
class RestingPart:
    workpiece: Workpiece
    measurement: PoseMeasurement


@dataclass(frozen=True, eq=False)
class HeldPart:
    workpiece: Workpiece
    tool_from_part: Pose  # as it was grasped
    measurements: tuple[PoseMeasurement, ...] = ()


@dataclass(frozen=True, eq=False)
class Estimate:
    base_from_parts: list[Pose]  # of the resting ones
    tool_from_part: Pose | None
    camera_error: Pose  # from the true camera's frame to the calibrated one's
    inliers: int  # among the measurements of the held part

    def corrected(self, measurement: PoseMeasurement) -> Pose:
        camera = measurement.base_from_camera
        return camera @ self.camera_error @ camera.inverse() @ measurement.base_from_part


def estimate(resting: list[RestingPart], held: HeldPart | None, table: float) -> Estimate:
    size = 6 * (len(resting) + 2)  # the camera's error, the held part, then each resting one
    rows = [_rows(size, {0: np.diag(1 / HAND_EYE_SIGMA)}), _rows(size, {1: np.diag(1 / GRASP_SIGMA)})]
    for number, each in enumerate(resting, 2):
        rows.append(
            _measurement_rows(
                size, number, each.workpiece, each.measurement, each.measurement.base_from_part, np.eye(3)
            )
        )
        if each.workpiece.stands_on(each.measurement.base_from_part, table):
            height, levelling = each.workpiece.stance(each.measurement.base_from_part)
            weights = 1 / np.array([STANCE_SIGMA[0], STANCE_SIGMA[1], STANCE_SIGMA[1]])
            wanted = np.array([table - height, *levelling[:2]])
            rows.append(_rows(size, {number: weights[:, None] * np.eye(6)[2:5]}, weights * wanted))
    in_hand = []
    for measurement in held.measurements if held else ():
        assert held
        expected = measurement.base_from_tool @ held.tool_from_part
        in_hand.append(
            _measurement_rows(size, 1, held.workpiece, measurement, expected, measurement.base_from_tool.rotation)
        )

    residuals = np.zeros(len(in_hand))
    for _ in range(IRLS_ITERATIONS):  # so that one outlier does not pull the rest
        robust = 1 / np.hypot(1, residuals / ROBUST_SCALE_SIGMAS)
        system = np.vstack(rows + [share * block for share, block in zip(robust, in_hand, strict=True)])
        solution = np.linalg.lstsq(system[:, :-1], system[:, -1])[0]
        residuals = np.array([np.abs(block[:, :-1] @ solution - block[:, -1]).max() for block in in_hand])
    camera, grasp, *parts = solution.reshape(-1, 6)
    return Estimate(
        [
            _updated(each.workpiece, each.measurement.base_from_part, step)
            for each, step in zip(resting, parts, strict=True)
        ],
        _updated(held.workpiece, held.tool_from_part, grasp) if held else None,
        Pose.from_rotvec(camera[3:], camera[:3]),
        int(np.count_nonzero(residuals < MAX_RESIDUAL_SIGMAS)),
    )


def _measurement_rows(
    size: int, unknown: int, workpiece: Workpiece, measurement: PoseMeasurement, expected: Pose, axes: Array
) -> Array:
    """What it says of the step from `expected`: a translation of the part's centre and a rotation, in `axes`."""
    seen, camera, centre = (
        workpiece.nearest(measurement.base_from_part, expected),
        measurement.base_from_camera,
        workpiece.frame.box.centre,
    )
    line_of_sight = seen.apply(centre) - camera.translation
    distance = float(np.linalg.norm(line_of_sight))
    along = np.outer(line_of_sight, line_of_sight) / distance**2
    weights = np.eye(6) / max(measurement.rotation_bound / 2, MIN_ROTATION_NOISE_RAD)
    weights[:3, :3] = along / max(measurement.translation_bound / 2, MIN_RANGE_NOISE * distance) + (
        np.eye(3) - along
    ) / (MIN_LATERAL_NOISE * distance)
    by_camera = np.kron(np.eye(2), camera.rotation)
    by_camera[:3, 3:] = np.cross(camera.rotation.T, line_of_sight).T
    residual = np.concatenate([seen.apply(centre) - expected.apply(centre), (seen @ expected.inverse()).rotvec])
    return _rows(size, {0: -weights @ by_camera, unknown: weights @ np.kron(np.eye(2), axes)}, weights @ residual)


def _rows(size: int, blocks: dict[int, Array], wanted: Array | float = 0.0) -> Array:
    """Equations in all the unknowns, with what they should equal as a last column."""
    rows = np.zeros((len(next(iter(blocks.values()))), size + 1))
    for unknown, block in blocks.items():
        rows[:, 6 * unknown : 6 * unknown + 6] = block
    rows[:, -1] = wanted
    return rows


def _updated(workpiece: Workpiece, pose: Pose, step: Array) -> Pose:
    centre = pose.apply(workpiece.frame.box.centre)
    return Pose.from_rotvec(step[3:], centre + step[:3]) @ Pose.from_translation(-centre) @ pose
