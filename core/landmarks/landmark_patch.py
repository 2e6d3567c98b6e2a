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

MARGIN = 36  # pixels round a landmark that are kept of each photo
ENLARGED = 2  # A landmark lies on an edge. This halves its patch, so that less of it shows what is further down.
NEIGHBOURS = 5
ALIKE = 0.7  # the likeness from which a patch counts as found
CLOSEST = 5  # photos whose patches give the depth
MIN_SWAY = 0.1  # radians between two views that tell a depth
DEPTH_NOISE = 1.5  # of that depth, in pixels of the closest photo


def cut_round(points: Array, view: View, camera: Intrinsics) -> list[Keyframe | None]:
    """A small copy of the photo round each point, or None where that is out of the picture."""
    image, pose = view.photo.load(), view.camera_from_board
    shots = [Keyframe.cut(image, camera, pose, at[None], MARGIN) if pose.apply(at)[2] > 0 else None for at in points]
    return [shot and _enlarged(shot) for shot in shots]


class LandmarkPatch:
    """Its methods take and give a row for every photo, whether or not the landmark is in it."""

    def __init__(self, shots: Sequence[Keyframe | None]) -> None:
        self.shown = np.array([shot is not None for shot in shots])
        self._shown = np.flatnonzero(self.shown).tolist()
        self._shots = [shot for shot in shots if shot]
        self._pyramids = Pyramids.of(self._shots)

    def against_neighbours(self, point: Array, poses: Sequence[Pose], level: int) -> tuple[Array, Array]:
        """Where the most similar views put the patch, from where the pose does, or NaN; and its likeness there."""
        own = [poses[number] for number in self._shown]
        ways = directions_from(point, own)
        _, nearest = KDTree(ways).query(ways, list(range(2, min(NEIGHBOURS + 1, len(own)) + 1)))
        misses, likeness = np.full((len(poses), 2), np.nan), np.zeros(len(poses))
        for number, (miss, alike) in zip(self._shown, self._matched(point, own, nearest, level), strict=True):
            likeness[number] = np.sort(alike)[-2:][0]  # two photos can be covered alike, but hardly three
            if (alike > ALIKE).any():
                misses[number] = np.median(miss[alike > ALIKE], axis=0)
        return misses, likeness

    def tightened(self, point: Array, firmness: Array, poses: Sequence[Pose]) -> Array:
        """Weigh the clicks, which give `point` with the inverse covariance `firmness`, against the patch's depth."""
        own = [poses[number] for number in self._shown]
        distances, ways = np.array([np.linalg.norm(pose.apply(point)) for pose in own]), directions_from(point, own)
        closest, focal = np.argsort(distances)[:CLOSEST], self._shots[0].camera.focal / ENLARGED
        depths = [list[float]() for _ in closest]
        for pose, distance, (misses, alike) in zip(
            own, distances, self._matched(point, own, np.tile(closest, (len(own), 1)), 0), strict=True
        ):
            seen = pose.apply(point)
            for slot in np.flatnonzero(alike > ALIKE):
                way = pose.rotation @ ways[closest[slot]]
                sway = focal * (way[:2] - seen[:2] * way[2] / seen[2]) / seen[2]  # pixels a metre of depth
                if np.linalg.norm(sway) * distance / focal > MIN_SWAY:
                    depths[slot].append(sway @ misses[slot] / (sway @ sway))
        if not (found := [np.median(some) for some in depths if len(some) >= NEIGHBOURS]):
            return point
        up = ways[closest].mean(axis=0)
        weight = (focal / (DEPTH_NOISE * distances.min())) ** 2
        return point + np.linalg.solve(firmness + weight * np.outer(up, up), weight * up * np.median(found))

    def _matched(self, point: Array, poses: Sequence[Pose], sources: Array, level: int) -> list[tuple[Array, Array]]:
        """For each photo, the misses (n, 2) and likenesses (n,) of the patches of its row of `sources`."""
        pyramids = self._pyramids._replace(poses=np.array([pose.matrix for pose in poses]))
        normal = directions_from(point, poses).mean(axis=0)
        points, normals = (np.tile(row, (sources.shape[1], 1)) for row in (point, normal / np.linalg.norm(normal)))
        matched = []
        for target, (shot, pose) in enumerate(zip(self._shots, poses, strict=True)):
            matches = match_all(pyramids, sources[target], pyramids, target, level, points, normals)
            matched.append(((matches[:, :2] - shot.camera.project(pose.apply(point))) / ENLARGED, matches[:, 5]))
        return matched


def _enlarged(shot: Keyframe) -> Keyframe:
    image = cv2.resize(shot.image, None, fx=ENLARGED, fy=ENLARGED, interpolation=cv2.INTER_CUBIC)
    offset = (ENLARGED - 1) / 2
    matrix = np.array([[ENLARGED, 0, offset], [0, ENLARGED, offset], [0, 0, 1]]) @ shot.camera.matrix
    return Keyframe(image, Intrinsics(image.shape[1::-1], matrix, shot.camera.distortion), shot.camera_from_board)
