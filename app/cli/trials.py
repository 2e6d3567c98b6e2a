"""`pegwright trials`: jobs run many times in the simulated cell, scored against its truth."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from statistics import median
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.common import emit, open_api, progress_bar, say
from resources import RESOURCES

if TYPE_CHECKING:
    from app.demo.insertion_trials import Trial
    from app.demo.pick_trials import PickTrial

MAX_TRIALS = 100_000

Count = Annotated[int, typer.Option(min=1, max=MAX_TRIALS, help="How many.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same trials.")]
PAIRS = "|".join(sorted(path.stem for path in (RESOURCES / "connectors").glob("*.toml")))
Pair = Annotated[str, typer.Option(metavar=PAIRS, help="The plug and its socket.")]

trials = typer.Typer(help="Run a job many times in the simulated cell.", no_args_is_help=True)


@trials.command()
def insert(
    context: typer.Context,
    count: Count = 20,
    seed: Seed = 0,
    connector: Pair = "db25",
    method: Annotated[Literal["p2hnet", "orb", "blind"], typer.Option(help="How the socket is found.")] = "p2hnet",
    mishaps: Annotated[bool, typer.Option("--mishaps", help="Give each trial a fault, such as a weak grip.")] = False,
) -> None:
    """Insert a plug from random starts, with the cell disturbed. Prints one JSON line for each trial."""
    _report(open_api(context).demo.insertion_trials(connector, count, seed, method, mishaps), count)


@trials.command()
def pick(context: typer.Context, count: Count = 20, seed: Seed = 0) -> None:
    """Put the bare nut on its bolt, with the cell disturbed. Prints one JSON line for each trial."""
    from app.demo.service import NUT_CELL

    demo = open_api(context).demo
    with progress_bar() as progress:
        job = demo.job(NUT_CELL, progress)
    _report(demo.pick_trials(job, count, seed), count)


def _report(results: Iterable[Trial | PickTrial], count: int) -> None:
    seconds, force, wrong = [], 0.0, 0
    for trial in results:
        emit(asdict(trial))
        force = max(force, trial.peak_force_n)
        wrong += trial.believed_seated and not trial.seated
        if trial.seated and trial.believed_seated and trial.seconds:
            seconds.append(trial.seconds)
    median_time = f", in a median of {median(seconds):.2f} simulated seconds" if seconds else ""
    say(f"{len(seconds)} of {count} seated{median_time}. The largest force was {force:.1f} N.")
    if wrong:
        say(f"{wrong} were wrongly called seated.")
