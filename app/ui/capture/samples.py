"""Laying a part on the board of a simulated cell, as a technician would. A running job's scene is left alone."""

from __future__ import annotations

from core.sim import Scenario


def samples_on(scenario: Scenario | None) -> tuple[list[str], str]:
    """The parts that can be laid on the board, and what lies there now."""
    return (list(scenario.spec.board.samples), scenario.parts) if scenario else ([], "")


def lay_out(scenario: Scenario | None, sample: str, *, turned_over: bool) -> None:
    if scenario:
        scenario.present(sample, turned_over=turned_over)


def tidy(scenario: Scenario | None) -> None:
    """For the other tabs."""
    if scenario:
        scenario.end_presenting()
