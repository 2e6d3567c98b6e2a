"""The first 3D points of a part, from SIFT and FLANN matches between posed photos."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from core.arrays import Array
from core.calibration import View
from core.geometry import Intrinsics, Pose, unit_vectors
from core.imaging import grey
from core.progress import Progress

SEARCH_PIXELS = 330_000  # photos are shrunk to this: seeds only show where the part is
MAX_FEATURES = 3000
RATIO = 0.8
PARTNERS = 3
MIN_TOLERANCE, MAX_RESIDUAL_PX = 1.5, 15  # pixels of the shrunken photo; the rougher the poses, the more is allowed
MIN_PARALLAX = np.radians(4)
BEST_PARALLAX = np.radians(12)


@dataclass(frozen=True, eq=False)
class Seeds:
    points: Array  # (n, 3)
    observations: (
        Array  # (n, 1 + PARTNERS, 3): a view's number and the pixel there, or NaN. The first is where it was found
    )
    shrink: float
    residual: float  # the median by which matched rays pass each other, in pixels of the shrunken photo

    def where(self, kept: Array) -> Seeds:
        return replace(self, points=self.points[kept], observations=self.observations[kept])

    def found_in(self, view: int) -> Array:
        return self.points[self.observations[:, 0, 0] == view]


def aim_of(poses: Sequence[Pose]) -> Array:
    """The point that the cameras look at: nearest to all their axes."""
    eyes = np.array([pose.inverse().translation for pose in poses])
    across = np.array([np.eye(3) - np.outer(pose.rotation[2], pose.rotation[2]) for pose in poses])
    return np.linalg.lstsq(across.sum(axis=0), np.einsum("nij,nj->i", across, eyes), rcond=None)[0]


def directions_from(point: Array, poses: Sequence[Pose]) -> Array:
    """Unit vectors (n, 3) towards the cameras."""
    return unit_vectors(np.array([pose.inverse().translation for pose in poses]) - point)


def partners_of(directions: Array, count: int) -> list[Array]:
    """For each view, the others that are alike enough to match and far enough off to give depth, best first."""
    angles = np.arccos(np.clip(directions @ directions.T, -1, 1))
    order = np.argsort(np.abs(angles - BEST_PARALLAX), axis=1)
    return [others[angles[own, others] > MIN_PARALLAX][:count] for own, others in enumerate(order)]


def find_seeds(views: Sequence[View], camera: Intrinsics, progress: Progress) -> Seeds:
    """Points that three views agree on: on the part, but also on the board and all else in sight."""
    shrink = max(1.0, np.sqrt(np.prod(camera.size) / SEARCH_PIXELS))
    size = np.round(np.array(camera.size) / shrink).astype(int)
    poses = [view.camera_from_board for view in views]
    eyes = [pose.inverse().translation for pose in poses]
    partners = partners_of(directions_from(aim_of(poses), poses), PARTNERS)

    def features(view: View) -> tuple[Array, Array]:
        small = cv2.resize(grey(view.photo.load()), size.tolist(), interpolation=cv2.INTER_AREA)
        sift = cv2.SIFT.create(MAX_FEATURES, 3, 0.02, 10, 1.6, cv2.CV_8U)  # as usual, but for faint print and bytes
        keypoints, descriptors = sift.detectAndCompute(small, None)
        # OpenCV's SIFT reports a quarter of a pixel too far right and down.
        return (np.reshape([each.pt for each in keypoints], (-1, 2)) + 0.25) * camera.size / size - 0.5, descriptors

    # One photo at a time: SIFT spreads over the cores by itself, and its pyramid takes 100 MB.
    pixels, descriptors = zip(*map(features, progress.stretch(0, 0.7).over(views, "Finding features")), strict=True)
    rays = [camera.rays(own) @ pose.rotation for own, pose in zip(pixels, poses, strict=True)]

    def matched(own: int) -> Array:
        """(features, PARTNERS, 5): the partner's number and pixel, the depth and the pixel residual. NaN for none."""
        table = np.full((len(rays[own]), PARTNERS, 5), np.nan)
        if len(table) < 2:
            return table
        cv2.setRNGSeed(0)  # the tree is randomised, and a build should repeat
        index = cv2.flann.Index(descriptors[own].astype(np.float32), {"algorithm": 1, "trees": 1})
        for slot, other in enumerate(other for other in partners[own] if len(rays[other])):
            nearest, squares = index.knnSearch(descriptors[other].astype(np.float32), 2, params={"checks": 24})
            theirs = np.flatnonzero(squares[:, 0] < RATIO**2 * squares[:, 1])
            mine = nearest[theirs, 0]
            depth, gap = _meet(eyes[own], rays[own][mine], eyes[other], rays[other][theirs])
            rows = np.column_stack(
                [np.full(len(mine), other), pixels[other][theirs], depth, gap / depth * camera.focal]
            )
            plausible = (depth > 0) & (rows[:, 4] < MAX_RESIDUAL_PX * shrink)
            table[mine[plausible], slot] = rows[plausible]
        return table

    tables = progress.stretch(0.7, 1).map(matched, range(len(views)), "Matching photos")
    owners, table = np.repeat(np.arange(len(views)), [len(each) for each in tables]), np.concatenate(tables)
    residuals = table[..., 4][np.isfinite(table[..., 4])]
    residual = float(np.median(residuals)) / shrink if len(residuals) else 0.0
    tolerance = max(MIN_TOLERANCE, 4 * residual) * shrink
    depths = np.where(table[..., 4] < tolerance, table[..., 3], np.nan)
    apart = np.abs(depths[:, :, None] / depths[:, None] - 1)
    inliers = np.sum(apart < tolerance / camera.focal / BEST_PARALLAX, axis=2) >= 2
    kept = inliers.any(axis=1)
    depth = np.mean(depths[kept], axis=1, where=inliers[kept])
    own = np.column_stack([owners, np.vstack(pixels)])[:, None]
    observations = np.concatenate([own, np.where(inliers[..., None], table[..., :3], np.nan)], axis=1)[kept]
    points = np.array(eyes)[owners[kept]] + np.vstack(rays)[kept] * depth[:, None]
    return Seeds(points, observations, shrink, residual)


def _meet(eye: Array, rays: Array, other_eye: Array, other_rays: Array) -> tuple[Array, Array]:
    """How far along each ray it comes nearest to the other's, and the gap between them there."""
    across, baseline = np.cross(rays, other_rays), other_eye - eye
    squares = np.einsum("ij,ij->i", across, across) + 1e-18
    depths = np.einsum("ij,ij->i", np.cross(baseline, other_rays), across) / squares
    return depths, np.abs(across @ baseline) / np.sqrt(squares)
