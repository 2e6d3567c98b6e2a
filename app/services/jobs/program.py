"""A job made ready for one cell: checked, with its models loaded, so that a cycle can begin at once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from app.runtime.cell_setup import CellSetup
from app.services.jobs.handling import Handler, handler_for
from app.services.jobs.records import models_of, spotter_for, versions_of
from core.devices import Signals
from core.errors import BadInput
from core.geometry import Pose
from core.jobs import JobCycle
from core.jobs.steps import HandlingStep, Move, Signal, Signalling, Step, Wait, Waiting, inserts_of
from core.motion import Activity, CalibratedCell, Needs, Travel
from core.motion.insertion import Insert, Insertion, SocketDetector, around, in_contact
from core.sim import SimSignals
from database import Job, Workspace

AT_HOME = 0.003  # metres


@dataclass(frozen=True, eq=False)
class Program:
    job: Job
    steps: Sequence[Step]  # the job's, for the cell's present tool point
    setup: CellSetup
    calibrated: CalibratedCell  # with its heights above the job's sockets
    signals: Signals | None
    spotters: Mapping[int, SocketDetector]  # by the place of their step
    handler: Handler | None
    versions: Mapping[str, str]

    def cycle(self) -> JobCycle:
        """Home, each step, and home again. Quick enough for the arm's thread."""
        calibrated, signals, activities = self.calibrated, self.signals, list[Activity]()
        handling = self.handler.activities() if self.handler else None
        for place, step in enumerate(self.steps):
            match step:
                case Insert():
                    activities.append(Insertion(step, calibrated, self.spotters[place]))
                case Move():
                    activities.append(Travel(calibrated, step.base_from_tool))
                case Wait():
                    activities.append(Waiting(step, signals))
                case Signal():
                    assert signals
                    activities.append(Signalling(step, signals))
                case _:
                    assert handling
                    activities.append(handling(step))
        there, back = (Travel(calibrated, calibrated.home, "Going home") for _ in range(2))
        return JobCycle([there, *activities, back], lead_in=True)


def needs_of(job: Job) -> Needs:
    return Needs(force=bool(inserts_of(job.steps)), cell=job.cell)


def load_program(workspace: Workspace, job: Job, setup: CellSetup, signals: Signals | None) -> Program:
    """Slow. Raises `BadInput` with the first thing that the job or the cell lacks."""
    if reason := _lacking(job, setup, signals):
        raise BadInput(reason)
    assert setup.calibrated and setup.abilities
    steps, models, handler = _steps_in(job, setup), models_of(workspace, job), None
    inserts = {place: step for place, step in enumerate(steps) if isinstance(step, Insert)}
    calibrated = around(setup.calibrated, inserts.values())
    spotters = {place: spotter_for(step, calibrated, models) for place, step in inserts.items()}
    if any(isinstance(step, HandlingStep) for step in steps):
        handler = handler_for(workspace, steps, calibrated, setup.abilities)
    versions = versions_of(steps, models) | (handler.versions if handler else {})
    return Program(job, steps, setup, calibrated, signals, spotters, handler, versions)


def sockets_in(jobs: Iterable[Job], setup: CellSetup) -> list[Insert]:
    """Of every job that may have run here. After a restart, nothing says which of them was stopped."""
    here = (job for job in jobs if setup.simulated or job.cell == setup.name)
    return [step for job in here for step in inserts_of(_steps_in(job, setup))]


def must_recover(jobs: Iterable[Job], setup: CellSetup, base_from_tool: Pose) -> bool:
    """It goes by where the arm is, so no restart can make it forget."""
    if not (places := setup.places) or np.linalg.norm(base_from_tool.translation - places.home.translation) < AT_HOME:
        return False
    return in_contact(places, sockets_in(jobs, setup), base_from_tool)


def _steps_in(job: Job, setup: CellSetup) -> list[Step]:
    return [step.for_tip(setup.calibration.tip) if isinstance(step, Insert | Move) else step for step in job.steps]


def _lacking(job: Job, setup: CellSetup, signals: Signals | None) -> str:
    if not job.steps:
        return "This job has no steps. Add some, with the + under Steps."
    if reason := setup.why_not(needs_of(job)):
        return reason
    assert setup.places and setup.abilities
    lines = job.handshake.lines
    for number, step in enumerate(_steps_in(job, setup), 1):
        if isinstance(step, Insert | Move) and step.missing:
            return f"Step {number}: {step.missing}"
        if isinstance(step, Move) and not setup.places.allow(step.base_from_tool):
            return f"Step {number} goes outside the workspace box, or into a keep-out box. Show it another pose."
        line = step.input if isinstance(step, Wait) else step.output if isinstance(step, Signal) else None
        lines += [] if line is None else [line]
    count = len(signals.inputs) if isinstance(signals, SimSignals) else setup.abilities.signals
    if count <= max(lines, default=-1):
        has = f"has only 0 to {count - 1}" if count else "has none"
        return f"This job uses digital line {max(lines)}, and this arm {has}. Change its steps or its Wiring."
    return ""
