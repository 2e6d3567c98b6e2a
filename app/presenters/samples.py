"""Laying a part on the board, as a technician would, in either simulated cell. A real one has no stage."""

from __future__ import annotations

from typing import Any

from core.sim.aubo_stage import AuboStage
from core.sim.stage import Stage


def samples_on(stage: object) -> tuple[list[str], str]:
    """The parts that can be laid on the board, and what lies there now."""
    if isinstance(stage, Stage):
        return ["carton", "tin"], stage.parts
    return (["nut"], "nut") if isinstance(stage, AuboStage) else ([], "")


def lay_out(stage: object, sample: Any, *, turned_over: bool) -> None:  # noqa: ANN401
    if isinstance(stage, Stage):
        stage.parts, stage.covered, stage.turned_over = sample, False, turned_over
        stage.centre_parts()
    elif isinstance(stage, AuboStage):
        stage.board = True


def tidy(stage: object) -> None:
    """For the other tabs."""
    if isinstance(stage, Stage):
        stage.turned_over = False
    elif isinstance(stage, AuboStage):
        stage.board = False
