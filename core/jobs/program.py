"""A job's steps with all that they need in one cell, and the check of them before anything moves."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from core.devices import Abilities, DeviceCause
from core.errors import BadInput
from core.jobs.causes import JobCause
from core.jobs.handshake import Handshake
from core.jobs.step import Reference, Step, walk

if TYPE_CHECKING:
    from core.landmarks import LandmarkFinder
    from core.motion import CalibratedCell
    from core.motion.handling import PartFinder, Workpiece


@dataclass(frozen=True, eq=False)
class Program:
    steps: Sequence[Step]  # for the cell's present TCP
    calibrated: CalibratedCell
    abilities: Abilities
    workpieces: Mapping[int, Workpiece] = field(default_factory=dict)  # by the parts' ids
    find_part: PartFinder | None = None
    landmark_finders: Mapping[Reference, LandmarkFinder | None] = field(default_factory=dict)  # None inserts blind
    handshake: Handshake = field(default_factory=Handshake)

    def check(self) -> None:
        """Raises `BadInput` for the first step or wire that cannot work. It needs no finder."""
        Plan(self).check(self.steps)
        wiring = Plan(replace(self, handshake=Handshake()))
        wiring.require_line(self.handshake.start_input, output=False)
        for line in self.handshake.outputs.values():
            wiring.require_line(line, output=True)

    def name_of(self, part: int) -> str:
        return self.workpieces[part].name


class _Numbered(BadInput):
    """It names its step, so the steps round that one add nothing."""


@dataclass(eq=False)
class Plan:
    """What is so at one point of a job, if every step before it has succeeded."""

    program: Program
    located: set[int] = field(default_factory=set)
    held: int | None = None  # a taught part
    # Neither at the start, when the operator loads or empties the tool as the job needs.
    may_hold: bool = False
    may_be_empty: bool = False

    def check(self, steps: Iterable[Step]) -> None:
        for step in steps:
            try:
                if step.missing:
                    raise BadInput(step.missing, JobCause.STEP_UNTAUGHT)
                if (step.policy.retries and not step.repeatable) or (step.policy.skip and not step.skippable):
                    message = "It cannot be retried or skipped as it says. Change what follows its failure."
                    raise BadInput(message, JobCause.STEP_IMPOSSIBLE)
                step.check(self)
            except _Numbered:
                raise
            except BadInput as error:
                number = [each.id for each in walk(self.program.steps)].index(step.id) + 1
                raise _Numbered(f"Step {number}: {error}", error.cause) from None

    def take(self, part: int | None = None) -> None:
        """The tool, which must be empty, takes a taught part or something else."""
        if self.may_hold:
            what = "something" if self.held is None else f"'{self.program.name_of(self.held)}'"
            raise BadInput(f"The tool still holds {what}. Let go of it first.", JobCause.STEP_IMPOSSIBLE)
        self.held, self.may_hold, self.may_be_empty = part, True, False

    def let_go(self) -> None:
        self.held, self.may_hold, self.may_be_empty = None, False, True

    def require_loaded(self) -> None:
        if self.may_be_empty:
            message = "The tool is empty by then. Add a step before it that takes the next part."
            raise BadInput(message, JobCause.STEP_IMPOSSIBLE)
        self.may_hold = True

    def require_located(self, part: int) -> None:
        if part not in self.located:
            message = f"'{self.program.name_of(part)}' has not been located. Locate it first, and do not skip that."
            raise BadInput(message, JobCause.STEP_IMPOSSIBLE)

    def require_held(self, part: int) -> None:
        if part != self.held:
            message = f"'{self.program.name_of(part)}' is not on the tool. Add a Pick step for it first."
            raise BadInput(message, JobCause.STEP_IMPOSSIBLE)

    def require_site(self, part: int, kind: str, taught: Mapping[str, object], name: str) -> None:
        """A grasp or a seat: the one of that name, or with none, any."""
        if not taught or (name and name not in taught):
            wanted = f"{kind} named '{name}'" if name else kind
            raise BadInput(f"'{self.program.name_of(part)}' has no {wanted}. Teach it one.", JobCause.PART_UNUSABLE)

    def require_line(self, number: int | None, *, output: bool) -> None:
        if number is not None and (reason := self.program.abilities.why_no_signal(number, output=output)):
            raise BadInput(reason, DeviceCause.NO_SUCH_SIGNAL)
        for role, line in self.program.handshake.outputs.items():
            if output and line == number:
                message = f"Output {number} is wired as the job's {role} signal. Choose another, or change the wiring."
                raise BadInput(message, DeviceCause.NO_SUCH_SIGNAL)
