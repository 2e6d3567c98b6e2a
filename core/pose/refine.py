"""From a rough pose to an exact one, by matching the taught patches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Array, Image
from core.compiled import kernel
from core.geometry import Box, Intrinsics, Pose
from core.pose.fit import fit_pose
from core.pose.model import PartModel
from core.pose.patches import SIDE, match_all
from core.pose.shots import Pyramids, Shot, Vector, facing, moved, row, tangents, unit
from core.pose.view_index import ViewIndex

NEAREST_VIEWS = 6
SHARING_VIEWS = 3  # patches come from this many views in turn, so that no one view's error decides
LEAST_FACING = 0.3  # cosine
LEAST_LIKENESS = 0.65
LEAST_MATCHES = 6
MOST_MISS = 1.0  # pixels
MOST_MAGNIFIED = 1.5  # beyond this the picture is halved: the patches hold no finer detail
MARGIN = 56  # pixels round the part's box


@dataclass(frozen=True)
class Pass:
    level: int
    patches: int


@dataclass(frozen=True, eq=False)
class Fit:
    camera_from_board: Pose
    covariance: Array  # (6, 6) of a turn about the part's centre and a shift, in the camera's axes
    tried: Array  # the numbers of the patches that should be in sight
    agrees: Array  # for each of them, whether it is where the pose puts it
    miss: float  # of those that agree, in pixels: the root mean square

    @property
    def coverage(self) -> float:
        return float(np.count_nonzero(self.agrees) / len(self.agrees))


class Refiner:
    def __init__(self, model: PartModel) -> None:
        self.model = model
        self.box = Box.around(model.points)
        self.centre: Vector = tuple(self.box.centre)
        self.span = float(np.median([shot.span(self.box) for shot in model.shots]))
        self.taught = Pyramids.of(model.shots)
        self._corners = model.points[_outermost(model.points)]
        self._views = ViewIndex(np.array([_aimed(pose, self.centre) for pose in self.taught.poses]))

    def refine(self, image: Image, camera: Intrinsics, camera_from_board: Pose, passes: Sequence[Pass]) -> Fit | None:
        """Match and fit once for each pass. None as soon as too few patches match."""
        if (cut := self.cut(image, camera, camera_from_board)) is None:
            return None
        seen, shrunk = cut
        pose = seen.poses[0]
        for each in passes:
            tried, sources = self.choose(pose, each.patches, each.level and SIDE / 2 * 2**each.level * shrunk)
            points = self.model.points[tried]
            matches = match_all(self.taught, sources, seen, 0, each.level, points, self.model.normals[tried])
            agrees = matches[:, 5] > LEAST_LIKENESS
            if np.count_nonzero(agrees) < LEAST_MATCHES:
                return None
            covariance, misses = fit_pose(seen.lenses[0], pose, self.centre, points[agrees], matches[agrees])
            near = misses < MOST_MISS * 2**each.level
            if np.count_nonzero(near) < LEAST_MATCHES:
                return None
            agrees[agrees] = near
        miss = float(np.sqrt(np.mean(misses[near] ** 2)))
        return Fit(Pose(pose[:3, :3].copy(), pose[:3, 3].copy()), covariance, tried, agrees, miss)

    def cut(self, image: Image, camera: Intrinsics, camera_from_board: Pose) -> tuple[Pyramids, float] | None:
        """The piece of the picture that should show the part, and how many taught pixels each of its own spans."""
        distance = float(np.linalg.norm(camera_from_board.apply(self.centre)))
        if not distance > self.box.diagonal / 2:
            return None
        magnified, halvings = camera.focal * self.box.diagonal / distance / self.span, 0
        while magnified > MOST_MAGNIFIED:
            magnified, halvings = magnified / 2, halvings + 1
        shot = Shot.cut(image, camera, camera_from_board, self._corners, MARGIN << halvings)
        if shot is None:
            return None
        for _ in range(halvings):
            shot = shot.halved()
        return Pyramids.of([shot]), 1 / magnified

    def choose(self, pose: Array, count: int, radius: float) -> tuple[Array, Array]:
        """Patches that should be in sight from `pose` (4, 4), and the taught shot to cut each from.

        Those with `radius` taught pixels of the part all round them are preferred.
        """
        views = self._views.nearest(_aimed(pose, self.centre), NEAREST_VIEWS, any_roll=True)
        return _choose(self.model.points, self.model.normals, self.model.reach, views, pose, count, radius)


def _outermost(points: Array) -> Array:
    """The points that reach farthest in 26 directions: they outline the part more tightly than its box."""
    directions = np.argwhere(np.ones((3, 3, 3))) - 1
    return np.unique(np.argmax(points @ directions.T, axis=0))


@kernel
def _aimed(pose: Array, centre: Vector) -> Array:
    """The rotation of a camera in the same place that has the part in the middle of its picture."""
    x, y, z = unit(moved(pose, centre))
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
) -> tuple[Array, Array]:
    chosen, sources, found = np.empty(count, np.int64), np.empty(count, np.int64), 0
    for share in (1.0, 0.6, 0.0):
        found = 0
        for index in range(len(points)):
            shown, source = 0, -1
            for rank, view in enumerate(views):
                if reach[index, view] > share * radius:
                    shown += 1
                    if source < 0 or rank <= index % SHARING_VIEWS:
                        source = view
            if shown >= min(2, len(views)) and facing(pose, row(points, index), row(normals, index)) > LEAST_FACING:
                chosen[found], sources[found], found = index, source, found + 1
                if found == count:
                    break
        if found == count or radius == 0:
            break
    return chosen[:found], sources[:found]
