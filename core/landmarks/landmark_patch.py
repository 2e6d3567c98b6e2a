"""The patch round one landmark, matched between the posed photos of a scene."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from core.arrays import Array
from core.calibration import View
from core.geometry import Intrinsics, Pose
from core.parts import Keyframe, Pyramids
from core.pose.patches import match_all
from core.reconstruction.patches import directions_from

MARGIN_PX = 36  # round a landmark that are kept of each photo
UPSAMPLING = 2  # A landmark lies on an edge. This halves its patch, so that less of it shows what is further down.
NEIGHBOURS = 5
MIN_NCC = 0.7  # from which a patch counts as found
CLOSEST = 5  # photos whose patches give the depth
MIN_PARALLAX_RAD = 0.1  # between two views that tell a depth
DEPTH_NOISE_PX = 1.5  # of that depth, in pixels of the closest photo


def keyframes_round(points: Array, view: View, camera: Intrinsics) -> list[Keyframe | None]:
    """A small copy of the photo round each point, or None where that is out of the picture."""
    image, pose = view.photo.load(), view.camera_from_board
    keyframes = [
        Keyframe.cut(image, camera, pose, at[None], MARGIN_PX) if pose.apply(at)[2] > 0 else None for at in points
    ]
    return [keyframe and _enlarged(keyframe) for keyframe in keyframes]


class LandmarkPatch:
    """Its methods take and give a row for every photo, whether or not the landmark is in it."""

    def __init__(self, keyframes: Sequence[Keyframe | None]) -> None:
        self.shown = np.array([keyframe is not None for keyframe in keyframes])
        self._shown = np.flatnonzero(self.shown).tolist()
        self._keyframes = [keyframe for keyframe in keyframes if keyframe]
        self._pyramids = Pyramids.of(self._keyframes)

    def against_neighbours(self, point: Array, poses: Sequence[Pose], level: int) -> tuple[Array, Array]:
        """Where the most similar views put the patch, from where the pose does, or NaN; and its NCC there."""
        own = [poses[number] for number in self._shown]
        ways = directions_from(point, own)
        _, nearest = KDTree(ways).query(ways, list(range(2, min(NEIGHBOURS + 1, len(own)) + 1)))
        residuals, ncc = np.full((len(poses), 2), np.nan), np.zeros(len(poses))
        for number, (residual, scores) in zip(self._shown, self._matched(point, own, nearest, level), strict=True):
            ncc[number] = np.sort(scores)[-2:][0]  # two photos can be covered alike, but hardly three
            if (scores > MIN_NCC).any():
                residuals[number] = np.median(residual[scores > MIN_NCC], axis=0)
        return residuals, ncc

    def with_depth(self, point: Array, information: Array, poses: Sequence[Pose]) -> Array:
        """Weigh the clicks, which give `point` with the inverse covariance `information`, against the patch's depth."""
        own = [poses[number] for number in self._shown]
        distances, ways = np.array([np.linalg.norm(pose.apply(point)) for pose in own]), directions_from(point, own)
        closest, focal = np.argsort(distances)[:CLOSEST], self._keyframes[0].camera.focal / UPSAMPLING
        depths = [list[float]() for _ in closest]
        for pose, distance, (residuals, scores) in zip(
            own, distances, self._matched(point, own, np.tile(closest, (len(own), 1)), 0), strict=True
        ):
            seen = pose.apply(point)
            for slot in np.flatnonzero(scores > MIN_NCC):
                way = pose.rotation @ ways[closest[slot]]
                disparity_rate = focal * (way[:2] - seen[:2] * way[2] / seen[2]) / seen[2]  # pixels a metre of depth
                if np.linalg.norm(disparity_rate) * distance / focal > MIN_PARALLAX_RAD:
                    depths[slot].append(disparity_rate @ residuals[slot] / (disparity_rate @ disparity_rate))
        if not (found := [np.median(some) for some in depths if len(some) >= NEIGHBOURS]):
            return point
        up = ways[closest].mean(axis=0)
        weight = (focal / (DEPTH_NOISE_PX * distances.min())) ** 2
        return point + np.linalg.solve(information + weight * np.outer(up, up), weight * up * np.median(found))

    def _matched(self, point: Array, poses: Sequence[Pose], sources: Array, level: int) -> list[tuple[Array, Array]]:
        """For each photo, the residuals (n, 2) and NCC scores (n,) of the patches of its row of `sources`."""
        pyramids = self._pyramids._replace(poses=np.array([pose.matrix for pose in poses]))
        normal = directions_from(point, poses).mean(axis=0)
        points, normals = (np.tile(row, (sources.shape[1], 1)) for row in (point, normal / np.linalg.norm(normal)))
        matched = []
        for target, (keyframe, pose) in enumerate(zip(self._keyframes, poses, strict=True)):
            matches = match_all(pyramids, sources[target], pyramids, target, level, points, normals)
            matched.append(((matches[:, :2] - keyframe.camera.project(pose.apply(point))) / UPSAMPLING, matches[:, 5]))
        return matched


def _enlarged(keyframe: Keyframe) -> Keyframe:
    image = cv2.resize(keyframe.image, None, fx=UPSAMPLING, fy=UPSAMPLING, interpolation=cv2.INTER_CUBIC)
    offset = (UPSAMPLING - 1) / 2
    matrix = np.array([[UPSAMPLING, 0, offset], [0, UPSAMPLING, offset], [0, 0, 1]]) @ keyframe.camera.matrix
    return Keyframe(
        image, Intrinsics(image.shape[1::-1], matrix, keyframe.camera.distortion), keyframe.camera_from_board
    )
