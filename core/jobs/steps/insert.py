"""The step that finds a socket by its landmarks, and seats the held plug in it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from core.geometry import Pose
from core.geometry.codec import JsonPose
from core.jobs.step import Reference, Referent, Step
from core.motion import MotionCause, Ticks
from core.motion.insertion import Insertion, InsertionParameters, Point, SocketDetector

if TYPE_CHECKING:
    from core.jobs.cycle import JobCycle
    from core.jobs.program import Plan, Program

UNTRAINED = {"model": None, "landmarks": (), "plug": (), "mouth": (), "neighbours": ()}
DEMONSTRATED = "entry", "depth", "play", "play_x", "tilt", "curve", "latches", "exposed"


@dataclass(frozen=True)
class InsertResult:
    attempts: int
    seconds: float | None  # until it was seated; this and the next four are None if it never was
    depth: float | None = None
    mating_force: float | None = None
    base_from_socket: JsonPose | None = None  # the seated TCP, raised to the socket's face
    camera_delay: float | None = None  # beyond what its stamps allow for
    curve: tuple[tuple[float, ...], ...] = ()  # depth and force, of the last attempt that entered the socket
    envelope: tuple[tuple[float, ...], ...] = ()  # that it was held against: depth, and the least and the most force


class Album(BaseModel):
    """Where a demonstration's photos are kept, and the hand-eye calibration that they were posed by."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    connector: int
    scene: int
    tool_from_camera: JsonPose


class Insert(Step, InsertionParameters):
    title = "Insert"
    summary = "Seat the held plug in its socket."
    demonstrated = True
    recoverable = (  # after which it has backed away. It is not repeated, since it has attempts of its own.
        MotionCause.SOCKET_NOT_FOUND,
        MotionCause.SOCKET_OCCUPIED,
        MotionCause.SOCKET_MISPLACED,
        MotionCause.SOCKET_AMBIGUOUS,
        MotionCause.WRONG_PLUG,
        MotionCause.SEARCH_FAILED,
        MotionCause.JAMMED,
        MotionCause.NOT_SEATED,
    )
    skippable = assembles = True

    kind: str = "insert"
    model: int | None = None  # of the workspace's landmark models
    # The simulated pair that it was taught with, if any. That pair's shipped network serves while it has no model.
    connector: str = Field(default="", pattern=r"^[a-z0-9-]{0,40}$")
    album: Album | None = None
    tcp: Point = (0, 0, 0)  # that it was taught with, in the flange's frame

    def describe(self, name_of: Callable[[int], str]) -> str:
        if not self.entry:
            return "Insert: not taught yet"
        if self.outdated:
            return "Insert: to be taught again"
        return f"Insert {1000 * self.depth:.1f} mm deep" if self.landmarks else "Insert: not trained yet"

    def check(self, plan: Plan) -> None:
        plan.program.calibrated.tool_from_camera  # noqa: B018 (a fixed camera has none, and says so)
        plan.require_loaded()
        if self.release:
            plan.let_go()
            plan.may_hold = self.policy.skip  # a plug that did not go in is still held

    def run(self, cycle: JobCycle) -> Ticks[InsertResult]:
        insertion = Insertion(self, cycle.program.calibrated, self.detector(cycle.program))
        cycle.doing = "Moving to the socket"
        yield from cycle.clear_way_to(self.base_from_start)
        began = cycle.seen.arm.time
        try:
            yield from cycle.perform(insertion)
        finally:  # a failed one has a result too
            mating = insertion.mating
            curve = _rounded(mating.points if mating else [])
            envelope = _rounded(mating.envelope.rows if curve and mating and mating.envelope else [])
            if insertion.seated_at is None or mating is None:
                result = InsertResult(insertion.attempt, None, curve=curve, envelope=envelope)
            else:
                result = InsertResult(
                    insertion.attempt,
                    insertion.seated_at - began,
                    mating.depth,
                    mating.mating_force,
                    mating.base_from_socket,
                    insertion.camera_delay,
                    curve,
                    envelope,
                )
            cycle.results[self.id] = result
        return result

    def detector(self, program: Program) -> SocketDetector | None:
        finder = program.landmark_finders[self.landmark_model]
        return SocketDetector(finder, self, program.calibrated) if finder else None

    @property
    def landmark_model(self) -> Reference:
        return Reference(Referent.MODEL, self.model) if self.model else Reference(Referent.NETWORK, self.connector)

    def references(self) -> list[Reference]:
        model = [self.landmark_model] if self.model or self.landmarks else []
        return model + ([Reference(Referent.CONNECTOR, self.album.connector)] if self.album else [])

    def renumbered(self, ids: Mapping[Referent, Mapping[int, int]]) -> Self:
        changes: dict[str, object] = {}
        if self.model:
            changes |= {"model": model} if (model := ids[Referent.MODEL].get(self.model)) else UNTRAINED
        if self.album:
            connector = ids[Referent.CONNECTOR].get(self.album.connector)
            changes["album"] = connector and self.album.model_copy(update={"connector": connector})
        return self.model_copy(update=changes)

    @property
    def taught(self) -> bool:
        return self.entry is not None

    @property
    def outdated(self) -> bool:
        """Whether a release that learnt no force curve stored it."""
        return self.taught and not self.curve

    @property
    def missing(self) -> str:
        if not self.entry:
            return "This insertion has not been demonstrated. Guide the plug into its socket, and let the arm learn."
        if self.outdated:
            return "This insertion was taught by an earlier release, which learnt no force curve. Demonstrate it again."
        return (
            "" if self.landmarks else "This insertion has no landmark model. Label the socket's landmarks, and train."
        )

    @property
    def insertion(self) -> Self:
        return self

    def learnt_from(self, demonstrated: InsertionParameters, album: Album, tcp: Point) -> Self:
        """It keeps its limits, and has no model yet."""
        learnt = {name: getattr(demonstrated, name) for name in DEMONSTRATED}
        return self.model_copy(update=learnt | UNTRAINED | {"album": album, "tcp": tcp})

    def untaught(self) -> Self:
        """It keeps its limits, and its connector, whose model may serve again."""
        return self.model_copy(update={"entry": None, **UNTRAINED})

    def for_tcp(self, tcp: Point) -> Self:
        if not self.entry or tcp == self.tcp:
            return self
        offset = np.subtract(tcp, self.tcp)
        moved = {
            "entry": self.entry @ Pose.from_translation(offset),
            "landmarks": (np.reshape(self.landmarks, (-1, 3)) - offset).tolist(),
        }
        for name in ("plug", "mouth", "exposed"):
            moved[name] = (np.reshape(getattr(self, name), (-1, 4)) - np.append(offset, 0)).tolist()
        return self.model_validate(dict(self) | moved | {"tcp": tcp, "album": None})


def _rounded(rows: Iterable[Sequence[float]]) -> tuple[tuple[float, ...], ...]:
    """A depth and its forces, with no more digits than every cycle should store."""
    return tuple((round(depth, 5), *(round(force, 1) for force in forces)) for depth, *forces in rows)
