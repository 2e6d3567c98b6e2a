"""Locating a textureless part, by its detector and its edges."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from core.arrays import Array
from core.geometry import Intrinsics, Pose
from core.parts import PartModel, rotation_about
from core.pose.detector import Detector
from core.pose.edges.refinement import QUICK, THOROUGH, EdgeRefiner, Sweep
from core.pose.edges.search import EASY, HARD, NEARBY, UTMOST, Effort, Region, Searcher
from core.pose.edges.validation import TIGHT_ERROR, UNOCCLUDED_RATIO, rejection_of, rejection_of_search
from core.pose.edges.verification import symmetry_breaking_inliers, verified
from core.pose.estimate import Rejection
from core.pose.hypotheses import Hypothesis, winners
from core.pose.locator import Locator, Picture, better
from core.pose.patches.refinement import Fit
from core.pose.validation import rejection_of_bounds, within_hull

DETECT, DETECT_HARDER = -1.0, -2.0  # the search scales that ask the detector
SCALE_STEPS = (0, -1, -2, 1, -3, 2)  # steps of size from the taught one: down for parts further off, and up
SCALE_STEP = 1.25
MIN_SPAN_PX = 50  # pixels
REGIONS = 3  # a scale, and one more for each copy
GUESSES = 4  # a region
MIN_SCORE = 0.2
COMPETING_SCORE_GAP = 0.15  # below the best guess's, for another to be worth checking once the part is found
FINE_ROTATIONS_RAD = np.radians(np.arange(-8, 8.1, 0.8))
OTHER_DISTANCES = (-0.03, 0.03)  # as shares of the fitted one
LOST_INLIER_RATIO = 0.3  # below this, edges agree by chance


class EdgeLocator(Locator):
    resting_frames = 12  # a search takes longer than a frame

    def __init__(self, part: str, model: PartModel) -> None:
        assert model.edges and model.solid
        super().__init__(part, model, model.solid.box)
        self._refiner, self._searcher = EdgeRefiner(model), Searcher(model.edges, model.solid, model.symmetry)
        self._edges = model.edges
        self._detector = Detector(model.detector) if model.detector else None
        self._look_alikes = model.look_alikes()
        # Many parts are much alike when turned about, though nobody has said that they are nearly symmetric.
        up, symmetry = model.frame.board_from_part.rotation[:, 2], model.symmetry
        rotations = [rotation_about(up, model.solid.box.centre, quarters * np.pi / 2) for quarters in (2, 1, 3)]
        self._right_angles = [t for t in rotations if not symmetry or symmetry.nearest(t, Pose.identity()).angle > 0.1]

    def search_scales(self, camera: Intrinsics) -> list[float]:
        """How many pixels the part may span."""
        taught = min(camera.focal * self._diagonal / self.taught_distance, 1.5 * max(camera.size))
        spans = [span for step in SCALE_STEPS if (span := taught * SCALE_STEP**step) >= MIN_SPAN_PX]
        return [DETECT, DETECT_HARDER, *spans] if self._detector else spans or [MIN_SPAN_PX]

    def search(self, picture: Picture, scale: float, copies: int, known: Sequence[Hypothesis]) -> list[Hypothesis]:
        image, camera, found = picture.image, picture.camera, list[Hypothesis]()
        tries: list[tuple[Region, Effort, Sequence[Pose]]]
        if self._detector and scale in (DETECT, DETECT_HARDER):
            detections = self._detector.detect(image, camera)
            efforts = [(EASY, REGIONS + copies)] if scale == DETECT else [(HARD, 2 + copies), (UTMOST, 1 + copies)]
            tries = [
                (region, effort, [each.camera_from_board, *each.competing])
                for effort, count in efforts
                for each in detections[:count]
                if (region := self._region_of(camera, each.camera_from_board))
            ]
        else:
            regions = self._searcher.regions(image, camera, scale, REGIONS + copies)
            tries = [(region, EASY, ()) for region in regions]
            tries += [] if self._detector else [(region, HARD, ()) for region in regions[:1]]
        for region, effort, hints in tries:
            sure = [each for each in winners([*known, *found]) if each.part == self.part and not each.rejection]
            if len(sure) >= copies:
                break
            if not any(within_hull(np.array([region[:2]]), each.pixels)[0] for each in sure):
                here = self._at(picture, region, effort, hints)
                found += here if picture.placed else map(self._distinct, here)
        return found

    def follow(self, picture: Picture, expected: Pose, inlier_ratio: float) -> Hypothesis | None:
        quick = self._aligned(picture, expected, expected, QUICK)
        if quick and not quick.rejection and quick.fit.inlier_ratio > 0.9 * inlier_ratio:
            return quick
        region = self._region_of(picture.camera, expected)
        return better(quick, *(self._tried(picture, region, NEARBY, [expected]) if region else ()))

    def from_rough(self, picture: Picture, rough: Pose) -> Hypothesis | None:
        if (region := self._region_of(picture.camera, rough)) is None:
            return None
        found = [self._aligned(picture, rough, rough, THOROUGH), *self._tried(picture, region, NEARBY, [rough])]
        if (best := better(*found)) is None or best.rejection:
            best = better(best, *self._at(picture, region, HARD, [rough])[:1])
        return best and replace(best, start=rough)

    def compete(self, picture: Picture, claim: Hypothesis) -> list[Hypothesis]:
        distance = claim.fit.camera_from_board.apply(claim.fit.points)[:, 2].mean()
        x, y = (claim.pixels.min(axis=0) + claim.pixels.max(axis=0)) / 2
        return self._at(picture, Region(x, y, picture.camera.focal * self._diagonal / distance), EASY)

    def _distinct(self, candidate: Hypothesis) -> Hypothesis:
        """With the checks that only a search has, where no earlier pose speaks for this one."""
        symmetric = bool(self.model.symmetry and self.model.symmetry.matters)
        rejection = candidate.rejection or rejection_of_search(
            candidate.fit, candidate.pixels, self._diagonal, symmetric
        )
        return replace(candidate, rejection=rejection)

    def _region_of(self, camera: Intrinsics, rough: Pose) -> Region | None:
        span = self._refiner.span(camera, rough)
        x, y = camera.project(rough.apply(self._centre))[0]
        return Region(x, y, span) if span >= MIN_SPAN_PX / 2 else None

    def _at(self, picture: Picture, region: Region, effort: Effort, hints: Sequence[Pose] = ()) -> list[Hypothesis]:
        """The best pose in a region, verified against competing ones, and then any others."""
        found = self._tried(picture, region, effort, hints)
        if (best := better(*found)) and not best.rejection:
            pose = best.fit.camera_from_board
            if effort is EASY and best.fit.inlier_ratio < UNOCCLUDED_RATIO:  # it may be a near miss of a better one
                found += self._tried(picture, region, HARD, [pose, *hints])
                pose = (better(*found) or best).fit.camera_from_board
            rotated = [pose @ rotation for rotation in self._look_alikes]
            found += filter(None, (self._aligned(picture, rough, rough, THOROUGH) for rough in rotated))
            if rotated := [pose @ rotation for rotation in self._right_angles]:
                found += self._tried(picture, region, NEARBY, rotated)
            if best.fit.inlier_ratio < UNOCCLUDED_RATIO:
                found += self._tried(picture, region, NEARBY, self._turned_on_its_inliers(best.fit))
            if rejection_of_bounds(best.fit, self._diagonal, TIGHT_ERROR):
                found += filter(None, (self._aligned(picture, at, at, THOROUGH) for at in self._along_the_ray(pose)))
            for rotation in self.model.confusable:
                found += self._tried(picture, region, NEARBY, [pose @ rotation])
        standing = verified(found, self._edges, picture.camera, bool(self._look_alikes), bool(self.model.confusable))
        return [self._best_axial_rotation(picture, each) for each in standing]

    def _turned_on_its_inliers(self, fit: Fit) -> list[Pose]:
        """What fits may be a symmetric piece, such as a base plate, with the rest not hidden but elsewhere."""
        axes = self.model.frame.board_from_part.rotation
        middle = axes @ np.percentile(fit.points[fit.inliers] @ axes, (5, 95), axis=0).mean(axis=0)
        return [fit.camera_from_board @ rotation_about(axis, middle, np.pi) for axis in axes.T]

    def _along_the_ray(self, pose: Pose) -> list[Pose]:
        """A loose fit may have taken an edge for its neighbour, and be out in distance for it."""
        return [Pose.from_translation(share * pose.apply(self._centre)) @ pose for share in OTHER_DISTANCES]

    def _best_axial_rotation(self, picture: Picture, candidate: Hypothesis) -> Hypothesis:
        """A nearly round part's few symmetry-breaking edges are outliers until this rotation is almost right."""
        axis = self._refiner.round_about
        if candidate.rejection or axis is None or not self._look_alikes:
            return candidate
        roughs = (candidate.fit.camera_from_board @ axis.about_axis(angle) for angle in FINE_ROTATIONS_RAD)
        spun = (
            each for rough in roughs if (each := self._aligned(picture, rough, rough, THOROUGH)) and not each.rejection
        )
        return max([candidate, *spun], key=lambda each: len(symmetry_breaking_inliers(self._edges, each)))

    def _tried(self, picture: Picture, region: Region, effort: Effort, hints: Sequence[Pose]) -> list[Hypothesis]:
        found: list[Hypothesis] = []
        enough = MIN_SCORE
        for rough, score in islice(
            self._searcher.guesses(picture.image, picture.camera, region, effort, hints), GUESSES
        ):
            if score < enough:
                break
            if candidate := self._aligned(picture, rough, rough, THOROUGH):
                found.append(candidate)
                enough = enough if candidate.rejection else max(enough, score - COMPETING_SCORE_GAP)
        return found

    def _aligned(self, picture: Picture, start: Pose, nearer: Pose, sweeps: Sequence[Sweep]) -> Hypothesis | None:
        fit = self._refiner.refine(picture, nearer, sweeps)
        candidate = fit and self._judged(picture, start, fit)
        return candidate if candidate and candidate.fit.inlier_ratio >= LOST_INLIER_RATIO else None

    def _rejection(self, picture: Picture, fit: Fit, pixels: Array) -> Rejection | None:
        return rejection_of(fit, pixels, self._diagonal, picture.placed)
