"""Laying a part on the board, as a technician would, in either simulated cell. A real one has no stage."""

from __future__ import annotations

from typing import Any

from core.sim import Scenario
from core.sim.aubo import AuboScenario


def samples_on(scenario: object) -> tuple[list[str], str]:
    """The parts that can be laid on the board, and what lies there now."""
    if isinstance(scenario, Scenario):
        return ["carton", "tin"], scenario.parts
    return (["nut"], "nut") if isinstance(scenario, AuboScenario) else ([], "")


def lay_out(scenario: object, sample: Any, *, turned_over: bool) -> None:  # noqa: ANN401
    if isinstance(scenario, Scenario):
        scenario.parts, scenario.covered, scenario.turned_over = sample, False, turned_over
        scenario.centre_parts()
    elif isinstance(scenario, AuboScenario):
        scenario.board = True


def tidy(scenario: object) -> None:
    """For the other tabs."""
    if isinstance(scenario, Scenario):
        scenario.turned_over = False
    elif isinstance(scenario, AuboScenario):
        scenario.board = False
