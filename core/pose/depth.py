"""Checking and tightening a pose with a depth picture."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from core.arrays import Array
from core.geometry import Pose
from core.pose.fit import nudge
from core.pose.refine import Fit
from core.pose.shots import Vector

LEAST_READINGS = 10
# Shares of the distance:
BIAS = 0.003  # what a depth camera gets wrong however many of its pixels are averaged, as a standard deviation
MOST_GAP = 0.03
ON_SURFACE = 0.006
MOST_MISPRINTED = 0.3  # of the patches


def with_depth(fit: Fit, pixels: Array, depth: Array, centre: Vector) -> tuple[Fit, str]:
    """The tightened fit, and a doubt or nothing. Where the camera has too few readings, the fit stays as it is."""
    columns, rows = np.round(np.clip(pixels, -1, depth.shape[::-1])).astype(int).T
    read = (columns >= 0) & (columns < depth.shape[1]) & (rows >= 0) & (rows < depth.shape[0])
    read[read] = depth[rows[read], columns[read]] > 0
    agrees, expected = fit.agrees[read], fit.camera_from_board.apply(fit.points[read])[:, 2]
    if np.count_nonzero(agrees) < LEAST_READINGS:
        return fit, ""
    gaps = depth[rows[read], columns[read]] - expected
    gap, distance = float(np.median(gaps[agrees])), float(expected.mean())
    if abs(gap) > MOST_GAP * distance:
        return fit, f"The depth camera puts it {abs(gap) * 1000:.0f} mm away from there. It may be of another size."
    if np.mean(~agrees & (np.abs(gaps - gap) < ON_SURFACE * distance)) > MOST_MISPRINTED:
        return fit, "Nothing covers it, yet its print differs from the taught part. Check that it is the right part."
    # One Kalman update, with the distance along the optical axis as the measurement.
    gain = fit.covariance[5] / (fit.covariance[5, 5] + (BIAS * distance) ** 2 + np.var(gaps[agrees]) / agrees.sum())
    pose = fit.camera_from_board.matrix
    nudge(pose, tuple(fit.camera_from_board.apply(centre)), gain * gap)
    covariance = fit.covariance - np.outer(gain, fit.covariance[5])
    return replace(fit, camera_from_board=Pose(pose[:3, :3], pose[:3, 3]), covariance=covariance), ""
