"""From a rough pose to an exact one, by matching the taught patches."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.arrays import Array, Image
from core.compiled import kernel
from core.geometry import Box, Intrinsics, Pose, Vector, facing, row, tangents, transform, unit
from core.parts import Keyframe, PartModel, Pyramids
from core.pose.patches.alignment import MIN_FACING, SIDE, match_all
from core.pose.patches.planar_ambiguity import fit_best_tilt
from core.pose.patches.view_index import ViewIndex
from core.pose.pnp import fit_pose

NEAREST_VIEWS = 6
SHARING_VIEWS = 3  # patches come from this many views in turn, so that no one view's error decides
MIN_NCC = 0.65
SURE_NCC = 0.9
MIN_MATCHES = 6
UNOCCLUDED_RATIO = 0.8  # of inliers, at the least
MIN_GAIN = 0.02  # of inlier ratio, for another round to be worth its time
MAX_RESIDUAL_PX = 1.0  # pixels
ORIENTATION_BINS = 18  # in 180 degrees
MAX_MAGNIFIED = 1.5  # beyond this the picture is halved: the patches hold no finer detail


@dataclass(frozen=True)
class Pass:
    level: int
    patches: int


@dataclass(frozen=True, eq=False)
class Fit:
    camera_from_board: Pose
    covariance: Array  # (6, 6) of a rotation about the part's centre and a translation, in the camera's axes
    points: Array  # (n, 3) of the patches, or edgelets, that should be in sight
    inliers: Array  # (n,) whether each is where the pose puts it
    outlier_ratio: float  # the share of the matched patches that are somewhere else
    orientations: Array | None = (
        None  # (n,) for edgelets: in which of `ORIENTATION_BINS` directions each runs in the picture
    )

    @cached_property
    def weights(self) -> Array:
        """Any striped thing agrees with a part's many parallel edges, so each of those counts for less."""
        if self.orientations is None:
            return np.ones(len(self.inliers))
        counts = np.bincount(self.orientations, minlength=ORIENTATION_BINS)
        return (
            counts[self.orientations - 1]
            + counts[self.orientations]
            + counts[(self.orientations + 1) % ORIENTATION_BINS]
        ) ** -0.5

    @cached_property
    def inlier_ratio(self) -> float:
        if self.orientations is None:
            return np.count_nonzero(self.inliers) / len(self.inliers)
        return float(self.weights @ self.inliers / self.weights.sum())

    def where(self, kept: Array) -> Fit:
        orientations = None if self.orientations is None else self.orientations[kept]
        return replace(self, points=self.points[kept], inliers=self.inliers[kept], orientations=orientations)


class Refiner:
    def __init__(self, model: PartModel) -> None:
        self.model = model
        self.box = Box.around(model.points)
        self.centre: Vector = tuple(self.box.centre)
        self.taught = Pyramids.of(model.keyframes)
        self._pixels_per_metre = (
            float(np.median([keyframe.span(self.box) for keyframe in model.keyframes])) / self.box.diagonal
        )
        self._min_distance = self.box.diagonal / 2
        self._outermost = _outermost(model.points)
        self._views = ViewIndex(np.array([_aimed(pose, self.centre) for pose in self.taught.poses]))

    def refine(self, image: Image, camera: Intrinsics, camera_from_board: Pose, passes: Sequence[Pass]) -> Fit | None:
        """Match and fit once for each pass. None as soon as too few patches match."""
        fit, before = self._round(image, camera, camera_from_board, passes), 0.0
        # Patches that were out of reach, or outside the crop, may match from the better pose.
        while fit and before + MIN_GAIN < fit.inlier_ratio < UNOCCLUDED_RATIO:
            again = self._round(image, camera, fit.camera_from_board, (passes[0], passes[-1]))
            before, fit = fit.inlier_ratio, again if again and again.inlier_ratio > fit.inlier_ratio else fit
        return fit

    def matched(self, image: Image, camera: Intrinsics, camera_from_board: Pose, count: int) -> tuple[Array, Array]:
        """The points and matches of up to `count` patches near a good pose, for a fit that has more to go on."""
        if (seen := self.cut(image, camera, camera_from_board, SIDE, 0)) is None:
            return np.zeros((0, 3)), np.zeros((0, 6))
        points, normals, sources, _ = self.choose(seen.poses[0], count, 0)
        matches = match_all(self.taught, sources, seen, 0, 0, points, normals)
        # Back from the crop, and perhaps halved, to the picture's own pixels.
        scale = camera.matrix[0, 0] / seen.lenses[0, 0]
        matches[:, :2] = (matches[:, :2] - seen.lenses[0, 2:4]) * scale + camera.matrix[:2, 2]
        matches[:, 2:5] /= scale**2
        alike = matches[:, 5] > SURE_NCC
        return points[alike], matches[alike]

    def _round(self, image: Image, camera: Intrinsics, camera_from_board: Pose, passes: Sequence[Pass]) -> Fit | None:
        if (seen := self.cut(image, camera, camera_from_board, SIDE << passes[0].level, passes[0].level)) is None:
            return None
        for each in passes:
            if (fit := self._pass(seen, each)) is None:
                break
        return fit

    def _pass(self, seen: Pyramids, each: Pass) -> Fit | None:
        """Moves the pose in `seen`."""
        lens, pose = seen.lenses[0], seen.poses[0]
        points, normals, sources, certain = self.choose(pose, each.patches, each.level and SIDE / 2 * 2**each.level)
        matches = match_all(self.taught, sources, seen, 0, each.level, points, normals)
        inliers = matches[:, 5] > MIN_NCC
        if np.count_nonzero(inliers) < MIN_MATCHES:
            return None
        if each.level:
            covariance, residuals, _ = fit_pose(lens, pose, self.centre, points[inliers], matches[inliers])
        else:
            covariance, residuals = fit_best_tilt(
                lens, pose, self.centre, points[inliers], normals[inliers], matches[inliers]
            )
        inliers[inliers] = residuals < MAX_RESIDUAL_PX * 2**each.level
        inlier_count = np.count_nonzero(inliers)
        if inlier_count < MIN_MATCHES:
            return None
        # From further off than it was taught, the blur never quite matches, and all patches err alike.
        covariance *= max(1, self._pixels_per_metre * transform(pose, self.centre)[2] / lens[0])
        counted = inliers | certain  # the part itself may hide the others from here
        return Fit(
            Pose(pose[:3, :3].copy(), pose[:3, 3].copy()),
            covariance,
            points[counted],
            inliers[counted],
            1 - inlier_count / len(residuals),
        )

    def cut(
        self, image: Image, camera: Intrinsics, camera_from_board: Pose, margin: int, level: int
    ) -> Pyramids | None:
        """The crop of the picture that should show the part, not much finer than it was taught, up to `level`."""
        distance = math.hypot(*transform(camera_from_board.matrix, self.centre))
        if not self._min_distance < distance < math.inf:
            return None
        magnified = camera.focal / distance / self._pixels_per_metre
        halvings = max(0, math.ceil(math.log2(magnified / MAX_MAGNIFIED)))
        keyframe = Keyframe.cut(image, camera, camera_from_board, self._outermost, margin << halvings)
        if keyframe is None:
            return None
        for _ in range(halvings):
            keyframe = keyframe.halved()
        return Pyramids.of([keyframe], exact=False, levels=level + 1)

    def choose(self, pose: Array, count: int, radius: float) -> tuple[Array, Array, Array, Array]:
        """Patches that may be in sight from `pose` (4, 4): points, normals, the keyframes to cut them from, and
        whether most of the nearest keyframes show them.

        Those with `radius` taught pixels of the part all round them are preferred.
        """
        model, views = self.model, self._views.nearest(_aimed(pose, self.centre), NEAREST_VIEWS, any_roll=True)
        chosen, sources, certain = _choose(model.points, model.normals, model.reach, views, pose, count, float(radius))
        return model.points[chosen], model.normals[chosen], sources, certain


def _outermost(points: Array) -> Array:
    """The points that reach farthest in many directions: they outline the part more tightly than its box."""
    directions = np.argwhere(np.ones((5, 5, 5))) - 2
    return points[np.unique(np.argmax(points @ directions.T, axis=0))]


@kernel
def _aimed(pose: Array, centre: Vector) -> Array:
    """The rotation of a camera in the same place that has the part in the middle of its picture."""
    x, y, z = unit(transform(pose, centre))
    ahead = (
        x * pose[0, 0] + y * pose[1, 0] + z * pose[2, 0],
        x * pose[0, 1] + y * pose[1, 1] + z * pose[2, 1],
        x * pose[0, 2] + y * pose[1, 2] + z * pose[2, 2],
    )
    right, down = tangents(ahead)
    return np.array([right, down, ahead])


@kernel
def _choose(
    points: Array, normals: Array, reach: Array, views: Array, pose: Array, count: int, radius: float
) -> tuple[Array, Array, Array]:
    chosen, sources, certain, found = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count, np.bool_), 0
    for share in (1.0, 0.6, 0.0):
        found = 0
        for index in range(len(points)):
            source, shown = -1, 0
            for rank, view in enumerate(views):
                shown += rank < SHARING_VIEWS and reach[index, view] > 0
                if reach[index, view] > share * radius and (source < 0 or rank <= index % SHARING_VIEWS):
                    source = view
            if source >= 0 and facing(pose, row(points, index), row(normals, index)) > MIN_FACING:
                chosen[found], sources[found], certain[found] = index, source, 2 * shown > SHARING_VIEWS
                found += 1
                if found == count:
                    break
        if found == count or radius == 0:
            break
    return chosen[:found], sources[:found], certain[:found]
