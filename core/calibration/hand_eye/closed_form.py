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

ROUNDS = 4
WILD = 3.0  # times the median miss: a sample beyond it counts for less in the next round


@dataclass(frozen=True, eq=False)
class InitialEstimate:
    stand_from_camera: Pose
    carrier_from_board: Pose
    poses: list[BoardPose]  # the one of each photo that agrees with the arm
    residual_m: float  # median metres by which the board is out of place, with a turn counted at the camera's distance


def closed_form(carrier_from_stand: Sequence[Pose], choices: Sequence[Sequence[BoardPose]]) -> InitialEstimate:
    arm_turns, arm_shifts = _stacked(carrier_from_stand)
    chosen = _agreeing(arm_turns, choices)
    rotations, translations = _stacked([each.camera_from_board for each in chosen])
    centre, weights = np.mean([each.centre for each in chosen], axis=0), np.ones(len(chosen))
    centres = rotations @ centre + translations
    for _ in range(ROUNDS):
        left, _, right = np.linalg.svd(np.einsum("n,nij,nlk->ikjl", weights, arm_turns, rotations).reshape(9, 9))
        camera_turn, board_turn = _nearest_rotation(right[0]), _nearest_rotation(left[:, 0])
        ends = np.einsum("nij,nj->ni", arm_turns, centres @ camera_turn.T) + arm_shifts
        camera_shift, board_centre, gaps = pivot(arm_turns, ends, weights)
        twists = Rotation.from_matrix(board_turn.T @ arm_turns @ camera_turn @ rotations).magnitude()
        residuals = np.linalg.norm(gaps, axis=1) + twists * np.linalg.norm(centres, axis=1)
        weights = 1 / (1 + (residuals / (WILD * np.median(residuals) + 1e-12)) ** 4)
    carrier_from_board = Pose(board_turn, board_centre - board_turn @ centre)
    return InitialEstimate(Pose(camera_turn, camera_shift), carrier_from_board, chosen, float(np.median(residuals)))


def pivot(rotations: Array, translations: Array, weights: Array) -> tuple[Array, Array, Array]:
    """The point of a moving frame that stays most nearly still, where it stays, and by what (n, 3) it misses."""
    jacobian = pivot_jacobian(rotations)
    scale = np.sqrt(weights)[:, None]
    both = np.linalg.lstsq((scale[..., None] * jacobian).reshape(-1, 6), -(scale * translations).ravel(), rcond=None)[0]
    return both[:3], both[3:], jacobian @ both + translations


def pivot_jacobian(rotations: Array) -> Array:
    return np.concatenate([rotations, np.broadcast_to(-np.eye(3), rotations.shape)], axis=2)


def excitation(poses: Sequence[Pose]) -> float:
    """RMS radians by which the direction that moves least is swung. Turns about one axis alone give 0."""
    steadiest = float(np.linalg.norm(_stacked(poses)[0].mean(axis=0), 2))
    return float(np.arccos(min(steadiest, 1)))


def _agreeing(arm_turns: Array, choices: Sequence[Sequence[BoardPose]]) -> list[BoardPose]:
    """Between any two samples the board turns by the same angle as the arm, however the camera is mounted."""
    if all(len(each) == 1 for each in choices):
        return [each[0] for each in choices]
    wanted = _angles(arm_turns, arm_turns)
    options = [_stacked([placing.camera_from_board for placing in each])[0] for each in choices]
    picked, picks = np.array([each[0] for each in options]), [0] * len(choices)
    settled = np.arange(len(choices)) == 0
    # The first round takes the smallest turns first, since near a quarter turn a board's two ways round fit alike.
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
