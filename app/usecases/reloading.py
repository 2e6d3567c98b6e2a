"""Reloading a simulated cell between cycles, as a technician would reload a real one."""

from __future__ import annotations

import numpy as np

from core.assembly.handling_steps import Pick
from core.assembly.rig import pointing_down
from core.assembly.steps import inserts_of
from core.sim.aubo_stage import AuboStage
from core.sim.scene import BASE_FROM_SOCKET, BOARD_CENTRE
from core.sim.stage import Stage
from core.sim.starts import socket_in_view
from database import Job

NEAR_FIXTURE = 0.01  # metres; a job from another cell may look anywhere, and the socket then stays
PLUG_RANGE, PLUG_YAW = 0.015, 0.3  # metres and radians, of a plug that waits on the board
HOLDER = 0.02  # its height above the board, so that the tool's tip can get to its own


def reload_cell(stage: object, job: Job, rng: np.random.Generator | None = None) -> None:
    """New parts in new places. It is done once `reloading` is false."""
    rng = np.random.default_rng(rng)
    if isinstance(stage, Stage) and stage.base_from_socket:
        for step in inserts_of(job.steps)[:1]:
            if step.entry and np.linalg.norm(step.entry - BASE_FROM_SOCKET.translation) < NEAR_FIXTURE:
                stage.base_from_socket = socket_in_view(rng, step.base_from_start)
    if isinstance(stage, Stage) and any(isinstance(step, Pick) for step in job.steps):
        x, y, yaw = rng.uniform(-1, 1, 3) * (PLUG_RANGE, PLUG_RANGE, PLUG_YAW)
        stage.parts, stage.stand_plug = "nothing", pointing_down(BOARD_CENTRE + np.array([x, y, HOLDER]), yaw)
    elif isinstance(stage, Stage | AuboStage):
        stage.reload = True


def reloading(stage: object) -> bool:
    if isinstance(stage, Stage):
        return stage.reload or stage.stand_plug is not None
    return isinstance(stage, AuboStage) and stage.reload


def fit_connector(stage: object, job: Job) -> None:
    """The plug and the socket that the job was shown with."""
    if isinstance(stage, Stage):
        for step in inserts_of(job.steps)[:1]:
            stage.connector = step.connector if step.entry else stage.connector
