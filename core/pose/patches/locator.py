"""Locating a textured part, by its features and patches."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.arrays import Array
from core.geometry import Intrinsics, Pose
from core.parts import Features, PartModel
from core.pose.estimate import Rejection
from core.pose.hypotheses import Hypothesis
from core.pose.locator import Locator, Picture, better
from core.pose.patches.feature_poses import guesses
from core.pose.patches.matcher import Matcher
from core.pose.patches.refinement import UNOCCLUDED_RATIO, Fit, Pass, Refiner
from core.pose.patches.validation import rejection_of
from core.pose.patches.wide_matching import match_wide
from core.pose.validation import within_hull

STEADY = (Pass(0, 112),)  # enough while the motion goes on as predicted
QUICK = (Pass(1, 20), *STEADY)
THOROUGH = (Pass(1, 40), Pass(0, 80), Pass(0, 600))
WIDE = (Pass(2, 24), *THOROUGH)
LOST_INLIER_RATIO = 0.15  # below this, patches agree by chance
FIRST_SCALE_AREA_PX = 155_000  # of the picture at the first scale
FIRST_SCALE_SPAN_PX = 200  # across the part at that scale, at most, from the taught distance
SCALE_STEPS = (0, -1, -2, 1, -3)  # in half octaves from the first: for parts further off, much nearer, and far off
GUESSES = 4  # a scale, and two more for each copy
MIN_WIDE_SUPPORT = 8  # matches, for a guess to be worth M_R_Net's time
COMPETING_SUPPORT = 0.15  # of the best guess's, for a guess to be worth checking once the part is found


class PatchLocator(Locator):
    def __init__(self, part: str, model: PartModel, matcher: Matcher | None) -> None:
        """With no `matcher`, only patch alignment refines a pose."""
        assert model.index
        self._refiner, self._index, self._matcher = Refiner(model), model.index, matcher
        super().__init__(part, model, self._refiner.box)

    def search_scales(self, camera: Intrinsics) -> list[float]:
        """By how much to shrink a picture for each search, the likeliest first."""
        span = camera.focal * self._diagonal / self.taught_distance
        first = round(
            2 * np.log2(max(np.sqrt(np.prod(camera.size) / FIRST_SCALE_AREA_PX), span / FIRST_SCALE_SPAN_PX, 1))
        )
        return [2 ** ((first + step) / 2) for step in SCALE_STEPS if first + step >= 0]

    def follow(self, picture: Picture, expected: Pose, inlier_ratio: float) -> Hypothesis | None:
        for passes, kept_share in (STEADY, 0.95), (QUICK, 0.85):
            quick = self._aligned(picture, expected, expected, passes)
            if quick and not quick.rejection and quick.fit.inlier_ratio > kept_share * inlier_ratio:
                return quick
        best = better(quick, self._aligned(picture, expected, expected, WIDE))
        return best if best and not best.rejection else better(best, self._widely_matched(picture, expected))

    def from_rough(self, picture: Picture, rough: Pose) -> Hypothesis | None:
        widely_matched = self._widely_matched(picture, rough)
        if widely_matched and not widely_matched.rejection and widely_matched.fit.inlier_ratio > UNOCCLUDED_RATIO:
            return widely_matched
        return better(widely_matched, self._aligned(picture, rough, rough, WIDE))

    def search(self, picture: Picture, scale: float, copies: int, known: Sequence[Hypothesis]) -> list[Hypothesis]:
        features = picture.features(scale)
        for candidate in (each for each in known if each.fit.inlier_ratio > UNOCCLUDED_RATIO and not each.rejection):
            features = features.where(~within_hull(features.pixels, candidate.pixels))
        return self._search(picture, features, copies, known)

    def _search(
        self, picture: Picture, features: Features, copies: int, known: Sequence[Hypothesis]
    ) -> list[Hypothesis]:
        found: list[Hypothesis] = []
        max_support, enough = 0, False
        for guess in guesses(features, self._index, picture.camera, self._diagonal, GUESSES + 2 * copies):
            max_support, rough = max(max_support, guess.support), guess.camera_from_board
            if enough and guess.support < max(COMPETING_SUPPORT * max_support, 5):
                break
            if any(each.lies_at(self.part, rough) and not each.rejection for each in (*known, *found)):
                continue
            candidate = self._aligned(picture, rough, rough, THOROUGH)
            if not enough and guess.support >= MIN_WIDE_SUPPORT and (candidate is None or candidate.rejection):
                candidate = better(candidate, self._widely_matched(picture, rough))
            if candidate:
                found.append(candidate)
                enough = self._count_sure([*known, *found]) >= copies
        return found

    def compete(self, picture: Picture, claim: Hypothesis) -> list[Hypothesis]:
        span = (
            picture.camera.focal
            * claim.diagonal
            / np.linalg.norm(claim.fit.camera_from_board.apply(claim.fit.points[0]))
        )
        features = picture.features(
            min(self.search_scales(picture.camera), key=lambda shrink: abs(span / shrink - FIRST_SCALE_SPAN_PX))
        )
        return self._search(picture, features.where(within_hull(features.pixels, claim.pixels)), 1, [])

    def _widely_matched(self, picture: Picture, rough: Pose) -> Hypothesis | None:
        nearer = self._matcher and match_wide(self._refiner, self._matcher, picture.image, picture.camera, rough)
        return self._aligned(picture, rough, nearer, THOROUGH) if nearer else None

    def _aligned(self, picture: Picture, start: Pose, nearer: Pose, passes: Sequence[Pass]) -> Hypothesis | None:
        fit = self._refiner.refine(picture.image, picture.camera, nearer, passes)
        if fit is None or fit.inlier_ratio < LOST_INLIER_RATIO:
            return None
        return self._judged(picture, start, fit)

    def _rejection(self, picture: Picture, fit: Fit, pixels: Array) -> Rejection | None:
        return rejection_of(picture, fit, pixels, self._diagonal, self.model.points)
