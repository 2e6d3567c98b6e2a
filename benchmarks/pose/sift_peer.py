"""The usual recipe, to measure against: SIFT, FLANN and robust PnP to find a part, and Lucas-Kanade to follow it."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
import poselib

from core.arrays import Array, Image
from core.calibration.boards import Board, board_pose, find_markers
from core.geometry import Intrinsics, Pose
from core.imaging import grey

NEIGHBOURS = 4
RATIO = 0.8
MIN_INLIERS = 12
ABOVE_BOARD = 0.004
SAME_POINT = 0.003


class SiftPeer:
    def __init__(self, images: Sequence[Image], board: Board, camera: Intrinsics) -> None:
        self._camera, self._sift = camera, cv2.SIFT.create(contrastThreshold=0.02)
        poses = [board_pose(find_markers(image, board), camera) for image in images]
        features = [self._features(grey(image)) for image in images]
        ahead = np.array([pose.rotation[2] for pose in poses])
        points, descriptors = [], []
        for own, (_, own_descriptors) in enumerate(features):
            others = np.argsort(-ahead @ ahead[own])[1 : NEIGHBOURS + 1]
            tries = np.array([self._triangulated(poses[own], poses[n], features[own], features[n]) for n in others])
            kept = np.isfinite(tries[..., 0]).sum(axis=0) >= 2
            points.append(np.nanmedian(tries[:, kept], axis=0))
            descriptors.append(own_descriptors[kept])
        self._points = np.vstack(points)
        self._index = cv2.flann.Index(np.vstack(descriptors), {"algorithm": 1, "trees": 4})
        self._last: tuple[Image, Array, Array] | None = None

    def find(self, image: Image) -> Pose | None:
        shades = grey(image)
        pixels, descriptors = self._features(shades)
        nearest, squares = self._index.knnSearch(descriptors, 6, params={"checks": 64})
        # A point is stored once for each view, so its rival is the best match that lies somewhere else.
        elsewhere = np.linalg.norm(self._points[nearest] - self._points[nearest[:, :1]], axis=2) > SAME_POINT
        clear = squares[:, 0] < RATIO**2 * np.where(elsewhere, squares, np.inf).min(axis=1)
        return self._solved(shades, pixels[clear], self._points[nearest[clear, 0]])

    def track(self, image: Image) -> Pose | None:
        if self._last is None:
            return self.find(image)
        (before, pixels, points), shades = self._last, grey(image)
        return self._solved(shades, cv2.calcOpticalFlowPyrLK(before, shades, pixels, None)[0].reshape(-1, 2), points)

    def _features(self, shades: Image) -> tuple[Array, Array]:
        keypoints, descriptors = self._sift.detectAndCompute(shades, None)
        return cv2.KeyPoint.convert(keypoints), descriptors

    def _triangulated(self, one: Pose, other: Pose, mine: tuple[Array, Array], theirs: tuple[Array, Array]) -> Array:
        """A point for each of my features, NaN where there is none on the part."""
        nearest, squares = cv2.flann.Index(theirs[1], {"algorithm": 1, "trees": 4}).knnSearch(mine[1], 2, params={})
        rays = self._camera.rays(mine[0])[:, :2], self._camera.rays(theirs[0][nearest[:, 0]])[:, :2]
        scaled = cv2.triangulatePoints(one.matrix[:3], other.matrix[:3], rays[0].T, rays[1].T)
        points = (scaled[:3] / scaled[3]).T
        good = np.linalg.norm(self._camera.project(one.apply(points)) - mine[0], axis=1) < 1
        good &= (squares[:, 0] < RATIO**2 * squares[:, 1]) & (points[:, 2] < -ABOVE_BOARD)
        return np.where(good[:, None], points, np.nan)

    def _solved(self, shades: Image, pixels: Array, points: Array) -> Pose | None:
        focal = self._camera.focal
        pinhole = {"model": "SIMPLE_PINHOLE", "width": 0, "height": 0, "params": [focal, 0, 0]}
        limits = {"max_reproj_error": 2.0, "min_iterations": 20, "max_iterations": 5000}
        pose, report = poselib.estimate_absolute_pose(
            self._camera.rays(pixels)[:, :2] * focal, points, pinhole, limits, {}
        )
        inliers = np.array(report["inliers"], bool)
        self._last = (shades, pixels[inliers], points[inliers]) if inliers.sum() >= MIN_INLIERS else None
        return Pose(np.array(pose.R), np.array(pose.t)) if self._last else None
