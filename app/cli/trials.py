"""`pegwright trials`: jobs run many times in the simulated cell, scored against its truth."""

from __future__ import annotations

from dataclasses import asdict
from statistics import median
from typing import Annotated, Literal

import typer

from app.cli.common import emit, open_workspace, say

MOST_TRIALS = 100_000

Pair = Annotated[Literal["db25", "usb-a", "rj45", "pin"], typer.Option(help="The plug and its socket.")]

trials = typer.Typer(help="Run a job many times in the simulated cell.", no_args_is_help=True)


@trials.command()
def insert(
    context: typer.Context,
    count: Annotated[int, typer.Option(min=1, max=MOST_TRIALS, help="How many.")] = 20,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same trials.")] = 0,
    connector: Pair = "db25",
    method: Annotated[Literal["p2hnet", "orb", "blind"], typer.Option(help="How the socket is found.")] = "p2hnet",
) -> None:
    """Insert a plug from random starts, with the cell disturbed. Prints one JSON line for each trial."""
    from app.usecases.demo_job import demo_job
    from app.usecases.trials import insertion_trials

    workspace, seconds, force = open_workspace(context), [], 0.0
    for trial in insertion_trials(workspace, demo_job(workspace, connector), count, seed, method):
        emit(asdict(trial))
        force = max(force, trial.peak_force_n)
        if trial.seated and trial.believed_seated and trial.seconds:
            seconds.append(trial.seconds)
    pace = f", in a median of {median(seconds):.2f} simulated seconds" if seconds else ""
    say(f"{len(seconds)} of {count} seated{pace}. The largest force was {force:.1f} N.")
