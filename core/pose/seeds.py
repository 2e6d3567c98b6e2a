"""The first 3D points of a part, from SIFT and FLANN matches between posed photos."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from core.arrays import Array
from core.calibration.views import View
from core.geometry import Intrinsics, Pose
from core.images import grey
from core.progress import Progress

LOOK_PIXELS = 330_000  # photos are shrunk to this: seeds only show where the part is
MOST_FEATURES = 1500
RATIO = 0.8
MISS = 1.5  # pixels of the shrunken photo
LEAST_PARALLAX = np.radians(4)
BEST_PARALLAX = np.radians(12)


@dataclass(frozen=True, eq=False)
class Seeds:
    points: Array  # (n, 3)
    views: Array  # (n,) the view that each was found in

    def where(self, kept: Array) -> Seeds:
        return Seeds(self.points[kept], self.views[kept])


def aim_of(poses: Sequence[Pose]) -> Array:
    """The point that the cameras look at: nearest to all their axes."""
    eyes = np.array([pose.inverse().translation for pose in poses])
    across = np.array([np.eye(3) - np.outer(pose.rotation[2], pose.rotation[2]) for pose in poses])
    return np.linalg.lstsq(across.sum(axis=0), np.einsum("nij,nj->i", across, eyes), rcond=None)[0]


def directions_from(point: Array, poses: Sequence[Pose]) -> Array:
    """Unit vectors (n, 3) towards the cameras."""
    ways = np.array([pose.inverse().translation for pose in poses]) - point
    return ways / np.linalg.norm(ways, axis=1, keepdims=True)


def partners_of(directions: Array, count: int) -> list[Array]:
    """For each view, the others that are alike enough to match and far enough off to give depth, best first."""
    angles = np.arccos(np.clip(directions @ directions.T, -1, 1))
    order = np.argsort(np.abs(angles - BEST_PARALLAX), axis=1)
    return [others[angles[own, others] > LEAST_PARALLAX][:count] for own, others in enumerate(order)]


def find_seeds(views: Sequence[View], camera: Intrinsics, progress: Progress) -> Seeds:
    """Points that three views agree on: on the part, but also on the board and all else in sight."""
    shrink = max(1.0, np.sqrt(np.prod(camera.size) / LOOK_PIXELS))
    size = np.round(np.array(camera.size) / shrink).astype(int)
    poses = [view.camera_from_board for view in views]
    eyes = [pose.inverse().translation for pose in poses]
    partners = partners_of(directions_from(aim_of(poses), poses), 3)

    def features(view: View) -> tuple[Array, Array]:
        small = cv2.resize(grey(view.photo.load()), size.tolist(), interpolation=cv2.INTER_AREA)
        keypoints, descriptors = cv2.SIFT.create(MOST_FEATURES, contrastThreshold=0.02).detectAndCompute(small, None)
        # OpenCV's SIFT reports a quarter of a pixel too far right and down.
        pixels = (np.reshape([keypoint.pt for keypoint in keypoints], (-1, 2)) + 0.25) * camera.size / size - 0.5
        return camera.rays(pixels) @ view.camera_from_board.rotation, descriptors

    rays, descriptors = zip(*progress.stretch(0, 0.7).map(features, views, "Finding features"), strict=True)

    def triangulate(own: int) -> Array:
        depths = np.full((len(partners[own]), len(rays[own])), np.nan)
        others = [(slot, other) for slot, other in enumerate(partners[own]) if len(rays[other])]
        if len(rays[own]) < 2 or len(others) < 2:
            return np.zeros((0, 3))
        cv2.setRNGSeed(0)  # the tree is randomised, and a build should repeat
        index = cv2.flann.Index(descriptors[own], {"algorithm": 1, "trees": 1})
        for slot, other in others:
            nearest, squares = index.knnSearch(descriptors[other], 2, params={"checks": 24})
            theirs = np.flatnonzero(squares[:, 0] < RATIO**2 * squares[:, 1])
            mine = nearest[theirs, 0]
            depth, miss = _meet(eyes[own], rays[own][mine], eyes[other], rays[other][theirs])
            good = (depth > 0) & (miss < MISS * shrink / camera.focal * depth)
            depths[slot, mine[good]] = depth[good]
        depths = np.sort(depths, axis=0)
        agree = np.diff(depths, axis=0) < 0.01 * depths[1:]
        kept = np.flatnonzero(agree.any(axis=0))
        first = agree.argmax(axis=0)[kept]
        return eyes[own] + rays[own][kept] * (depths[first, kept] + depths[first + 1, kept])[:, None] / 2

    clouds = progress.stretch(0.7, 1).map(triangulate, range(len(views)), "Matching photos")
    return Seeds(np.vstack(clouds), np.repeat(np.arange(len(views)), [len(cloud) for cloud in clouds]))


def _meet(eye: Array, rays: Array, other_eye: Array, other_rays: Array) -> tuple[Array, Array]:
    """How far along each ray it comes nearest to the other's, and the gap between them there."""
    across, baseline = np.cross(rays, other_rays), other_eye - eye
    squares = np.einsum("ij,ij->i", across, across) + 1e-18
    depths = np.einsum("ij,ij->i", np.cross(baseline, other_rays), across) / squares
    return depths, np.abs(across @ baseline) / np.sqrt(squares)
