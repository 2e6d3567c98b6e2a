"""Reloading a simulated cell between cycles, as a technician would reload a real one."""

from __future__ import annotations

import numpy as np

from core.jobs.steps import Pick, inserts_of
from core.motion import pointing_down
from core.sim import BASE_FROM_SOCKET, BOARD_CENTRE, Scenario, socket_in_view
from core.sim.aubo import AuboScenario
from database import Job

NEAR_FIXTURE = 0.01  # metres; a job from another cell may look anywhere, and the socket then stays
PLUG_RANGE, PLUG_YAW = 0.015, 0.3  # metres and radians, of a plug that waits on the board
HOLDER = 0.02  # its height above the board, so that the tool's tip can get to its own


def reload_cell(scenario: object, job: Job, rng: np.random.Generator | None = None) -> None:
    """New parts in new places. It is done once `reloading` is false."""
    rng = np.random.default_rng(rng)
    if isinstance(scenario, Scenario) and scenario.base_from_socket:
        for step in inserts_of(job.steps)[:1]:
            if step.entry and np.linalg.norm(step.entry - BASE_FROM_SOCKET.translation) < NEAR_FIXTURE:
                scenario.base_from_socket = socket_in_view(rng, step.base_from_start)
    if isinstance(scenario, Scenario) and any(isinstance(step, Pick) for step in job.steps):
        x, y, yaw = rng.uniform(-1, 1, 3) * (PLUG_RANGE, PLUG_RANGE, PLUG_YAW)
        scenario.parts, scenario.stand_plug = "nothing", pointing_down(BOARD_CENTRE + np.array([x, y, HOLDER]), yaw)
    elif isinstance(scenario, Scenario | AuboScenario):
        scenario.reload = True


def reloading(scenario: object) -> bool:
    if isinstance(scenario, Scenario):
        return scenario.reload or scenario.stand_plug is not None
    return isinstance(scenario, AuboScenario) and scenario.reload


def fit_connector(scenario: object, job: Job) -> None:
    """The plug and the socket that the job was shown with."""
    if isinstance(scenario, Scenario):
        for step in inserts_of(job.steps)[:1]:
            scenario.connector = step.connector if step.entry else scenario.connector
