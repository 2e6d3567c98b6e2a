"""Locating, picking, measuring in hand and placing: one activity for each step."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.geometry import Pose
from core.jobs.steps.handling import HandlingStep, Locate, MeasureInHand, Pick, Place
from core.motion import (
    CLOSE,
    MARGIN,
    Analyser,
    Body,
    Command,
    Failed,
    Observation,
    Script,
    Ticks,
    backed_off,
    is_free,
    line,
    routes,
)
from core.motion.handling import (
    SLACK,
    VIEWS,
    GlobalSearch,
    LocalSearch,
    PartSeen,
    PoseMeasurement,
    WorldModel,
    grasp_poses,
    presentations,
    seated_poses,
)
from core.pose import PoseState

LOOKS = 6  # before a part counts as not there
SECOND_LOOKS = 4  # now and then a fit settles on neighbouring edges, and is then looser and millimetres out
SQUEEZE = 0.004  # of a suction pad, so that it seals on a part that is lower than it seemed
GRIP_TIME = 1.2
FALL_TIME = 0.3
DROPS = np.arange(0.003, 0.026, 0.001)  # how far above its seat a part may be let go


@dataclass(frozen=True, eq=False)
class Approach:
    route: list[Pose]  # to where the straight part begins
    goal: Pose

    @property
    def above(self) -> Pose:
        return self.route[-1]


class _Handling(Script):
    def __init__(self, known: WorldModel, step: HandlingStep) -> None:
        super().__init__(known.calibrated)
        self._known, self._part, self._piece = known, step.part, known.pieces[step.part]
        self._carrying = isinstance(step, MeasureInHand | Place)
        self._doubt = ""

    def step(self, seen: Observation) -> Command | None:
        if self._carrying and not seen.holding:
            raise Failed(f"The tool has dropped '{self._piece.name}'. Take it away, and check the tool's grip.")
        return super().step(seen)

    def find(self, expected: Pose | None = None, looks: int = LOOKS) -> Ticks[PoseMeasurement | None]:
        """A sure look at the part, which is `expected` at some `base_from_part`. Without one, `_doubt` says why."""
        known = self._known
        for _ in range(looks):
            frame_result = yield from self.look(self._analysis(expected))
            seen: PartSeen = frame_result.result
            estimate, tool, self._doubt = seen.estimate, frame_result.base_from_tool, seen.estimate.explanation
            if seen.blank:
                raise Failed("The camera sees nothing. Uncover its lens, and check the light.")
            if estimate.state == PoseState.FOUND and estimate.camera_from_part and tool:
                camera = known.calibrated.base_from_camera(tool)
                return PoseMeasurement(
                    camera @ estimate.camera_from_part,
                    camera,
                    tool,
                    estimate.translation_bound,
                    estimate.rotation_bound,
                )
        return None

    def _analysis(self, expected: Pose | None) -> Analyser:
        known = self._known
        base_from_camera = known.calibrated.base_from_camera(self.here) @ known.estimate.camera_error
        look = known.find, self._part, self._piece, known.calibrated.camera
        if not expected:
            return GlobalSearch(
                *look, base_from_camera, known.calibrated.table, [n for n in known.pieces if n != self._part]
            )
        holder = (base_from_camera.inverse() @ self.here).apply(known.holder) if self._carrying else None
        return LocalSearch(*look, base_from_camera.inverse() @ expected, holder)

    def routes_to(self, goals: Iterable[Pose], margin: float = MARGIN) -> Iterator[list[Pose] | None]:
        around, bodies = self._known.around(), self._known.bodies
        for goal in goals:
            if is_free(around, bodies, goal, goal, margin):
                yield from routes(around, bodies, self.here, goal)

    def approaches(self, above: Pose | None, goal: Pose) -> Iterator[Approach | None]:
        yield None
        for route in self.routes_to([above] if above else []):
            yield Approach(route, goal) if route else None

    def grip(self, closed: bool) -> Ticks[bool]:
        """Whether the tool has done so."""
        until = self.seen.arm.time + GRIP_TIME
        yield self.rest(closed)
        while self.seen.holding != closed and self.seen.arm.time < until:
            yield self.rest(closed)
        return self.seen.holding == closed


class Locating(_Handling):
    def run(self) -> Ticks[None]:
        self.doing = f"Looking for '{self._piece.name}'"
        if not (look := (yield from self.find())):
            raise Failed(f"'{self._piece.name}' was not found. {self._doubt} Put it in the camera's view.")
        for _ in range(SECOND_LOOKS):
            again = yield from self.find(self._known.estimate.corrected(look), looks=1)
            look = again if again and again.translation_bound < look.translation_bound else look
        self._known.located(self._part, look)


class Picking(_Handling):
    def __init__(self, known: WorldModel, step: Pick) -> None:
        super().__init__(known, step)
        self._names = [step.grasp] if step.grasp else list(self._piece.frame.grasps)
        self._suction = known.abilities.holds_by == "suction"

    def run(self) -> Ticks[None]:
        known, name = self._known, self._piece.name
        self.doing = f"Picking '{name}'"
        if self.seen.holding:
            raise Failed(f"The tool already holds something. Take it out before '{name}' is picked.")
        known.let_go()  # of whatever another kind of step has put down
        base_from_part = known.where(self._part)
        if not (approach := (yield from self.first(self._approaches(base_from_part)))):
            raise Failed(
                f"No grasp of '{name}' is within reach and free. Move it into the open, or teach another grasp."
            )
        yield from self.grip(False)
        yield from self.move(approach.route)
        yield from self.creep(approach.goal @ Pose.from_translation((0, 0, SQUEEZE * self._suction)))
        closed_at = approach.goal if self._suction else self.here
        if not (yield from self.grip(True)):
            yield from self.grip(False)
            yield from self.creep(approach.above)
            raise Failed(f"The tool did not take hold of '{name}'. Check the tool, the grasp and the calibration.")
        known.picked(self._part, closed_at.inverse() @ base_from_part)
        self._carrying = True
        yield from self.creep(approach.above)

    def _approaches(self, base_from_part: Pose) -> Iterator[Approach | None]:
        known = self._known
        everything, others = known.around(), known.around(but=self._part)
        for grasp in grasp_poses(self._piece, base_from_part, self._names, self.here, self._suction):
            back = -grasp.rotation[:, 2]
            loaded = [*known.tool, Body(self._piece.frame.box, grasp.inverse() @ base_from_part)]
            lifted, above = backed_off(others, loaded, grasp, back), backed_off(everything, known.tool, grasp, back)
            above = lifted and above and max(lifted, above, key=lambda pose: float(pose.translation @ back))
            short_of_it = Pose.from_translation(MARGIN * back) @ grasp  # a carved surface may roof over the part's own
            free = (
                above
                and is_free(others, known.tool, above, grasp, CLOSE)
                and everything.clear(line(above, short_of_it), known.tool, 0)
                and others.clear(line(short_of_it, above), loaded[-1:], 0, table=False)
            )
            yield from self.approaches(above if free else None, grasp)


class Measuring(_Handling):
    def __init__(self, known: WorldModel, step: MeasureInHand, target: int | None) -> None:
        """`target` is the located part that the held one will go on, if any."""
        super().__init__(known, step)
        self._views, self._target = step.views, target

    def run(self) -> Ticks[None]:
        known, name, calibrated = self._known, self._piece.name, self._known.calibrated
        self.doing = f"Measuring '{name}' on the tool"
        target = (self.here if self._target is None else known.where(self._target)).translation
        for view in range(min(2 * self._views, len(VIEWS))):
            poses = presentations(view, calibrated, target, self._piece.frame.box.diagonal)
            if not (route := (yield from self.first(self.routes_to(poses)))):
                self._doubt = "There is no room to hold it up to the camera."
                continue
            yield from self.move(route)
            if look := (yield from self.find(self.here @ known.tool_from_part, looks=1)):
                known.measured(look)
                self._doubt = self._doubt or "Its views disagree. Check that it cannot slip, and check the calibration."
                if known.estimate.agreeing == self._views:
                    return
        if known.estimate.agreeing < max(self._views - 1, 2):
            raise Failed(f"'{name}' could not be measured on the tool. {self._doubt}")


class Placing(_Handling):
    def __init__(self, known: WorldModel, step: Place) -> None:
        super().__init__(known, step)
        self._step, self._onto = step, known.pieces[step.onto]

    def run(self) -> Ticks[None]:
        known, step, name, onto = self._known, self._step, self._piece.name, self._onto.name
        self.doing = f"Placing '{name}' on '{onto}'"
        seat = self._onto.frame.seats[step.seat or next(iter(self._onto.frame.seats))]
        seats = [known.where(step.onto) @ turn @ seat for turn in self._onto.turns]
        seats = [each for each in seats if each.rotation[2, 2] > 0]  # a part that is let go stays only on top
        if not (plan := (yield from self.first(self._approaches(seats)))):
            raise Failed(f"There is no free way to put '{name}' on '{onto}'. Move it into the open, nearer to the arm.")
        approach, base_from_part = plan
        yield from self.move(approach.route)
        yield from self.creep(approach.goal)
        self._carrying = False
        if not (yield from self.grip(False)):
            raise Failed(f"The tool did not let go of '{name}'. Check the tool.")
        known.let_go()
        yield from self.wait(FALL_TIME)
        yield from self.creep(approach.above)

        self.doing = f"Checking that '{name}' is in place"
        if not (route := (yield from self.first(self.routes_to([known.seen_from(step.onto)], CLOSE)))):
            raise Failed(f"There is no free way back to look at '{name}'. Clear the cell.")
        yield from self.move(route)
        if not (look := (yield from self.find(base_from_part))):
            raise Failed(f"'{name}' was let go, but is not seen on '{onto}'. {self._doubt} Check it by eye.")
        if (miss := self._miss(look, base_from_part)) > step.tolerance:
            raise Failed(f"'{name}' rests {1000 * miss:.0f} mm from its place on '{onto}'. Take it away.")
        known.located(self._part, look)

    def _approaches(self, seats: Sequence[Pose]) -> Iterator[tuple[Approach, Pose] | None]:
        """Each with the `base_from_part` at which the part should come to rest."""
        known = self._known
        everything, others = known.around(), known.around(but=self._step.onto)
        for seated in seated_poses(self._piece, known.tool_from_part, seats, self.here) if seats else ():
            base_from_part = seated @ known.tool_from_part
            up = max((seat.rotation[:, 2] for seat in seats), key=lambda way: way @ -seated.rotation[:, 2])
            goal = self._lowest(seated, up)
            above = goal and backed_off(everything, known.bodies, goal, up)
            if goal and above and everything.reaches(poses := line(above, goal)):
                free = others.clear(poses, known.bodies, CLOSE, table=False)
                for approach in self.approaches(above if free else None, goal):
                    yield (approach, base_from_part) if approach else None
            yield None

    def _miss(self, look: PoseMeasurement, base_from_part: Pose) -> float:
        """How far it was seen from there, less what one picture cannot tell of its distance."""
        middle = self._piece.frame.box.centre
        seen = self._piece.nearest(self._known.estimate.corrected(look), base_from_part).apply(middle)
        gap, frame_result = seen - base_from_part.apply(middle), seen - look.base_from_camera.translation
        frame_result /= np.linalg.norm(frame_result)
        return float(np.linalg.norm(gap - frame_result * np.clip(gap @ frame_result, -SLACK, SLACK)))

    def _lowest(self, seated: Pose, up: Array) -> Pose | None:
        """Short of the seat, whose height is known to a millimetre or two, and with room for the tool."""
        around, raised = self._known.around(), (Pose.from_translation(drop * up) @ seated for drop in DROPS)
        return next((pose for pose in raised if around.clear([pose], self._known.tool, 2 * CLOSE)), None)


def activity_for(step: HandlingStep, known: WorldModel, target: int | None) -> Script:
    match step:
        case Locate():
            return Locating(known, step)
        case Pick():
            return Picking(known, step)
        case MeasureInHand():
            return Measuring(known, step, target)
        case Place():
            return Placing(known, step)
