"""Serving a simulated cell between cycles, as an operator would serve a real one."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from app.runtime.supervisor import CycleSaved, Run, RunEvent
from core.jobs import RunState, inserts_of, walk
from core.motion import pointing_down
from core.sim import CONNECTORS, Scenario, socket_in_view
from database import Job

if TYPE_CHECKING:
    from app.runtime.station import Station

FIXTURE_TOLERANCE_M = 0.01  # a job from another cell may look anywhere, and the socket then stays
PLUG_RANGE_M, PLUG_YAW_RAD = 0.015, 0.3  # of a plug that waits on the board
HOLDER_HEIGHT_M = 0.02  # of that plug above the board, so that the TCP can get to its tip
HANDS_OUT_S = 0.03  # between reloading and the next cycle


class SimulatedOperator:
    """While `automatic`, it reloads after each cycle and lets the run go on. In a real cell it does nothing."""

    def __init__(self, station: Station) -> None:
        self._station, self._automatic = station, False
        self.delay_s = 0.0  # for which finished work is left in sight
        station.supervisor.listeners.append(self._hear)

    def set_automatic(self, on: bool) -> None:
        self._automatic, run = on, self._station.supervisor.run
        if run and run.activity.state is RunState.WAITING:
            self._serve(run)

    def _hear(self, event: RunEvent) -> None:
        if isinstance(event, CycleSaved) and not event.run.error:
            self._serve(event.run)

    def _serve(self, run: Run) -> None:
        if self._automatic and (scenario := self._station.scenario):
            scenario.after(self.delay_s, partial(self._reload, scenario, run, run.activity.count))

    def _reload(self, scenario: Scenario, run: Run, count: int) -> None:
        """Unless the start input has begun another cycle meanwhile."""
        if run.activity.count == count and run.activity.state in (RunState.WAITING, RunState.ENDED) and not run.error:
            reload_cell(scenario, run.loaded.job)
            scenario.after(HANDS_OUT_S, run.activity.resume)


def reload_cell(scenario: Scenario, job: Job, rng: np.random.Generator | None = None) -> None:
    """New parts in new positions. It is done once the scenario is no longer `reloading`."""
    rng, spec = np.random.default_rng(rng), scenario.spec
    if not spec.fixture:
        scenario.reload = True
        return
    for step in inserts_of(job.steps)[:1]:
        if step.entry and np.linalg.norm(step.entry.translation - spec.fixture.position) < FIXTURE_TOLERANCE_M:
            scenario.base_from_socket = socket_in_view(rng, step.base_from_start, spec=spec)
    if spec.board.centre is not None and any(step.needs_empty_gripper for step in walk(job.steps)):
        x, y, yaw = rng.uniform(-1, 1, 3) * (PLUG_RANGE_M, PLUG_RANGE_M, PLUG_YAW_RAD)
        scenario.parts = "nothing"
        scenario.stand_plug = pointing_down(spec.board.centre + np.array([x, y, HOLDER_HEIGHT_M]), yaw)
    else:
        scenario.reload = True


def fit_connector(scenario: Scenario | None, job: Job) -> None:
    """The plug and the socket that the job was taught with."""
    for step in inserts_of(job.steps)[:1]:
        if scenario and step.entry and step.connector in CONNECTORS:
            scenario.connector = step.connector
