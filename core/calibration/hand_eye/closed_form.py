"""Hand-eye in closed form, from `carrier_from_stand @ stand_from_camera @ camera_from_board = carrier_from_board`.

The rotations are solved as matrices, through their Kronecker product (Shah, 2013). No angle is a special case, where
methods that use rotation vectors fail for a camera that is mounted half a turn round.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from core.arrays import Array
from core.calibration.boards.planar_poses import BoardPose
from core.geometry import Pose

ITERATIONS = 4
OUTLIER_RATIO = 3.0  # of the median residual: a sample beyond it counts for less in the next iteration


@dataclass(frozen=True, eq=False)
class InitialEstimate:
    stand_from_camera: Pose
    carrier_from_board: Pose
    poses: list[BoardPose]  # the one of each photo that agrees with the arm
    residual_m: float  # the median by which the board is out of place, with a rotation counted at its distance
    arm_scale: float  # by which the arm's translations were multiplied to fit the board


def closed_form(
    carrier_from_stand: Sequence[Pose], choices: Sequence[Sequence[BoardPose]], *, free_scale: bool = False
) -> InitialEstimate:
    """With `free_scale`, the arm's unit of length is one more unknown. It comes out negative for a mirrored picture."""
    arm_rotations, arm_translations = _stacked(carrier_from_stand)
    chosen = _agreeing(arm_rotations, choices)
    rotations, translations = _stacked([each.camera_from_board for each in chosen])
    centre, weights = np.mean([each.centre for each in chosen], axis=0), np.ones(len(chosen))
    centres = rotations @ centre + translations
    jacobian = np.dstack([pivot_jacobian(arm_rotations), *[arm_translations] * free_scale])
    for _ in range(ITERATIONS):
        left, _, right = np.linalg.svd(np.einsum("n,nij,nlk->ikjl", weights, arm_rotations, rotations).reshape(9, 9))
        camera_rotation, board_rotation = _nearest_rotation(right[0]), _nearest_rotation(left[:, 0])
        ends = np.einsum("nij,nj->ni", arm_rotations, centres @ camera_rotation.T) + arm_translations
        solution, gaps = least_squares(jacobian, ends, weights)
        angles = Rotation.from_matrix(board_rotation.T @ arm_rotations @ camera_rotation @ rotations).magnitude()
        residuals = np.linalg.norm(gaps, axis=1) + angles * np.linalg.norm(centres, axis=1)
        weights = 1 / (1 + (residuals / (OUTLIER_RATIO * np.median(residuals) + 1e-12)) ** 4)
    camera, board = Pose(camera_rotation, solution[:3]), Pose(board_rotation, solution[3:6] - board_rotation @ centre)
    return InitialEstimate(camera, board, chosen, float(np.median(residuals)), 1 + solution[6:].sum())


def least_squares(jacobian: Array, offsets: Array, weights: Array) -> tuple[Array, Array]:
    """What brings `jacobian @ solution + offsets` (n, 3) nearest to zero, and what is left of that."""
    scale = np.sqrt(weights)[:, None]
    design = (scale[..., None] * jacobian).reshape(-1, jacobian.shape[2])
    solution = np.linalg.lstsq(design, -(scale * offsets).ravel(), rcond=None)[0]
    return solution, jacobian @ solution + offsets


def pivot_jacobian(rotations: Array) -> Array:
    """By a point of a moving frame and the fixed point at which it should stay."""
    return np.concatenate([rotations, np.broadcast_to(-np.eye(3), rotations.shape)], axis=2)


def excitation(poses: Sequence[Pose]) -> float:
    """RMS radians by which the direction that moves least is tilted. Rotations about one axis alone give 0."""
    steadiest = float(np.linalg.norm(_stacked(poses)[0].mean(axis=0), 2))
    return float(np.arccos(min(steadiest, 1)))


def _agreeing(arm_rotations: Array, choices: Sequence[Sequence[BoardPose]]) -> list[BoardPose]:
    """Between any two samples the board rotates by the same angle as the arm, however the camera is mounted."""
    if all(len(each) == 1 for each in choices):
        return [each[0] for each in choices]
    wanted = _angles(arm_rotations, arm_rotations)
    options = [_stacked([pose.camera_from_board for pose in each])[0] for each in choices]
    picked, picks = np.array([each[0] for each in options]), [0] * len(choices)
    settled = np.arange(len(choices)) == 0
    # The first round takes the smallest angles first, since near 90° a board's two ways round fit alike.
    for n in [*np.argsort(wanted[0])[1:], *range(len(choices)), *range(len(choices))]:
        settled[n] = False
        picks[n] = int(np.abs(_angles(options[n], picked[settled]) - wanted[n, settled]).sum(axis=1).argmin())
        picked[n], settled[n] = options[n][picks[n]], True
    return [each[pick] for each, pick in zip(choices, picks, strict=True)]


def _angles(rotations: Array, others: Array) -> Array:
    return np.arccos(np.clip((np.einsum("aij,bij->ab", rotations, others) - 1) / 2, -1, 1))


def _nearest_rotation(numbers: Array) -> Array:
    """Nine numbers that are a rotation, but for noise, scale and sign."""
    left, _, right = np.linalg.svd(numbers.reshape(3, 3))
    return left @ right * np.sign(np.linalg.det(left @ right))


def _stacked(poses: Sequence[Pose]) -> tuple[Array, Array]:
    return np.array([pose.rotation for pose in poses]), np.array([pose.translation for pose in poses])
