"""The ways to a pose of one part: from the last frame, from a rough pose, or from nothing."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.arrays import Array, Image
from core.geometry import Box, Intrinsics, Pose, packed_intrinsics, project_all
from core.imaging import grey
from core.parts import Features, PartModel, ScaleSpace
from core.pose.depth import with_depth
from core.pose.estimate import Rejection
from core.pose.hypotheses import Hypothesis, winners
from core.pose.patches.refinement import Fit
from core.pose.validation import TRANSLATION_SIGMAS

TILE = 10


@dataclass(frozen=True, eq=False)
class ScenePrior:
    """What a job knows of the scene, besides the picture."""

    occluded: Array | None = None  # (height, width) bool: where something known, such as the tool, is in front
    distance_slack_m: float = 0.0  # of error along the line of sight that does not matter: it is known otherwise
    admits: Callable[[Pose], bool] | None = None  # whether the part can be at a `camera_from_part`


NO_PRIOR = ScenePrior()


@dataclass(eq=False)
class Picture:
    """One frame, with the features that all parts share."""

    image: Image
    camera: Intrinsics
    depth: Array | None = None
    prior: ScenePrior = NO_PRIOR

    def __post_init__(self) -> None:
        self.camera.require_size(self.image, "The picture")
        self._features: dict[float, Features] = {}

    @property
    def placed(self) -> bool:
        """Whether the scene fixes the part's distance and tilt, as a table does, and so rules out most false fits."""
        return self.prior.distance_slack_m > 0 and self.prior.admits is not None

    @cached_property
    def _space(self) -> ScaleSpace:
        return ScaleSpace(grey(self.image))

    def features(self, shrink: float) -> Features:
        if shrink not in self._features:
            self._features[shrink] = self._space.features(shrink, TILE)
        return self._features[shrink]

    def holds(self, pixels: Array, margin: float) -> Array:
        return np.all((pixels > margin) & (pixels < np.subtract(self.camera.size, margin)), axis=1)

    def hides(self, pixels: Array) -> Array:
        if self.prior.occluded is None:
            return np.zeros(len(pixels), bool)
        columns, rows = np.clip(np.round(pixels), 0, np.subtract(self.camera.size, 1)).astype(int).T
        return self.prior.occluded[rows, columns]


class Locator(ABC):
    """Poses in and out are `camera_from_board`."""

    resting_frames = 2  # after a search for this part in a video, while another is being followed

    def __init__(self, part: str, model: PartModel, box: Box) -> None:
        self.part, self.model = part, model
        self._centre, self._diagonal = tuple(box.centre), box.diagonal
        self.taught_distance = float(
            np.median([np.linalg.norm(keyframe.eye - box.centre) for keyframe in model.keyframes])
        )

    @abstractmethod
    def search_scales(self, camera: Intrinsics) -> list[float]:
        """The sizes at which to search a picture, the likeliest first."""

    @abstractmethod
    def search(self, picture: Picture, scale: float, copies: int, known: Sequence[Hypothesis]) -> list[Hypothesis]:
        """What one of the `search_scales` adds to the `known` candidates, competing ones included."""

    @abstractmethod
    def follow(self, picture: Picture, expected: Pose, inlier_ratio: float) -> Hypothesis | None:
        """From where the last frames put the part, with the `inlier_ratio` that it had then."""

    @abstractmethod
    def from_rough(self, picture: Picture, rough: Pose) -> Hypothesis | None:
        """From some degrees and a tenth of the part's size away."""

    @abstractmethod
    def compete(self, picture: Picture, claim: Hypothesis) -> list[Hypothesis]:
        """This part's own candidates for the pixels that another has claimed."""

    @abstractmethod
    def _rejection(self, picture: Picture, fit: Fit, pixels: Array) -> Rejection | None:
        """By this locator's kind of evidence. `pixels` are where the pose puts the fit's points."""

    def find(self, picture: Picture, copies: int, known: Sequence[Hypothesis] = ()) -> list[Hypothesis]:
        """Scale after scale, until there are enough sure candidates or no scales are left."""
        found: list[Hypothesis] = []
        for scale in self.search_scales(picture.camera):
            if self._count_sure([*known, *found]) >= copies:
                break
            found += self.search(picture, scale, copies, [*known, *found])
        return found

    def find_others(self, picture: Picture, known: Sequence[Hypothesis], most: int) -> list[Hypothesis]:
        """The `known` copies and all the others, one candidate a place.

        Copies lie at about one distance, so it ends with the first scale that shows the part and adds no copy.
        """
        found = list(known)
        for scale in self.search_scales(picture.camera):
            before, shown = self._count_sure(found), self._count_sure(self.search(picture, scale, 1, ()))
            count = -1
            while shown and count < (count := self._count_sure(found)) < most:
                found += self.search(picture, scale, min(2 * count + 1, most), found)
            if shown and count == before:
                break
        return winners(found)

    def _count_sure(self, candidates: Sequence[Hypothesis]) -> int:
        return sum(each.part == self.part and not each.rejection for each in winners(candidates))

    def _judged(self, picture: Picture, start: Pose, fit: Fit) -> Hypothesis:
        points = np.ascontiguousarray(fit.points, float)
        pixels = project_all(packed_intrinsics(picture.camera), fit.camera_from_board.matrix, points)
        if picture.prior.occluded is not None:
            counted = fit.inliers | ~picture.hides(pixels)
            fit, pixels = fit.where(counted), pixels[counted]
        rejection = None
        if picture.depth is not None:
            fit, rejection = with_depth(fit, pixels, picture.depth, self._centre)
        if picture.prior.admits and not picture.prior.admits(fit.camera_from_board @ self.model.frame.board_from_part):
            rejection = Rejection.IMPLAUSIBLE
        rejection = rejection or self._rejection(picture, self._forgiven(fit, picture.prior.distance_slack_m), pixels)
        return Hypothesis(self.part, self._diagonal, start, fit, pixels[fit.inliers], rejection, self.model.symmetry)

    def _forgiven(self, fit: Fit, slack: float) -> Fit:
        """As if it were `slack` surer of the part's distance."""
        if not slack:
            return fit
        ray = np.r_[0, 0, 0, fit.camera_from_board.apply(self._centre)]
        ray /= np.linalg.norm(ray)
        bound = TRANSLATION_SIGMAS * np.sqrt(ray @ fit.covariance @ ray)
        shrink = np.eye(6) - min(slack / bound, 1) * np.outer(ray, ray)
        return replace(fit, covariance=shrink @ fit.covariance @ shrink)


def better(*candidates: Hypothesis | None) -> Hypothesis | None:
    return max(filter(None, candidates), key=lambda each: (not each.rejection, each.fit.inlier_ratio), default=None)
