"""`pegwright run`: a job with no window."""

from __future__ import annotations

import sys
from dataclasses import replace
from queue import Empty, SimpleQueue
from threading import Thread
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import ReaderGone, emit, open_api, progress_bar, say
from core.errors import BadInput

if TYPE_CHECKING:
    from app.api import Pegwright
    from app.runtime.cell_devices import CellChoice
    from app.runtime.supervisor import Run, RunEvent

POLL_S = 0.1  # on Windows, a wait with no end does not notice Ctrl+C
FAILED = 1  # the status; that of bad input is 2

CellOption = Annotated[
    str | None,
    typer.Option(
        metavar="panda|aubo|real",
        help="Switch to a simulated cell, or to the devices of the Setup tab. By default, the last used.",
    ),
]


def run(
    context: typer.Context,
    job: Annotated[str, typer.Argument(metavar="JOB", help="Its name in the catalog.")],
    cycles: Annotated[int, typer.Option(min=0, help="How many. 0 goes on until Ctrl+C.")] = 1,
    dry: Annotated[bool, typer.Option("--dry", help="At a quarter of the speed, uncounted and unsignalled.")] = False,
    recover: Annotated[bool, typer.Option("--recover", help="First reset a stop, and withdraw the tool.")] = False,
    cell: CellOption = None,
    serial: Annotated[str, typer.Option(metavar="TEXT", help="The first unit's serial number.")] = "",
    lot: Annotated[str, typer.Option(metavar="TEXT", help="The lot of all its units.")] = "",
    operator: Annotated[
        str, typer.Option(metavar="NAME", help="By default, the login's or this computer's user.")
    ] = "",
) -> None:
    """Run a job. Prints one JSON line for each cycle, and ends with status 1 if one fails. Ctrl+C stops the arm."""
    from app.runtime.log_file import unexpected
    from app.runtime.simulated_operator import fit_connector
    from core.jobs import RunOptions
    from database import Unit

    unit, api = Unit(serial, lot, operator), open_api(context)
    choice = api.cell.choice.of_kind(cell) if cell else api.cell.choice
    with progress_bar() as progress:
        spec = choice.simulated
        chosen = (
            api.demo.job(spec, progress) if spec and job == api.demo.job_name(spec) else api.catalog.jobs.named(job)
        )
        chosen = api.jobs.complete(chosen)
    password = password_for(choice)
    with progress_bar() as progress:
        api.runs.connect_for(chosen, choice, password, progress)

    station, events, errors = api.station, SimpleQueue["RunEvent"](), list[str]()
    station.net.tell = errors.append
    station.supervisor.listeners.append(events.put)
    station.operator.set_automatic(True)
    _clear(api, recover)
    fit_connector(station.scenario, chosen)
    with station.net.spread(station.net.catch):
        running = api.runs.start(chosen, RunOptions(cycles or None, dry=dry), unit)
        try:
            api.cell.choose(choice)  # only now that nothing has been refused
            say(f"Running '{chosen.name}' on the {station.setup.name}.")
            if spec:
                running.activity.resume()  # nothing is wired to a simulated cell's start input
            else:
                Thread(target=_resume_on_enter, args=(running,), daemon=True).start()
            _report(running, events)
        except KeyboardInterrupt:
            station.stop("Ctrl+C was pressed.")
            _report(running, events)
    if errors:
        raise unexpected(errors[0], api.catalog.folder)
    if running.error:
        say(running.error.numbered)
    if running.error or running.activity.bad:
        raise typer.Exit(FAILED)


def password_for(choice: CellChoice) -> str:
    return typer.prompt(f"Password of {choice.user}", hide_input=True, err=True) if choice.user else ""


def _clear(api: Pegwright, recover: bool) -> None:
    from core.jobs import JobCause
    from core.motion import MotionCause

    station, jobs = api.station, api.catalog.jobs.all()
    if (refusal := station.supervisor.refusal(jobs)) and refusal.cause is JobCause.ARM_STOPPED:
        if not recover:
            raise BadInput(f"{station.status().stopped} Then add --recover to reset the arm.", refusal.cause)
        station.reset()
    if (refusal := station.supervisor.refusal(jobs)) and refusal.cause is MotionCause.IN_CONTACT:
        if not recover:
            raise BadInput("The tool may be touching something. Add --recover to withdraw it first.", refusal.cause)
        api.runs.recover().result()


def _report(running: Run, events: SimpleQueue[RunEvent]) -> None:
    from app.runtime.supervisor import CycleSaved
    from core.jobs import RunState

    while not (running.ended.is_set() and events.empty()):
        try:
            event = events.get(timeout=POLL_S)
            if isinstance(event, CycleSaved):
                cycle = event.cycle
                verdict = {"succeeded": cycle.succeeded, "cause": cycle.cause, "error": cycle.error}
                figures = {"seconds": round(cycle.seconds, 2), "peak_force_n": round(cycle.peak_force, 2) or None}
                emit({**verdict, **figures, "models": dict(cycle.versions), "serial": cycle.unit.serial})
            elif event.state is RunState.WAITING and not running.loaded.setup.simulated:
                say("Reload, take your hands out, and press Enter or switch the start input on.")
        except Empty:
            continue
        except ReaderGone:  # a cycle is not given up half way for that
            running.activity.finish()


def _resume_on_enter(running: Run) -> None:
    """A key that is pressed during a cycle is forgotten. A scanner's line names the next unit, and starts nothing."""
    for line in sys.stdin:
        if not line.strip():
            running.activity.resume()
            continue
        try:
            running.next_unit = replace(running.next_unit, serial=line.strip())
        except BadInput as error:
            say(error.numbered)
