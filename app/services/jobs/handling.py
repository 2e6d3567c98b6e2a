"""Making a job's steps that locate, pick, measure and place ready to run."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from core.calibration import Mount
from core.devices import Abilities
from core.errors import BadInput
from core.imaging import Frame
from core.jobs.steps import HandlingStep, Insert, Locate, MeasureInHand, Pick, Place, Step, activity_for
from core.motion import Activity, CalibratedCell, Workpiece
from core.motion.handling import PartFinder, PartQuery, WorldModel
from core.pose import PoseEstimate
from database import Workspace

TEACH_IT = "Click one in the Build tab, under Origin and grasps."


@dataclass(frozen=True, eq=False)
class Handler:
    """Raises `BadInput` if the steps cannot work as they stand."""

    steps: Sequence[Step]
    calibrated: CalibratedCell
    abilities: Abilities
    pieces: Mapping[int, Workpiece]
    find: PartFinder
    versions: dict[str, str] = field(default_factory=dict)  # of the parts' models, by their names

    def __post_init__(self) -> None:
        _check(self.steps, self.pieces, self.calibrated)

    def activities(self) -> Callable[[HandlingStep], Activity]:
        """For one cycle: the activities that it makes share what that cycle learns."""
        known = WorldModel(self.calibrated, self.abilities, self.pieces, self.find)
        return lambda step: activity_for(step, known, self._target_of(step))

    def _target_of(self, step: HandlingStep) -> int | None:
        """The part that the next Place puts something on, if it has been located by then."""
        at = next(number for number, each in enumerate(self.steps) if each is step)
        onto = next((each.onto for each in self.steps[at:] if isinstance(each, Place)), None)
        return onto if any(isinstance(each, Locate) and each.part == onto for each in self.steps[:at]) else None


def handler_for(
    workspace: Workspace, steps: Sequence[Step], calibrated: CalibratedCell, abilities: Abilities
) -> Handler:
    """Slow: it loads the parts' models and compiles what finds them."""
    numbers = {number for step in steps if isinstance(step, HandlingStep) for number in step.parts}
    parts = {number: workspace.parts.get(number) for number in numbers}
    models = {number: workspace.parts.model(number) for number in numbers}
    pieces = {number: Workpiece.of(parts[number].name, model) for number, model in models.items()}
    _check(steps, pieces, calibrated)  # before the wait
    from core.pose import Tracker

    tracker = Tracker({parts[number].name: model for number, model in models.items()}, calibrated.camera)

    def find(frame: Frame, search: PartQuery) -> PoseEstimate:
        return tracker.find(parts[search.part].name, frame.image, frame.depth, search.start, search.prior)

    versions = {part.name: f"build {part.build}, edit {part.frame_edits}" for part in parts.values()}
    return Handler(steps, calibrated, abilities, pieces, find, versions)


def _check(steps: Sequence[Step], pieces: Mapping[int, Workpiece], calibrated: CalibratedCell) -> None:
    located: set[int] = set()
    held = None
    for number, step in enumerate(steps, 1):
        if isinstance(step, HandlingStep) and (objection := _objection(step, pieces, located, held, calibrated)):
            raise BadInput(f"Step {number}: {objection}")
        match step:
            case Locate():
                located.add(step.part)
            case Pick():
                located, held = located - {step.part}, step.part
            case Place():
                located, held = located | {step.part}, None
            case Insert():
                held = None


def _objection(
    step: HandlingStep, pieces: Mapping[int, Workpiece], located: set[int], held: int | None, calibrated: CalibratedCell
) -> str:
    piece = pieces[step.part]
    match step:
        case Pick() if held is not None:
            return f"the tool still holds '{pieces[held].name}'. Add a step that places or inserts it first."
        case Pick() if step.part not in located:
            return f"'{piece.name}' has not been located. Add a Locate step for it first."
        case Pick() if not piece.frame.grasps or (step.grasp and step.grasp not in piece.frame.grasps):
            return f"'{piece.name}' has no grasp{_named(step.grasp)}. {TEACH_IT}"
        case MeasureInHand() | Place() if held != step.part:
            return f"'{piece.name}' is not on the tool. Add a Pick step for it first."
        case MeasureInHand() if calibrated.mount is not Mount.FIXED:
            return "measuring in hand needs a fixed camera, and this cell's is on the wrist. Remove the step."
        case Place() if step.onto not in located:
            return f"'{pieces[step.onto].name}' has not been located. Add a Locate step for it first."
        case Place() if not (seats := pieces[step.onto].frame.seats) or (step.seat and step.seat not in seats):
            return f"'{pieces[step.onto].name}' has no seat{_named(step.seat)}. {TEACH_IT}"
    return ""


def _named(name: str) -> str:
    return f" named '{name}'" if name else ""
