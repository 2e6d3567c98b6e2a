"""`pegwright run`: a job with no window."""

from __future__ import annotations

import sys
from contextlib import closing
from threading import Event, Thread
from time import sleep
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.common import emit, open_workspace, progress_bar, say
from core.errors import BadInput

if TYPE_CHECKING:
    from app.runtime.station import Station
    from app.runtime.supervisor import Run
    from database import Workspace

POLL = 0.05  # seconds
FAILED = 1  # the status; that of bad input is 2


def run(
    context: typer.Context,
    job: Annotated[str, typer.Argument(metavar="JOB", help="Its name in the catalog.")],
    cycles: Annotated[int, typer.Option(min=0, help="How many. 0 goes on until Ctrl+C.")] = 1,
    dry: Annotated[bool, typer.Option("--dry", help="At a quarter of the speed, uncounted and unsignalled.")] = False,
    recover: Annotated[bool, typer.Option("--recover", help="First reset a stop, and withdraw the tool.")] = False,
    cell: Annotated[
        Literal["panda", "aubo", "real"] | None,
        typer.Option(help="Switch to a simulated cell, or to the devices of the Setup tab. By default, the last used."),
    ] = None,
) -> None:
    """Run a job. Prints one JSON line for each cycle, and ends with status 1 if one fails. Ctrl+C stops the arm."""
    from app.demo.reloading import fit_connector
    from app.demo.stock_jobs import STOCK_JOBS, stock_job
    from app.runtime.log_file import unexpected
    from app.runtime.station import Station
    from app.runtime.supervisor import Run
    from app.services.jobs.program import load_program
    from core.jobs import RunOptions

    workspace = open_workspace(context)
    with closing(Station(workspace)) as station:
        _connect(station, cell)
        with progress_bar() as progress:
            stock = job == STOCK_JOBS.get(station.setup.cell)
            chosen = stock_job(workspace, station.setup, progress) if stock else workspace.jobs.named(job)
        program = load_program(workspace, chosen, station.setup, station.signals)
        _require_clear(workspace, station, recover)
        fit_connector(station.scenario, chosen)
        _await_picture(station)
        say(f"Running '{chosen.name}' on the {station.setup.name}.")
        errors: list[str] = []
        station.net.tell = errors.append
        running = Run(workspace, program, RunOptions(cycles or None, dry=dry))
        try:
            with station.net.spread(station.net.catch):
                station.run(running.activity)
                _follow(running, station)
        except KeyboardInterrupt:
            station.stop("Ctrl+C was pressed.")
            _report(running)
    if errors:
        raise unexpected(errors[0], workspace.folder)
    if error := running.activity.error:
        say(str(error))
        raise typer.Exit(FAILED)


def _connect(station: Station, kind: str | None) -> None:
    choice = station.choice.model_copy(update={"kind": kind or station.choice.kind})
    if choice.kind == "real" or choice != station.choice:
        user = choice.arm.user if choice.kind == "real" and choice.arm else ""
        password = typer.prompt(f"Password of {user}", hide_input=True, err=True) if user else ""
        with progress_bar() as progress:
            station.connect(choice, password, progress)
    if trouble := station.devices.arm_trouble or station.devices.camera_trouble:
        raise BadInput(trouble)


def _require_clear(workspace: Workspace, station: Station, recover: bool) -> None:
    from app.services.jobs.program import must_recover, sockets_in
    from core.motion.insertion import recovery

    jobs, setup = workspace.jobs.all(), station.setup
    if stopped := station.status().stopped:
        if not recover:
            raise BadInput(f"{stopped} Then add --recover to reset the arm.")
        station.reset()
    if setup.places and must_recover(jobs, setup, station.status().base_from_tool):
        if not recover:
            raise BadInput("The tool may be touching something. Add --recover to withdraw it first.")
        station.run(recovery(setup.places, sockets_in(jobs, setup))).result()


def _await_picture(station: Station) -> None:
    """A camera's first picture is slow, and a simulated one's may have to compile its renderer."""
    vision = station.vision
    vision.watch()
    while station.devices.camera and not (vision.latest or vision.fault):
        sleep(POLL)
    vision.rest()


def _follow(running: Run, station: Station) -> None:
    """A simulated cell is reloaded and goes on by itself. A real one waits for Enter or its start input."""
    from app.demo.reloading import reload_cell, reloading
    from core.jobs import RunState

    activity, job, waited_after = running.activity, running.program.job, 0
    entered = Event()
    if not station.setup.simulated:
        Thread(target=_listen, args=(entered,), daemon=True).start()
    while (state := activity.state) is not RunState.ENDED:
        _report(running)
        if state is RunState.WAITING and waited_after != activity.good:
            waited_after = activity.good
            entered.clear()  # a key pressed during the cycle must not start the next
            reload_cell(station.scenario, job)
            if not station.setup.simulated:
                say("Reload, take your hands out, and press Enter or switch the start input on.")
        elif state is RunState.WAITING and (
            not reloading(station.scenario) if station.setup.simulated else entered.is_set()
        ):
            activity.go_on()
        sleep(POLL)
    _report(running)


def _listen(entered: Event) -> None:
    for _ in sys.stdin:
        entered.set()


def _report(running: Run) -> None:
    for cycle in running.save():
        figures = {"seconds": round(cycle.seconds, 2), "peak_force_n": round(cycle.peak_force, 2) or None}
        emit({"succeeded": cycle.succeeded, "cause": cycle.cause, **figures, "models": dict(cycle.versions)})
