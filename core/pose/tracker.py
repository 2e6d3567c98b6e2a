"""Finding taught parts in a picture, and following them through a video."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from types import MappingProxyType

import numpy as np
from scipy.optimize import linear_sum_assignment

from core.arrays import Array, Image
from core.geometry import Intrinsics, Pose
from core.parts import Keyframe, PartModel
from core.pose.edges.locator import EdgeLocator
from core.pose.estimate import PoseEstimate, PoseState, Rejection
from core.pose.hypotheses import Hypothesis, winners
from core.pose.locator import NO_PRIOR, Locator, Picture, ScenePrior
from core.pose.patches.locator import PatchLocator
from core.pose.patches.matcher import Matcher
from core.pose.patches.neighbours import nearest
from core.pose.pnp import apply_twist
from core.pose.validation import stated_bounds, within_hull

NO_STARTS: Mapping[str, Pose] = MappingProxyType({})
UPRIGHT = Pose.from_rotvec((np.pi, 0, 0))  # a part whose top faces the camera, with x to the right
UNMISTAKABLE = 0.65  # an inlier ratio that no other part would give
MAX_COPIES = 32  # that a job's search reports
LIKELY = 0.5  # an inlier ratio from which a candidate that fails validation is still worth keeping clear of
FAR = 1e3  # metres: where a copy that was never seen counts as being


@dataclass
class Track:
    """One copy of a part. It keeps its identity while lost, for the next find near its last place."""

    place: Array | None = None  # of its box's centre, in the camera's frame
    followed: Hypothesis | None = None  # in the last frame, if the next can start from there
    motion: Pose | None = None  # from the frame before the last to the last
    reported: Pose | None = None  # its latest camera_from_part

    def expected(self, last: Hypothesis) -> Pose:
        if self.motion is None:
            return last.fit.camera_from_board
        ahead = self.motion @ last.fit.camera_from_board
        # One Newton step towards the nearest rotation, or rounding errors would double with every frame.
        rotation = ahead.rotation
        return Pose(1.5 * rotation - 0.5 * rotation @ rotation.T @ rotation, ahead.translation)

    def move_to(self, candidate: Hypothesis | None) -> None:
        # A pose that was never sure, or that is ambiguous, must win a search before it is trusted.
        trusted = candidate and (not candidate.rejection or (self.followed and not candidate.ambiguous))
        last, self.followed, self.motion = self.followed, candidate if trusted else None, None
        if last and self.followed:
            self.motion = self.followed.fit.camera_from_board @ last.fit.camera_from_board.inverse()


class Tracker:
    def __init__(self, models: Mapping[str, PartModel], camera: Intrinsics, copies: int = 1) -> None:
        """Looks for up to `copies` of each part. Everything is compiled here, so that no frame waits for it."""
        matcher = Matcher()
        self._camera, self._copies = camera, copies
        self._locators = {part: locator_for(part, model, matcher) for part, model in models.items()}
        self._tracks = {part: [Track() for _ in range(copies)] for part in models}
        self._scale_cycles = {
            part: cycle(_every_other_the_likeliest(each.search_scales(camera))) for part, each in self._locators.items()
        }
        self._part_cycle = cycle(models)
        self._just_lost, self._rest = set(models), 0
        for locator in {type(each): each for each in self._locators.values()}.values():
            _warm_up(locator)

    def locate(
        self, image: Image, depth: Array | None = None, starts: Mapping[str, Pose] = NO_STARTS
    ) -> list[PoseEstimate]:
        """The parts in a photo that stands alone. `starts` has a rough `camera_from_part` for any of them."""
        picture = Picture(image, self._camera, depth)
        candidates: list[Hypothesis] = []
        for part, camera_from_part in starts.items():
            locator = self._locators[part]
            rough = camera_from_part @ locator.model.frame.board_from_part.inverse()
            candidates += filter(None, [locator.from_rough(picture, rough)])
        for locator in self._locators.values():
            candidates += locator.find(picture, self._copies, candidates)
        standing = winners(self._verified(picture, candidates))
        estimates = []
        for part in self._locators:
            estimates += self._estimates(part, self._of(part, standing), [starts.get(part)] * self._copies)
        return estimates

    def find(
        self,
        part: str,
        image: Image,
        depth: Array | None = None,
        start: Pose | None = None,
        prior: ScenePrior = NO_PRIOR,
    ) -> PoseEstimate:
        """One part, for a job. With a `start`, which is a rough `camera_from_part`, it is looked for only there.

        A search passes over whatever another of the tracker's parts explains better.
        """
        locator, mistakes = self._locators[part], list[Array]()
        board_from_part, diagonal = locator.model.frame.board_from_part, locator.model.frame.box.diagonal
        if start:
            near = locator.from_rough(Picture(image, self._camera, depth, prior), start @ board_from_part.inverse())
            return self._estimates(part, [near], [start])[0]

        def admits(camera_from_part: Pose) -> bool:
            elsewhere = all(np.linalg.norm(camera_from_part.translation - place) > diagonal / 2 for place in mistakes)
            return elsewhere and (prior.admits is None or prior.admits(camera_from_part))

        picture = Picture(image, self._camera, depth, replace(prior, admits=admits))
        for _ in self._locators:
            best = winners(locator.find(picture, 1))[:1]
            if not best or best[0].rejection or not self._mistaken(picture, best[0]):
                break
            mistakes.append((best[0].fit.camera_from_board @ board_from_part).translation)
            best = []
        if mistakes and (not best or best[0].rejection):
            return PoseEstimate.lost(part, Rejection.OTHER_PART)
        return self._estimates(part, best, [None])[0]

    def find_all(
        self, part: str, image: Image, depth: Array | None = None, prior: ScenePrior = NO_PRIOR
    ) -> list[PoseEstimate]:
        """What `find` gives, and if that is found, the other copies: those that are found, then any likely ones."""
        if (first := self.find(part, image, depth, prior=prior)).state is not PoseState.FOUND:
            return [first]
        locator, picture = self._locators[part], Picture(image, self._camera, depth, prior)
        assert first.camera_from_part
        known = locator.from_rough(picture, first.camera_from_part @ locator.model.frame.board_from_part.inverse())
        others = [
            each
            for each in locator.find_others(picture, [known] if known else [], MAX_COPIES)
            if not within_hull(each.pixels.mean(axis=0)[None], first.patches)[0]
            and (not each.rejection or (each.rejection is not Rejection.IMPLAUSIBLE and each.fit.inlier_ratio > LIKELY))
        ]
        others = [each.ambiguous_with("") if self._mistaken(picture, each) else each for each in others]
        others = sorted(others, key=lambda each: bool(each.rejection))[: MAX_COPIES - 1]
        return [first, *(self._estimates(part, [each], [None])[0] for each in others)]

    def _mistaken(self, picture: Picture, claim: Hypothesis) -> bool:
        """Whether another part explains the same place in the picture better."""
        if claim.fit.inlier_ratio >= UNMISTAKABLE:
            return False
        anywhere = replace(picture, prior=replace(picture.prior, admits=None))
        others = (locator for part, locator in self._locators.items() if part != claim.part)
        competitors = (competitor for locator in others for competitor in locator.find(anywhere, 1))
        return any(
            competitor.fit.inlier_ratio > claim.fit.inlier_ratio and competitor.overlaps(claim)
            for competitor in competitors
        )

    def track(self, image: Image, depth: Array | None = None) -> list[PoseEstimate]:
        """The parts in the next frame of a video."""
        picture = Picture(image, self._camera, depth)
        candidates: list[Hypothesis] = []
        for part, tracks in self._tracks.items():
            for track in tracks:
                if last := track.followed:
                    candidate = self._locators[part].follow(picture, track.expected(last), last.fit.inlier_ratio)
                    candidates += filter(None, [candidate])
                    if not last.rejection and (candidate is None or candidate.rejection):
                        self._just_lost.add(part)
        standing = winners(candidates)
        if found := self._search(picture, standing):
            standing = winners(candidates + self._verified(picture, found))
        estimates = []
        for part, tracks in self._tracks.items():
            own = self._identified(part, self._of(part, standing))
            for track, candidate in zip(tracks, own, strict=True):
                track.move_to(candidate)
            for estimate in self._estimates(part, own, [track.reported for track in tracks]):
                track = tracks[estimate.identity]
                track.reported = estimate.camera_from_part or track.reported
                estimates.append(estimate)
        return estimates

    def _search(self, picture: Picture, known: list[Hypothesis]) -> list[Hypothesis]:
        """All scales for a part just lost; otherwise one at most, so that an absent part costs little."""
        sure = [candidate.part for candidate in known if not candidate.rejection]
        missing = [part for part in self._locators if sure.count(part) < self._copies]
        thorough, self._just_lost = [part for part in missing if part in self._just_lost], set()
        found: list[Hypothesis] = []
        self._rest -= 1
        if missing and not thorough and (self._rest < 0 or not sure):
            part = next(part for part in self._part_cycle if part in missing)
            found = self._locators[part].search(picture, next(self._scale_cycles[part]), self._copies, known)
            self._rest = self._locators[part].resting_frames
        for part in thorough:
            found += self._locators[part].find(picture, self._copies, known + found)
        return found

    def _verified(self, picture: Picture, found: list[Hypothesis]) -> list[Hypothesis]:
        """Without what another of the parts explains better, whether or not that one is being looked for."""
        kept = []
        for candidate in found:
            others = (locator for part, locator in self._locators.items() if part != candidate.part)
            competitors = (
                []
                if candidate.rejection
                else [competitor for each in others for competitor in each.compete(picture, candidate)]
            )
            kept += [each for each in winners([candidate, *competitors]) if each.part == candidate.part]
        return kept

    def _of(self, part: str, standing: list[Hypothesis]) -> list[Hypothesis]:
        return [candidate for candidate in standing if candidate.part == part][: self._copies]

    def _identified(self, part: str, candidates: list[Hypothesis]) -> list[Hypothesis | None]:
        """For each of the part's tracks, the candidate that is nearest to where it was."""
        if self._copies == 1:
            return [next(iter(candidates), None)]
        frame, tracks = self._locators[part].model.frame, self._tracks[part]
        centre = frame.board_from_part.apply(frame.box.centre)
        places = [candidate.fit.camera_from_board.apply(centre) for candidate in candidates]
        gaps = np.array(
            [
                [FAR + n if t.place is None else np.linalg.norm(t.place - p) for p in places]
                for n, t in enumerate(tracks)
            ]
        )
        own: list[Hypothesis | None] = [None] * len(tracks)
        for identity, number in zip(*linear_sum_assignment(gaps), strict=True):
            own[identity], tracks[identity].place = candidates[number], places[number]
        return own

    def _estimates(
        self, part: str, candidates: Iterable[Hypothesis | None], earlier: Sequence[Pose | None]
    ) -> list[PoseEstimate]:
        model = self._locators[part].model
        seen = [
            PoseEstimate(
                part,
                PoseState.UNCERTAIN if candidate.rejection else PoseState.FOUND,
                _steadied(model, candidate.fit.camera_from_board, earlier[identity]),
                identity,
                candidate.rejection,
                *stated_bounds(candidate.fit, model.verdict),
                candidate.fit.inlier_ratio,
                candidate.start @ model.frame.board_from_part,
                candidate.pixels,
            )
            for identity, candidate in enumerate(candidates)
            if candidate
        ]
        return seen or [PoseEstimate.lost(part)]


def locator_for(part: str, model: PartModel, matcher: Matcher | None = None) -> Locator:
    return EdgeLocator(part, model) if model.textureless else PatchLocator(part, model, matcher)


def _steadied(model: PartModel, camera_from_board: Pose, earlier: Pose | None) -> Pose:
    """`camera_from_part`. Of the poses that a symmetry makes equal, the nearest to an `earlier` one, or to upright."""
    board_from_part = model.frame.board_from_part
    if model.symmetry:
        camera_from_board = model.symmetry.nearest(camera_from_board, (earlier or UPRIGHT) @ board_from_part.inverse())
    return camera_from_board @ board_from_part


def _every_other_the_likeliest(search_scales: list[float]) -> list[float]:
    return [scale for other in search_scales[1:] for scale in (search_scales[0], other)]


def _warm_up(locator: Locator) -> None:
    """Take every way to a pose once, on a keyframe."""
    keyframe = locator.model.keyframes[0]
    picture = Picture(keyframe.image, keyframe.camera)
    locator.find(picture, 1)
    locator.from_rough(picture, keyframe.camera_from_board)
    Keyframe.cut(keyframe.image, keyframe.camera, keyframe.camera_from_board, locator.model.frame.box.corners, 0)
    apply_twist(np.eye(4), (0.0, 0.0, 0.0), np.zeros(6))
    nearest(np.zeros((1, 2)), np.zeros((1, 2)), 1)
