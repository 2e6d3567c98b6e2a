"""Finding taught parts in a picture, and following them through a video."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from types import MappingProxyType

import numpy as np
from scipy.optimize import linear_sum_assignment

from core.arrays import Array, Image
from core.geometry import Intrinsics, Pose
from core.pose.candidates import Candidate, winners
from core.pose.check import bounds_of
from core.pose.edges.locator import EdgeLocator
from core.pose.fit import nudge
from core.pose.locator import Locator, Picture
from core.pose.matcher import Matcher
from core.pose.model import PartModel
from core.pose.patch_locator import PatchLocator
from core.pose.shots import Shot
from core.pose.sighting import Sighting, State

NO_STARTS: Mapping[str, Pose] = MappingProxyType({})
UPRIGHT = Pose.from_rotvec((np.pi, 0, 0))  # a part whose top faces the camera, with x to the right
FAR = 1e3  # metres: where a copy that was never seen counts as being


@dataclass
class Track:
    """One copy of a part. It keeps its identity while lost, for the next find near its last place."""

    place: Array | None = None  # of its box's centre, in the camera's frame
    followed: Candidate | None = None  # in the last frame, if the next can start from there
    motion: Pose | None = None  # from the frame before the last to the last
    reported: Pose | None = None  # its latest camera_from_part

    def expected(self, last: Candidate) -> Pose:
        if self.motion is None:
            return last.fit.camera_from_board
        # Through a rotation vector: carried on as a matrix, rounding errors would double with every frame.
        ahead = self.motion @ last.fit.camera_from_board
        return Pose.from_rotvec(ahead.rotvec, ahead.translation)

    def move_to(self, candidate: Candidate | None) -> None:
        # A pose that was never sure, or that has a rival, must win a search before it is trusted.
        trusted = candidate and (not candidate.doubt or (self.followed and not candidate.contested))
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
        self._chores = {
            part: cycle(_every_other_the_likeliest(each.looks(camera))) for part, each in self._locators.items()
        }
        self._turns = cycle(models)
        self._just_lost, self._rest = set(models), 0
        for locator in {type(each): each for each in self._locators.values()}.values():
            _warm_up(locator)

    def locate(
        self,
        image: Image,
        depth: Array | None = None,
        starts: Mapping[str, Pose] = NO_STARTS,
        hidden: Array | None = None,
        slack: float = 0.0,
        possible: Callable[[Pose], bool] | None = None,
        search: bool = True,
    ) -> list[Sighting]:
        """The parts in a photo that stands alone. `starts` has a rough `camera_from_part` for any of them.

        Without `search`, a part is looked for only near its start. `Picture` explains the other options.
        """
        picture = Picture(image, self._camera, depth, hidden, slack, possible)
        candidates: list[Candidate] = []
        for part, camera_from_part in starts.items():
            locator = self._locators[part]
            rough = camera_from_part @ locator.model.frame.board_from_part.inverse()
            candidates += filter(None, [locator.from_rough(picture, rough)])
        for locator in self._locators.values() if search else ():
            candidates += locator.find(picture, self._copies, candidates)
        standing = winners(self._challenged(picture, candidates))
        sightings = []
        for part in self._locators:
            sightings += self._sightings(part, self._of(part, standing), [starts.get(part)] * self._copies)
        return sightings

    def track(self, image: Image, depth: Array | None = None) -> list[Sighting]:
        """The parts in the next frame of a video."""
        picture = Picture(image, self._camera, depth)
        candidates: list[Candidate] = []
        for part, tracks in self._tracks.items():
            for track in tracks:
                if last := track.followed:
                    candidate = self._locators[part].follow(picture, track.expected(last), last.fit.coverage)
                    candidates += filter(None, [candidate])
                    if not last.doubt and (candidate is None or candidate.doubt):
                        self._just_lost.add(part)
        standing = winners(candidates)
        if found := self._search(picture, standing):
            standing = winners(candidates + self._challenged(picture, found))
        sightings = []
        for part, tracks in self._tracks.items():
            own = self._identified(part, self._of(part, standing))
            for track, candidate in zip(tracks, own, strict=True):
                track.move_to(candidate)
            for sighting in self._sightings(part, own, [track.reported for track in tracks]):
                track = tracks[sighting.identity]
                track.reported = sighting.camera_from_part or track.reported
                sightings.append(sighting)
        return sightings

    def _search(self, picture: Picture, known: list[Candidate]) -> list[Candidate]:
        """All looks for a part just lost; otherwise one at most, so that an absent part costs little."""
        sure = [candidate.part for candidate in known if not candidate.doubt]
        missing = [part for part in self._locators if sure.count(part) < self._copies]
        thorough, self._just_lost = [part for part in missing if part in self._just_lost], set()
        found: list[Candidate] = []
        self._rest -= 1
        if missing and not thorough and (self._rest < 0 or not sure):
            part = next(part for part in self._turns if part in missing)
            found = self._locators[part].look(picture, next(self._chores[part]), self._copies, known)
            self._rest = self._locators[part].resting_frames
        for part in thorough:
            found += self._locators[part].find(picture, self._copies, known + found)
        return found

    def _challenged(self, picture: Picture, found: list[Candidate]) -> list[Candidate]:
        """Without what another of the parts explains better, whether or not that one is being looked for."""
        kept = []
        for candidate in found:
            others = (locator for part, locator in self._locators.items() if part != candidate.part)
            rivals = (
                [] if candidate.doubt else [rival for each in others for rival in each.challenge(picture, candidate)]
            )
            kept += [each for each in winners([candidate, *rivals]) if each.part == candidate.part]
        return kept

    def _of(self, part: str, standing: list[Candidate]) -> list[Candidate]:
        return [candidate for candidate in standing if candidate.part == part][: self._copies]

    def _identified(self, part: str, candidates: list[Candidate]) -> list[Candidate | None]:
        """For each of the part's tracks, the candidate that is nearest to where it was."""
        frame, tracks = self._locators[part].model.frame, self._tracks[part]
        centre = frame.board_from_part.apply(frame.box.centre)
        places = [candidate.fit.camera_from_board.apply(centre) for candidate in candidates]
        gaps = np.array(
            [
                [FAR + n if t.place is None else np.linalg.norm(t.place - p) for p in places]
                for n, t in enumerate(tracks)
            ]
        )
        own: list[Candidate | None] = [None] * len(tracks)
        for identity, number in zip(*linear_sum_assignment(gaps), strict=True):
            own[identity], tracks[identity].place = candidates[number], places[number]
        return own

    def _sightings(
        self, part: str, candidates: Iterable[Candidate | None], earlier: Sequence[Pose | None]
    ) -> list[Sighting]:
        model = self._locators[part].model
        seen = [
            Sighting(
                part,
                State.UNCERTAIN if candidate.doubt else State.FOUND,
                _steadied(model, candidate.fit.camera_from_board, earlier[identity]),
                identity,
                candidate.doubt,
                *bounds_of(candidate.fit),
                candidate.fit.coverage,
                candidate.start @ model.frame.board_from_part,
                candidate.pixels,
            )
            for identity, candidate in enumerate(candidates)
            if candidate
        ]
        return seen or [Sighting(part, State.LOST, doubt="It is not in the picture, or too little of it shows.")]


def locator_for(part: str, model: PartModel, matcher: Matcher | None = None) -> Locator:
    return EdgeLocator(part, model) if model.plain else PatchLocator(part, model, matcher)


def _steadied(model: PartModel, camera_from_board: Pose, earlier: Pose | None) -> Pose:
    """`camera_from_part`. Of the poses that a symmetry makes equal, the nearest to an `earlier` one, or to upright."""
    board_from_part = model.frame.board_from_part
    if model.symmetry:
        camera_from_board = model.symmetry.nearest(camera_from_board, (earlier or UPRIGHT) @ board_from_part.inverse())
    return camera_from_board @ board_from_part


def _every_other_the_likeliest(looks: list[float]) -> list[float]:
    return [look for other in looks[1:] for look in (looks[0], other)]


def _warm_up(locator: Locator) -> None:
    """Take every way to a pose once, on a taught shot."""
    shot = locator.model.shots[0]
    picture = Picture(shot.image, shot.camera)
    locator.find(picture, 1)
    locator.from_rough(picture, shot.camera_from_board)
    Shot.cut(shot.image, shot.camera, shot.camera_from_board, locator.model.frame.box.corners, 0)
    nudge(np.eye(4), (0.0, 0.0, 0.0), np.zeros(6))
