"""Rough poses from features alone, with no pose to start from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import poselib

from core.arrays import Array
from core.compiled import kernel
from core.geometry import Intrinsics, Pose
from core.pose.feature_index import FeatureIndex
from core.pose.features import Features

MOST_MATCHES = 900
LEAST_COSINE = 0.6
LEAST_SUPPORT = 4
MOST_TURN = np.radians(45)  # between the poses that two matches of one part suggest


@dataclass(frozen=True, eq=False)
class Guess:
    camera_from_board: Pose
    support: int


def guesses(features: Features, index: FeatureIndex, camera: Intrinsics, diagonal: float, most: int) -> Iterator[Guess]:
    """Poses that groups of matches agree on, the largest group first.

    Most matches are wrong. But each says how the part is turned and how large it is, and so where its neighbours
    should be: that sorts them into groups before any pose is solved.
    """
    entries, cosines = index.nearest(features)
    best = np.argsort(-cosines)[:MOST_MATCHES]
    best = best[cosines[best] > LEAST_COSINE]
    points, pixels = index.points[entries[best]].astype(float), features.pixels[best]
    cos, sin = np.cos(features.headings[best]), np.sin(features.headings[best])
    axes = np.moveaxis(np.array([[cos, -sin], [sin, cos]]), 2, 0) @ index.axes[entries[best]] * features.shrink
    agrees = _agreements(points, pixels, axes, diagonal, 2 * features.shrink)
    votes = agrees.sum(axis=1, dtype=np.int32)
    for _ in range(most):
        if votes.max(initial=0) < LEAST_SUPPORT:
            return
        group = np.flatnonzero(agrees[np.argmax(votes)])
        pose, inliers = solve_pose(points[group], pixels[group], camera, 1.5 * features.shrink)
        if pose is not None:
            # The pose also explains matches outside the group, which would only suggest it again.
            inliers = np.linalg.norm(camera.project(pose.apply(points)) - pixels, axis=1) < 2.5 * features.shrink
            yield Guess(pose, int(inliers.sum()))
            group = np.union1d(group, np.flatnonzero(inliers))
        votes -= agrees[:, group].sum(axis=1, dtype=np.int32)
        agrees[:, group], votes[group] = False, 0


def solve_pose(points: Array, pixels: Array, camera: Intrinsics, tolerance: float) -> tuple[Pose | None, Array]:
    """Robust PnP: the pose, if enough matches agree on one, and which do."""
    pinhole = {"model": "SIMPLE_PINHOLE", "width": 0, "height": 0, "params": [camera.focal, 0, 0]}
    options = {"max_reproj_error": tolerance, "min_iterations": 20, "max_iterations": 150}
    straight = camera.rays(pixels)[:, :2] * camera.focal
    pose, report = poselib.estimate_absolute_pose(straight, points, pinhole, options, {"max_iterations": 10})
    inliers = np.array(report["inliers"], bool)
    solved = inliers.sum() >= LEAST_SUPPORT and np.isfinite(pose.Rt).all()
    return Pose(np.array(pose.R), np.array(pose.t)) if solved else None, inliers


@kernel
def _agreements(points: Array, pixels: Array, axes: Array, diagonal: float, slack: float) -> Array:
    """[i, j]: whether match j lies where match i expects it, and is turned and scaled alike."""
    count = len(points)
    agrees, scales = np.zeros((count, count), np.bool_), np.empty(count)
    for i in range(count):
        scales[i] = np.sqrt(axes[i, 0, 0] ** 2 + axes[i, 0, 1] ** 2 + axes[i, 0, 2] ** 2)
    for i in range(count):
        for j in range(count):
            dx, dy = pixels[j, 0] - pixels[i, 0], pixels[j, 1] - pixels[i, 1]
            if dx * dx + dy * dy > (0.6 * diagonal * scales[i]) ** 2:
                continue
            miss_x, miss_y, alike = dx, dy, 0.0
            for k in range(3):
                miss_x -= axes[i, 0, k] * (points[j, k] - points[i, k])
                miss_y -= axes[i, 1, k] * (points[j, k] - points[i, k])
                alike += axes[i, 0, k] * axes[j, 0, k] + axes[i, 1, k] * axes[j, 1, k]
            agrees[i, j] = (
                (miss_x * miss_x + miss_y * miss_y < slack * slack + 0.1 * (dx * dx + dy * dy))
                & (alike > 2 * np.cos(MOST_TURN) * scales[i] * scales[j])
                & (max(scales[i], scales[j]) < 1.7 * min(scales[i], scales[j]))
            )
    return agrees
