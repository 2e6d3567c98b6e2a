"""The one interface of a job's steps. Metres, radians, seconds and newtons; stored as JSON."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import StrEnum
from functools import cache
from secrets import token_hex
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SerializeAsAny, TypeAdapter

from core.jobs.on_failure import OnFailure

if TYPE_CHECKING:
    from core.errors import Cause
    from core.geometry import Pose
    from core.jobs.cycle import JobCycle
    from core.jobs.program import Plan
    from core.jobs.steps import Insert
    from core.motion import Ticks
    from core.motion.insertion import Point

MAX_LINE = 63  # the highest number of a digital input or output
DELETED = 0  # no row of the catalog has this id

Direction = Literal["input", "output"]


class Referent(StrEnum):
    PART = "part"
    CONNECTOR = "connector"
    MODEL = "landmark model"
    NETWORK = "shipped network"


class Reference(NamedTuple):
    referent: Referent
    key: Any  # its id in the catalog, which outlasts a new name; of a shipped network, its name


def _new_id() -> str:
    return token_hex(4)


def part_field(title: str = "Part", description: str = "One of the taught parts") -> Any:  # noqa: ANN401
    """For the id of a part. `references` and `renumbered` then cover it, and its form lists the parts."""
    return Field(title=title, description=description, json_schema_extra={"refers_to": Referent.PART})


def line_field(direction: Direction, default: int | None, title: str, description: str) -> Any:  # noqa: ANN401
    """For the number of a digital line. Its form then lists the cell's, by their names."""
    extra: dict[str, Any] = {"line": direction}
    return Field(default=default, ge=0, le=MAX_LINE, title=title, description=description, json_schema_extra=extra)


def line_fields(model: type[BaseModel]) -> dict[str, Direction]:
    extras: dict[str, Any] = {name: field.json_schema_extra or {} for name, field in model.model_fields.items()}
    return {name: extra["line"] for name, extra in extras.items() if "line" in extra}


class Step(BaseModel):
    """A subclass is one kind of step. Each field with a title is a row of its form; one of `Steps` nests others."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    title: ClassVar[str]
    summary: ClassVar[str]  # what it does, for its menu and its form
    demonstrated: ClassVar[bool] = False  # it is taught by moving the arm
    needs_empty_gripper: ClassVar[bool] = False
    recoverable: ClassVar[
        tuple[Cause, ...]
    ] = ()  # failures that leave the arm free to go on; `on_failure` is for these
    repeatable: ClassVar[bool] = False
    skippable: ClassVar[bool] = False  # its `check` must then allow for either outcome
    assembles: ClassVar[bool] = False  # a cycle that skips it is bad

    kind: str  # a subclass gives it a default, under which it is stored
    id: str = Field(default_factory=_new_id, max_length=40)  # outlasts edits, and moves within the job
    on_failure: OnFailure | None = None

    @abstractmethod
    def describe(self, name_of: Callable[[int], str]) -> str:
        """One line for the job's list. `name_of` gives a part's name."""

    @abstractmethod
    def check(self, plan: Plan) -> None:
        """Raise `BadInput` if it cannot work at this point of the job. Otherwise, note in `plan` what it changes."""

    @abstractmethod
    def run(self, cycle: JobCycle) -> Ticks[object]:
        """Yield a command for each tick, and return the result. Raise `Failed` to end the cycle."""

    def run_again(self, cycle: JobCycle) -> Ticks[object]:
        """After a recoverable failure."""
        return self.run(cycle)

    @property
    def policy(self) -> OnFailure:
        return self.on_failure or OnFailure()

    def references(self) -> list[Reference]:
        """What it needs from the workspace, leaving out nested steps."""
        return [Reference(Referent.PART, getattr(self, name)) for name in self.part_fields()]

    def renumbered(self, ids: Mapping[Referent, Mapping[int, int]]) -> Self:
        """For another workspace. What had been deleted there must not come to mean something that is here."""
        parts = {name: ids[Referent.PART].get(getattr(self, name), DELETED) for name in self.part_fields()}
        return self.model_copy(update=parts)

    @classmethod
    def part_fields(cls) -> list[str]:
        return [name for name, field in cls.model_fields.items() if field.json_schema_extra == _REFERS_TO_PART]

    # The rest concerns only steps that are demonstrated.

    @property
    def taught(self) -> bool:
        """Whether it has its pose."""
        return True

    @property
    def missing(self) -> str:
        """What has yet to be taught or trained, in a sentence."""
        return ""

    @property
    def insertion(self) -> Insert | None:
        """The insertion that it makes, for all that concerns a socket: demonstrating, training and recovering."""
        return None

    def taught_at(self, base_from_tool: Pose, tcp: Point) -> Self:
        return self

    def untaught(self) -> Self:
        """Without the poses that hold in one cell alone."""
        return self

    def for_tcp(self, tcp: Point) -> Self:
        """For running with another TCP, so that the flange goes where it was taught."""
        return self

    def __eq__(self, other: object) -> bool:
        """By what is stored, since poses have no equality of their own."""
        return isinstance(other, Step) and self.model_dump() == other.model_dump()

    def __hash__(self) -> int:
        return hash(self.id)


_REFERS_TO_PART = part_field().json_schema_extra


@cache
def step_kinds() -> dict[str, type[Step]]:
    from core.jobs import steps

    kinds = (kind for kind in vars(steps).values() if isinstance(kind, type) and issubclass(kind, Step))
    return {kind.model_fields["kind"].default: kind for kind in kinds}


def _of_its_kind(stored: object) -> object:
    if not isinstance(stored, Mapping):
        return stored
    if not (kind := step_kinds().get(str(stored.get("kind")))):
        raise ValueError(f"there is no step of the kind '{stored.get('kind')}'")
    return kind.model_validate(stored)


Steps = tuple[Annotated[SerializeAsAny[Step], BeforeValidator(_of_its_kind)], ...]
STEPS_ADAPTER: TypeAdapter[tuple[Step, ...]] = TypeAdapter(Steps)


def walk(steps: Iterable[Step]) -> Iterator[Step]:
    """Each step, followed by those nested in it."""
    for step in steps:
        yield step
        for nested in _nested(step).values():
            yield from walk(nested)


def mapped(steps: Iterable[Step], change: Callable[[Step], Step]) -> tuple[Step, ...]:
    """With each step changed, the nested ones too."""
    changed = []
    for step in map(change, steps):
        nested = {name: mapped(inner, change) for name, inner in _nested(step).items()}
        changed.append(step.model_copy(update=nested) if nested else step)
    return tuple(changed)


def with_unique_ids(steps: Iterable[Step]) -> tuple[Step, ...]:
    """A copy of an earlier step is given an id of its own."""
    taken: set[str] = set()

    def unique(step: Step) -> Step:
        step = step.model_copy(update={"id": _new_id()}) if step.id in taken else step
        taken.add(step.id)
        return step

    return mapped(steps, unique)


def references_of(steps: Iterable[Step], referent: Referent) -> set[Any]:
    return {key for step in walk(steps) for kind, key in step.references() if kind is referent}


def parts_of(steps: Iterable[Step]) -> set[int]:
    return references_of(steps, Referent.PART)


def inserts_of(steps: Iterable[Step]) -> list[Insert]:
    return [step.insertion for step in walk(steps) if step.insertion]


def _nested(step: Step) -> dict[str, tuple[Step, ...]]:
    return {name: value for name, value in step if isinstance(value, tuple) and value and isinstance(value[0], Step)}
