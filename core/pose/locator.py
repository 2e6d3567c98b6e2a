"""The ways to a pose of one part: from the last frame, from a rough pose, or from nothing."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from core.arrays import Array, Image
from core.geometry import Intrinsics, Pose
from core.images import grey
from core.pose.bridge import bridge
from core.pose.candidates import Candidate, winners
from core.pose.check import doubt_of, within_hull
from core.pose.depth import with_depth
from core.pose.features import Features, ScaleSpace
from core.pose.guess import guesses
from core.pose.matcher import Matcher
from core.pose.model import PartModel
from core.pose.refine import WHOLE, Pass, Refiner

QUICK = (Pass(1, 20), Pass(0, 112))
THOROUGH = (Pass(1, 40), Pass(0, 80), Pass(0, 600))
WIDE = (Pass(2, 24), *THOROUGH)
LOST_COVERAGE = 0.15  # below this, patches agree by chance
LOOK_PIXELS = 155_000  # of the first look at a picture
LOOK_SPAN = 200  # pixels across the part in the first look, at most, were it as far off as it was taught
LOOKS = (0, -1, -2, 1, -3)  # in half octaves from the first: for parts further off, much nearer, and far off
TILE = 10
GUESSES = 4  # a look, and two more for each copy
BRIDGED_SUPPORT = 8  # matches, for a guess to be worth M_R_Net's time
RIVAL_SUPPORT = 0.15  # of the best guess's, for a guess to be worth checking once the part is found


class Picture:
    """One frame, with the features that all parts share."""

    def __init__(self, image: Image, camera: Intrinsics, depth: Array | None = None) -> None:
        camera.require_size(image, "The picture")
        self.image, self.camera, self.depth = image, camera, depth
        self._features: dict[float, Features] = {}

    @cached_property
    def _space(self) -> ScaleSpace:
        return ScaleSpace(grey(self.image))

    def features(self, shrink: float) -> Features:
        if shrink not in self._features:
            self._features[shrink] = self._space.features(shrink, TILE)
        return self._features[shrink]


class Locator:
    def __init__(self, part: str, model: PartModel, matcher: Matcher | None) -> None:
        """With no `matcher`, only patch alignment refines a pose."""
        self.part, self.model, self._matcher = part, model, matcher
        self._refiner = Refiner(model)
        self._diagonal = self._refiner.box.diagonal
        self.taught_distance = float(np.median([np.linalg.norm(s.eye - self._refiner.centre) for s in model.shots]))

    def looks(self, camera: Intrinsics) -> list[float]:
        """By how much to shrink a picture for each search, the likeliest first."""
        span = camera.focal * self._diagonal / self.taught_distance
        first = round(2 * np.log2(max(np.sqrt(np.prod(camera.size) / LOOK_PIXELS), span / LOOK_SPAN, 1)))
        return [2 ** ((first + step) / 2) for step in LOOKS if first + step >= 0]

    def follow(self, picture: Picture, expected: Pose, coverage: float) -> Candidate | None:
        """From where the last frames put the part, with the `coverage` that it had then."""
        quick = self._aligned(picture, expected, expected, QUICK)
        if quick and not quick.doubt and quick.fit.coverage > 0.85 * coverage:
            return quick
        best = _better(quick, self._aligned(picture, expected, expected, WIDE))
        return best if best and not best.doubt else _better(best, self._bridged(picture, expected))

    def from_rough(self, picture: Picture, rough: Pose) -> Candidate | None:
        bridged = self._bridged(picture, rough)
        if bridged and not bridged.doubt and bridged.fit.coverage > WHOLE:
            return bridged
        return _better(bridged, self._aligned(picture, rough, rough, WIDE))

    def find(self, picture: Picture, copies: int, known: Sequence[Candidate] = ()) -> list[Candidate]:
        """Look after look, until there are enough sure candidates or no looks are left."""
        found: list[Candidate] = []
        for shrink in self.looks(picture.camera):
            if self._count_sure([*known, *found]) >= copies:
                break
            found += self.search(picture, picture.features(shrink), copies, [*known, *found])
        return found

    def search(self, picture: Picture, features: Features, copies: int, known: Sequence[Candidate]) -> list[Candidate]:
        """What the features of one look add to the `known` candidates, rivals included."""
        found: list[Candidate] = []
        most_support, enough = 0, False
        for guess in guesses(features, self.model.index, picture.camera, self._diagonal, GUESSES + 2 * copies):
            most_support, rough = max(most_support, guess.support), guess.camera_from_board
            if enough and guess.support < max(RIVAL_SUPPORT * most_support, 5):
                break
            if any(each.lies_at(self.part, rough) and not each.doubt for each in (*known, *found)):
                continue
            candidate = self._aligned(picture, rough, rough, THOROUGH)
            if not enough and guess.support >= BRIDGED_SUPPORT and (candidate is None or candidate.doubt):
                candidate = _better(candidate, self._bridged(picture, rough))
            if candidate:
                found.append(candidate)
                enough = self._count_sure([*known, *found]) >= copies
        return found

    def challenge(self, picture: Picture, claim: Candidate) -> list[Candidate]:
        """This part's own candidates for the pixels that another has claimed."""
        span = (
            picture.camera.focal
            * claim.diagonal
            / np.linalg.norm(claim.fit.camera_from_board.apply(claim.fit.points[0]))
        )
        features = picture.features(min(self.looks(picture.camera), key=lambda shrink: abs(span / shrink - LOOK_SPAN)))
        return self.search(picture, features.where(within_hull(features.pixels, claim.pixels)), 1, [])

    def _count_sure(self, candidates: Sequence[Candidate]) -> int:
        return sum(each.part == self.part and not each.doubt for each in winners(candidates))

    def _bridged(self, picture: Picture, rough: Pose) -> Candidate | None:
        nearer = self._matcher and bridge(self._refiner, self._matcher, picture.image, picture.camera, rough)
        return self._aligned(picture, rough, nearer, THOROUGH) if nearer else None

    def _aligned(self, picture: Picture, start: Pose, nearer: Pose, passes: Sequence[Pass]) -> Candidate | None:
        fit = self._refiner.refine(picture.image, picture.camera, nearer, passes)
        if fit is None or fit.coverage < LOST_COVERAGE:
            return None
        pixels = picture.camera.project(fit.camera_from_board.apply(fit.points))
        doubt = ""
        if picture.depth is not None:
            fit, doubt = with_depth(fit, pixels, picture.depth, self._refiner.centre)
        doubt = doubt or doubt_of(fit, pixels, picture.camera.size, self._diagonal)
        return Candidate(self.part, self._diagonal, start, fit, pixels[fit.agrees], doubt)


def _better(*candidates: Candidate | None) -> Candidate | None:
    return max(filter(None, candidates), key=lambda each: (not each.doubt, each.fit.coverage), default=None)
