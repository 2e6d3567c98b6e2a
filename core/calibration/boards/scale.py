"""Checking a board's stated size. No photo shows it, but a depth camera or an arm measures lengths of its own."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import pdist

from core.arrays import Array
from core.calibration.causes import CalibrationCause
from core.calibration.views import Markers
from core.errors import BadInput
from core.geometry import Pose

DEPTH_TOLERANCE, ARM_TOLERANCE = 0.03, 0.02  # of the size: what a stereo camera, or a rough hand-eye, can be out by
MIN_DEPTHS, MIN_BASELINES, MIN_BASELINE_M = 8, 3, 0.04


def require_size_fits_depth(markers: Markers, camera_from_board: Pose, depth: Array) -> None:
    """`depth` is in metres for each pixel of the photo, and 0 where it is unknown."""
    columns, rows = np.clip(np.round(markers.pixels), 0, np.subtract(depth.shape[::-1], 1)).astype(int).T
    ratios = depth[rows, columns] / camera_from_board.apply(markers.points)[:, 2]
    if len(known := ratios[ratios > 0]) >= MIN_DEPTHS:
        _judge(known, DEPTH_TOLERANCE, "the depth camera", "check the camera's calibration")


def require_size_fits_arm(camera_from_boards: Sequence[Pose], base_from_cameras: Sequence[Pose]) -> None:
    """By how far the camera has gone between photos of a board that lay still."""
    by_board = pdist([pose.inverse().translation for pose in camera_from_boards])
    by_arm = pdist([pose.translation for pose in base_from_cameras])
    if (long := by_arm > MIN_BASELINE_M).sum() >= MIN_BASELINES:
        ratios = by_arm[long] / np.maximum(by_board[long], 1e-9)
        _judge(ratios, ARM_TOLERANCE, "the arm's moves", "keep the board still, and calibrate hand-eye again")


def _judge(ratios: Array, tolerance: float, witness: str, otherwise: str) -> None:
    """Three quarters of the ratios must be out in the same direction, so that scatter refuses nothing."""
    low, middle, high = np.quantile(ratios, (0.25, 0.5, 0.75))
    if low > 1 + tolerance or high < 1 - tolerance:
        raise BadInput(
            f"By {witness}, the board is {100 * middle:.0f} % of its stated size. Measure the print, and give its true "
            f"sizes in millimetres. If they are right, {otherwise}.",
            CalibrationCause.BOARD_MISMATCH,
        )
