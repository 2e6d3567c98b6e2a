"""Locating a plain part, by its detector and its edges."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from core.geometry import Intrinsics, Pose
from core.parts import PartModel, rotation_about
from core.pose.detector import Detector
from core.pose.edges.refinement import QUICK, THOROUGH, EdgeRefiner, Sweep
from core.pose.edges.search import EASY, HARD, NEARBY, UTMOST, Effort, Searcher, Spot
from core.pose.edges.validation import WHOLE, doubt_of, doubt_of_search
from core.pose.edges.verification import contested, shown_features
from core.pose.hypotheses import Hypothesis, winners
from core.pose.locator import Locator, Picture, better
from core.pose.validation import within_hull

DETECT, DETECT_HARDER = -1.0, -2.0  # the looks that ask the detector
LOOKS = (0, -1, -2, 1, -3, 2)  # steps of size from the taught one: down for parts further off, and up
LOOK_STEP = 1.25
MIN_SPAN = 50  # pixels
SPOTS = 3  # a look, and one more for each copy
GUESSES = 4  # a spot
MIN_MERIT = 0.2
RIVAL_MERIT = 0.15  # below the best guess's, for another to be worth checking once the part is found
FINE_SPINS = np.radians(np.arange(-8, 8.1, 0.8))
LOST_COVERAGE = 0.3  # below this, edges agree by chance


class EdgeLocator(Locator):
    resting_frames = 12  # a look takes longer than a frame

    def __init__(self, part: str, model: PartModel) -> None:
        assert model.edges and model.solid
        super().__init__(part, model, model.solid.box)
        self._refiner, self._searcher = EdgeRefiner(model), Searcher(model.edges, model.solid, model.symmetry)
        self._edges = model.edges
        self._detector = Detector(model.detector) if model.detector else None
        self._look_alikes = model.look_alikes()
        # Many parts are much alike when turned about, though nobody has said that they are nearly symmetric.
        up, symmetry = model.frame.board_from_part.rotation[:, 2], model.symmetry
        turns = [rotation_about(up, model.solid.box.centre, quarters * np.pi / 2) for quarters in (2, 1, 3)]
        self._about_faces = [t for t in turns if not symmetry or symmetry.nearest(t, Pose.identity()).angle > 0.1]

    def looks(self, camera: Intrinsics) -> list[float]:
        """How many pixels the part may span."""
        taught = min(camera.focal * self._diagonal / self.taught_distance, 1.5 * max(camera.size))
        spans = [span for step in LOOKS if (span := taught * LOOK_STEP**step) >= MIN_SPAN]
        return [DETECT, DETECT_HARDER, *spans] if self._detector else spans or [MIN_SPAN]

    def look(self, picture: Picture, look: float, copies: int, known: Sequence[Hypothesis]) -> list[Hypothesis]:
        image, camera, found = picture.image, picture.camera, list[Hypothesis]()
        tries: list[tuple[Spot, Effort, Sequence[Pose]]]
        if self._detector and look in (DETECT, DETECT_HARDER):
            detections = self._detector.detect(image, camera)
            efforts = [(EASY, SPOTS + copies)] if look == DETECT else [(HARD, 2 + copies), (UTMOST, 1 + copies)]
            tries = [
                (spot, effort, [each.camera_from_board, *each.rivals])
                for effort, count in efforts
                for each in detections[:count]
                if (spot := self._spot_of(camera, each.camera_from_board))
            ]
        else:
            spots = self._searcher.spots(image, camera, look, SPOTS + copies)
            tries = [(spot, EASY, ()) for spot in spots]
            tries += [] if self._detector else [(spot, HARD, ()) for spot in spots[:1]]
        for spot, effort, hints in tries:
            sure = [each for each in winners([*known, *found]) if each.part == self.part and not each.rejection]
            if len(sure) >= copies:
                break
            if not any(within_hull(np.array([spot[:2]]), each.pixels)[0] for each in sure):
                here = self._at(picture, spot, effort, hints)
                found += here if picture.placed else map(self._distinct, here)
        return found

    def follow(self, picture: Picture, expected: Pose, coverage: float) -> Hypothesis | None:
        quick = self._aligned(picture, expected, expected, QUICK)
        if quick and not quick.rejection and quick.fit.coverage > 0.9 * coverage:
            return quick
        spot = self._spot_of(picture.camera, expected)
        return better(quick, *(self._tried(picture, spot, NEARBY, [expected]) if spot else ()))

    def from_rough(self, picture: Picture, rough: Pose) -> Hypothesis | None:
        if (spot := self._spot_of(picture.camera, rough)) is None:
            return None
        found = [self._aligned(picture, rough, rough, THOROUGH), *self._tried(picture, spot, NEARBY, [rough])]
        if (best := better(*found)) is None or best.rejection:
            best = better(best, *self._at(picture, spot, HARD, [rough])[:1])
        return best and replace(best, start=rough)

    def challenge(self, picture: Picture, claim: Hypothesis) -> list[Hypothesis]:
        distance = claim.fit.camera_from_board.apply(claim.fit.points)[:, 2].mean()
        x, y = (claim.pixels.min(axis=0) + claim.pixels.max(axis=0)) / 2
        return self._at(picture, Spot(x, y, picture.camera.focal * self._diagonal / distance), EASY)

    def _distinct(self, candidate: Hypothesis) -> Hypothesis:
        """With the doubts that only a search has, where no earlier pose speaks for this one."""
        symmetric = bool(self.model.symmetry and self.model.symmetry.matters)
        rejection = candidate.rejection or doubt_of_search(candidate.fit, candidate.pixels, self._diagonal, symmetric)
        return replace(candidate, rejection=rejection)

    def _spot_of(self, camera: Intrinsics, rough: Pose) -> Spot | None:
        span = self._refiner.span(camera, rough)
        x, y = camera.project(rough.apply(self._centre))[0]
        return Spot(x, y, span) if span >= MIN_SPAN / 2 else None

    def _at(self, picture: Picture, spot: Spot, effort: Effort, hints: Sequence[Pose] = ()) -> list[Hypothesis]:
        """The best pose at a spot, tried against its rivals, and then any others."""
        found = self._tried(picture, spot, effort, hints)
        if (best := better(*found)) and not best.rejection:
            pose = best.fit.camera_from_board
            if effort is EASY and best.fit.coverage < WHOLE:  # it may be a near miss of a better one
                found += self._tried(picture, spot, HARD, [pose, *hints])
                pose = (better(*found) or best).fit.camera_from_board
            turned = [pose @ turn for turn in self._look_alikes]
            found += filter(None, (self._aligned(picture, rough, rough, THOROUGH) for rough in turned))
            if turned := [pose @ turn for turn in self._about_faces]:
                found += self._tried(picture, spot, NEARBY, turned)
        standing = contested(found, self._edges, picture.camera, bool(self._look_alikes))
        return [self._spun(picture, each) for each in standing]

    def _spun(self, picture: Picture, candidate: Hypothesis) -> Hypothesis:
        """To the fit, a nearly round part's few telling edges are outliers until its spin is almost right."""
        axis = self._refiner.round_about
        if candidate.rejection or axis is None or not self._look_alikes:
            return candidate
        roughs = (candidate.fit.camera_from_board @ axis.spin(angle) for angle in FINE_SPINS)
        spun = (
            each for rough in roughs if (each := self._aligned(picture, rough, rough, THOROUGH)) and not each.rejection
        )
        return max([candidate, *spun], key=lambda each: len(shown_features(self._edges, each)))

    def _tried(self, picture: Picture, spot: Spot, effort: Effort, hints: Sequence[Pose]) -> list[Hypothesis]:
        found: list[Hypothesis] = []
        enough = MIN_MERIT
        for rough, merit in islice(self._searcher.guesses(picture.image, picture.camera, spot, effort, hints), GUESSES):
            if merit < enough:
                break
            if candidate := self._aligned(picture, rough, rough, THOROUGH):
                found.append(candidate)
                enough = enough if candidate.rejection else max(enough, merit - RIVAL_MERIT)
        return found

    def _aligned(self, picture: Picture, start: Pose, nearer: Pose, sweeps: Sequence[Sweep]) -> Hypothesis | None:
        fit = self._refiner.refine(picture, nearer, sweeps)
        candidate = fit and self._judged(picture, start, fit, partial(doubt_of, placed=picture.placed))
        return candidate if candidate and candidate.fit.coverage >= LOST_COVERAGE else None
