"""Locating a printed part, by its features and patches."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.geometry import Intrinsics, Pose
from core.parts import Features, PartModel
from core.pose.hypotheses import Hypothesis
from core.pose.locator import Locator, Picture, better
from core.pose.patches.feature_poses import guesses
from core.pose.patches.matcher import Matcher
from core.pose.patches.refinement import WHOLE, Pass, Refiner
from core.pose.patches.wide_matching import bridge
from core.pose.validation import doubt_of, within_hull

QUICK = (Pass(1, 20), Pass(0, 112))
THOROUGH = (Pass(1, 40), Pass(0, 80), Pass(0, 600))
WIDE = (Pass(2, 24), *THOROUGH)
LOST_COVERAGE = 0.15  # below this, patches agree by chance
LOOK_PIXELS = 155_000  # of the first look at a picture
LOOK_SPAN = 200  # pixels across the part in the first look, at most, were it as far off as it was taught
LOOKS = (0, -1, -2, 1, -3)  # in half octaves from the first: for parts further off, much nearer, and far off
GUESSES = 4  # a look, and two more for each copy
BRIDGED_SUPPORT = 8  # matches, for a guess to be worth M_R_Net's time
RIVAL_SUPPORT = 0.15  # of the best guess's, for a guess to be worth checking once the part is found


class PatchLocator(Locator):
    def __init__(self, part: str, model: PartModel, matcher: Matcher | None) -> None:
        """With no `matcher`, only patch alignment refines a pose."""
        assert model.index
        self._refiner, self._index, self._matcher = Refiner(model), model.index, matcher
        super().__init__(part, model, self._refiner.box)

    def looks(self, camera: Intrinsics) -> list[float]:
        """By how much to shrink a picture for each search, the likeliest first."""
        span = camera.focal * self._diagonal / self.taught_distance
        first = round(2 * np.log2(max(np.sqrt(np.prod(camera.size) / LOOK_PIXELS), span / LOOK_SPAN, 1)))
        return [2 ** ((first + step) / 2) for step in LOOKS if first + step >= 0]

    def follow(self, picture: Picture, expected: Pose, coverage: float) -> Hypothesis | None:
        quick = self._aligned(picture, expected, expected, QUICK)
        if quick and not quick.rejection and quick.fit.coverage > 0.85 * coverage:
            return quick
        best = better(quick, self._aligned(picture, expected, expected, WIDE))
        return best if best and not best.rejection else better(best, self._bridged(picture, expected))

    def from_rough(self, picture: Picture, rough: Pose) -> Hypothesis | None:
        bridged = self._bridged(picture, rough)
        if bridged and not bridged.rejection and bridged.fit.coverage > WHOLE:
            return bridged
        return better(bridged, self._aligned(picture, rough, rough, WIDE))

    def look(self, picture: Picture, look: float, copies: int, known: Sequence[Hypothesis]) -> list[Hypothesis]:
        features = picture.features(look)
        for candidate in (each for each in known if each.fit.coverage > WHOLE and not each.rejection):
            features = features.where(~within_hull(features.pixels, candidate.pixels))
        return self._search(picture, features, copies, known)

    def _search(
        self, picture: Picture, features: Features, copies: int, known: Sequence[Hypothesis]
    ) -> list[Hypothesis]:
        found: list[Hypothesis] = []
        most_support, enough = 0, False
        for guess in guesses(features, self._index, picture.camera, self._diagonal, GUESSES + 2 * copies):
            most_support, rough = max(most_support, guess.support), guess.camera_from_board
            if enough and guess.support < max(RIVAL_SUPPORT * most_support, 5):
                break
            if any(each.lies_at(self.part, rough) and not each.rejection for each in (*known, *found)):
                continue
            candidate = self._aligned(picture, rough, rough, THOROUGH)
            if not enough and guess.support >= BRIDGED_SUPPORT and (candidate is None or candidate.rejection):
                candidate = better(candidate, self._bridged(picture, rough))
            if candidate:
                found.append(candidate)
                enough = self._count_sure([*known, *found]) >= copies
        return found

    def challenge(self, picture: Picture, claim: Hypothesis) -> list[Hypothesis]:
        span = (
            picture.camera.focal
            * claim.diagonal
            / np.linalg.norm(claim.fit.camera_from_board.apply(claim.fit.points[0]))
        )
        features = picture.features(min(self.looks(picture.camera), key=lambda shrink: abs(span / shrink - LOOK_SPAN)))
        return self._search(picture, features.where(within_hull(features.pixels, claim.pixels)), 1, [])

    def _bridged(self, picture: Picture, rough: Pose) -> Hypothesis | None:
        nearer = self._matcher and bridge(self._refiner, self._matcher, picture.image, picture.camera, rough)
        return self._aligned(picture, rough, nearer, THOROUGH) if nearer else None

    def _aligned(self, picture: Picture, start: Pose, nearer: Pose, passes: Sequence[Pass]) -> Hypothesis | None:
        fit = self._refiner.refine(picture.image, picture.camera, nearer, passes)
        if fit is None or fit.coverage < LOST_COVERAGE:
            return None
        return self._judged(picture, start, fit, doubt_of)
