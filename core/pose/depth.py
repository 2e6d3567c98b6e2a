"""Checking and tightening a pose with a depth picture."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from core.arrays import Array
from core.geometry import Pose, Vector
from core.pose.estimate import Rejection
from core.pose.patches.refinement import Fit
from core.pose.pnp import SHARED_ERROR, apply_twist

MIN_READINGS = 10
BESIDE_PX = np.array([(0, 0), (-2, 0), (2, 0), (0, -2), (0, 2)])  # pixels
MEASURED = [0, 1, 5]  # of a fit's six unknowns: the rotations about x and y, and the translation along z
TILT_BIAS_RAD = np.radians(0.2)
# Shares of the distance:
BIAS = 0.003  # what a depth camera gets wrong however many of its pixels are averaged, as a standard deviation
MAX_GAP = 0.03
ON_SURFACE = 0.006
MAX_MISPRINTED = 0.3  # of the patches


def with_depth(fit: Fit, pixels: Array, depth: Array, centre: Vector) -> tuple[Fit, Rejection | None]:
    """The tightened fit, and any rejection. Where the camera has too few readings, the fit stays as it is."""
    readings, on_outline = _readings(pixels, depth)
    read = readings > 0
    inliers, expected = fit.inliers[read], fit.camera_from_board.apply(fit.points[read])[:, 2]
    if np.count_nonzero(inliers) < MIN_READINGS:
        return fit, None
    gaps, within = readings[read] - expected, ~on_outline[read]
    gap, distance = float(np.median(gaps[inliers])), float(expected.mean())
    if abs(gap) > MAX_GAP * distance:
        return fit, Rejection.DEPTH_MISMATCH
    if np.mean(within & ~inliers & (np.abs(gaps - gap) < ON_SURFACE * distance)) > MAX_MISPRINTED:
        return fit, Rejection.MISMATCH
    steady = within & inliers & (np.abs(gaps - gap) <= ON_SURFACE * distance + np.median(np.abs(gaps[inliers] - gap)))
    if np.count_nonzero(steady) < MIN_READINGS:
        return fit, None
    return _tightened(fit, fit.points[read][steady], gaps[steady], centre), None


def _readings(pixels: Array, depth: Array) -> tuple[Array, Array]:
    """The depth at each pixel, or 0, and whether it is on an outline, where it may show what lies behind the part.

    There the nearest reading beside it counts, which is none if the part is too near for the camera.
    """
    size = np.array(depth.shape[::-1])
    spots = np.round(np.clip(pixels, -1, size)).astype(int)
    columns, rows = np.clip(spots[:, None] + BESIDE_PX, 0, size - 1).T
    own, nearest = depth[rows[0], columns[0]], depth[rows, columns].min(axis=0)
    on_outline = own - nearest > MAX_GAP * own
    return np.where(on_outline, nearest, own) * np.all((spots >= 0) & (spots < size), axis=1), on_outline


def _tightened(fit: Fit, points: Array, gaps: Array, centre: Vector) -> Fit:
    """One Kalman update. The plane through the gaps measures two tilts and the distance: what patches tell worst."""
    pivot = fit.camera_from_board.apply(centre)
    x, y, _ = (fit.camera_from_board.apply(points) - pivot).T
    jacobian = np.column_stack([y, -x, np.ones(len(points))])
    spread = np.linalg.inv(jacobian.T @ jacobian + 1e-12 * np.eye(3))
    measured = spread @ jacobian.T @ gaps
    noise = (
        SHARED_ERROR * np.var(gaps - jacobian @ measured) * spread
        + np.diag([TILT_BIAS_RAD, TILT_BIAS_RAD, BIAS * pivot[2]]) ** 2
    )
    gain = fit.covariance[:, MEASURED] @ np.linalg.inv(fit.covariance[np.ix_(MEASURED, MEASURED)] + noise)
    pose = fit.camera_from_board.matrix
    apply_twist(pose, tuple(pivot), gain @ measured)
    covariance = fit.covariance - gain @ fit.covariance[MEASURED]
    return replace(fit, camera_from_board=Pose(pose[:3, :3], pose[:3, 3]), covariance=covariance)
