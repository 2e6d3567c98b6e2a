"""Rough poses from features alone, with no pose to start from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import poselib

from core.arrays import Array
from core.compiled import kernel
from core.geometry import Intrinsics, Pose
from core.parts import FeatureIndex, Features

MAX_MATCHES = 900
MIN_COSINE = 0.6
MIN_SUPPORT = 4
# How far the poses that two matches of one part suggest may differ:
MAX_ROTATION_RAD = np.radians(45)
MAX_STRETCH = 1.7
MAX_RELATIVE_RESIDUAL = 0.32  # of the way from one to the other


@dataclass(frozen=True, eq=False)
class Guess:
    camera_from_board: Pose
    support: int


def guesses(
    features: Features, index: FeatureIndex, camera: Intrinsics, diagonal: float, max_count: int
) -> Iterator[Guess]:
    """Poses that groups of matches agree on, the largest group first.

    Most matches are wrong. But each says how the part is turned and how large it is, and so where its neighbours
    should be: that sorts them into groups before any pose is solved.
    """
    entries, cosines = index.nearest(features)
    best = np.argsort(-cosines)[:MAX_MATCHES]
    best = best[cosines[best] > MIN_COSINE]
    points, pixels = index.points[entries[best]].astype(float), features.pixels[best]
    cos, sin = np.cos(features.headings[best]), np.sin(features.headings[best])
    axes = np.moveaxis(np.array([[cos, -sin], [sin, cos]]), 2, 0) @ index.axes[entries[best]] * features.shrink
    consistent = _agreements(
        _columns(points), _columns(pixels), _columns(axes.reshape(-1, 6)), diagonal, 2 * features.shrink
    )
    votes = consistent.view(np.uint8).sum(axis=1, dtype=np.int16)
    for _ in range(max_count):
        if votes.max(initial=0) < MIN_SUPPORT:
            return
        group = np.flatnonzero(consistent[np.argmax(votes)])
        pose = solve_pose(points[group], pixels[group], camera, 1.5 * features.shrink)
        if pose is not None:
            # The pose also explains matches outside the group, which would only suggest it again.
            inliers = np.linalg.norm(camera.project(pose.apply(points)) - pixels, axis=1) < 2.5 * features.shrink
            yield Guess(pose, int(inliers.sum()))
            group = np.union1d(group, np.flatnonzero(inliers))
        votes -= consistent[:, group].sum(axis=1, dtype=np.int16)
        consistent[:, group], votes[group] = False, 0


def solve_pose(points: Array, pixels: Array, camera: Intrinsics, tolerance: float) -> Pose | None:
    """Robust PnP: the pose, if enough matches agree on one."""
    pinhole = {"model": "SIMPLE_PINHOLE", "width": 0, "height": 0, "params": [camera.focal, 0, 0]}
    options = {"max_reproj_error": tolerance, "min_iterations": 20, "max_iterations": 150}
    straight = camera.rays(pixels)[:, :2] * camera.focal
    pose, report = poselib.estimate_absolute_pose(straight, points, pinhole, options, {"max_iterations": 10})
    solved = report["num_inliers"] >= MIN_SUPPORT and np.isfinite(pose.Rt).all()
    return Pose(np.array(pose.R), np.array(pose.t)) if solved else None


def _columns(rows: Array) -> Array:
    return np.ascontiguousarray(rows.T, np.float32)


@kernel
def _agreements(points: Array, pixels: Array, axes: Array, diagonal: float, slack: float) -> Array:
    """[i, j]: whether match j lies where match i expects it, and is turned and scaled alike.

    The arguments have one match a column, in float32, so that the inner loop runs as vectors.
    """
    count = points.shape[1]
    consistent, scales = np.empty((count, count), np.bool_), np.empty(count, np.float32)
    for i in range(count):
        scales[i] = np.sqrt(axes[0, i] ** 2 + axes[1, i] ** 2 + axes[2, i] ** 2)
    min_similarity, leeway, stretch = (
        np.float32(2 * np.cos(MAX_ROTATION_RAD)),
        np.float32(slack**2),
        np.float32(MAX_STRETCH),
    )
    for i in range(count):
        a, b, c, d, e, f = axes[0, i], axes[1, i], axes[2, i], axes[3, i], axes[4, i], axes[5, i]
        x0, y0, z0, u0, v0, scale = points[0, i], points[1, i], points[2, i], pixels[0, i], pixels[1, i], scales[i]
        reach, out = np.float32((0.6 * diagonal * scale) ** 2), consistent[i]
        for j in range(count):
            x, y, z = points[0, j] - x0, points[1, j] - y0, points[2, j] - z0
            u, v = pixels[0, j] - u0, pixels[1, j] - v0
            residual_u, residual_v, apart = u - a * x - b * y - c * z, v - d * x - e * y - f * z, u * u + v * v
            alike = a * axes[0, j] + b * axes[1, j] + c * axes[2, j] + d * axes[3, j] + e * axes[4, j] + f * axes[5, j]
            out[j] = (
                (apart < reach)
                & (
                    residual_u * residual_u + residual_v * residual_v
                    < leeway + np.float32(MAX_RELATIVE_RESIDUAL**2) * apart
                )
                & (alike > min_similarity * scale * scales[j])
                & (scale < stretch * scales[j])
                & (scales[j] < stretch * scale)
            )
    return consistent
