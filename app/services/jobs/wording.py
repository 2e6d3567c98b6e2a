"""A job's steps in a technician's words."""

from __future__ import annotations

from collections.abc import Mapping

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from core.jobs.steps import Locate, MeasureInHand, Move, Pick, Place, Signal, Step, Wait, on_or_off
from core.motion.insertion import Insert
from database import Job

KINDS: dict[type[Step], tuple[str, str]] = {
    Locate: ("Locate", "Find a part with the camera, from where the arm stands."),
    Pick: ("Pick", "Lift a located part by one of its grasps."),
    MeasureInHand: ("Measure in hand", "Hold the part up to the fixed camera, to learn how it sits on the tool."),
    Place: ("Place", "Put the held part on a seat of a located one."),
    Insert: ("Insert", "Seat the held plug in its socket."),
    Move: ("Move", "Go to a pose that you show."),
    Wait: ("Wait", "Stand still for a time. With an input, go on once it is as wanted, and fail when the time is up."),
    Signal: ("Signal", "Switch a digital output. It stays so until another step switches it."),
}
PART_FIELDS = {"part": "Part", "onto": "Onto"}
MEANINGS = {
    "part": "One of the parts in the list on the left",
    "onto": "The part that has the seat",
    "grasp": "The name of one of the part's grasps. Left empty, the best free one is taken.",
    "views": "How many ways the part is held up to the camera. More are slower, and more exact.",
    "seat": "The name of one of the lower part's seats. Left empty, the first is taken.",
    "tolerance": "The cycle fails if the part is then seen further than this from its place",
    "seat_force": "How hard the plug is pressed home",
    "search_force": "How hard the plug presses on the rim while it feels for the opening",
    "search_radius": "How far from where the camera saw the opening the plug may feel for it",
    "force_limit": "The insertion is given up at this force",
    "attempts": "How often it is tried before the cycle fails",
    "release": "Open the gripper once the plug is seated",
    "seconds": "How long to stand still, or to wait at most for the input",
    "input": "The number of a digital input to wait for",
    "output": "The number of the digital output",
    "on": "Ticked is on, and unticked is off",
    "start_input": "The digital input that begins the next cycle",
    "done_output": "The digital output that tells of a good cycle",
    "fault_output": "The digital output that tells of a failure or a stop",
}


def editable(kind: type[BaseModel]) -> dict[str, FieldInfo]:
    """The fields that a technician may type: those with a title."""
    return {name: field for name, field in kind.model_fields.items() if field.title}


def next_step_of(job: Job) -> str:
    """What has yet to be taught, if anything."""
    if not job.steps:
        return "Next: add steps"
    for number, step in enumerate(job.steps, 1):
        if isinstance(step, Insert | Move) and step.missing:
            return "Next: label and train" if isinstance(step, Insert) and step.entry else f"Next: show step {number}"
    return ""


def described(step: Step, parts: Mapping[int, str]) -> str:
    """`parts` are the catalog's names, by number."""

    def name(part: int) -> str:
        return parts.get(part, "a deleted part")

    match step:
        case Locate() | Pick():
            return f"{KINDS[type(step)][0]} {name(step.part)}"
        case MeasureInHand():
            return f"Measure {name(step.part)} in hand"
        case Place():
            return f"Place {name(step.part)} on {name(step.onto)}"
        case Insert():
            if step.entry is None:
                return "Insert: not shown yet"
            return f"Insert {1000 * step.depth:.1f} mm deep" if step.landmarks else "Insert: not trained yet"
        case Move():
            if step.position is None:
                return "Move: not shown yet"
            return "Move to {:.0f}, {:.0f}, {:.0f} mm".format(*(1000 * metres for metres in step.position))
        case Wait():
            if step.input is None:
                return f"Wait {step.seconds:g} s"
            return f"Wait for input {step.input} {on_or_off(step.on)}"
        case Signal():
            return f"Switch output {step.output} {on_or_off(step.on)}"
