"""Giving a workspace something to try."""

from __future__ import annotations

from functools import partial

from app.demo.parts import KINDS, Kind, add_demo_part
from app.demo.stock_jobs import STOCK_JOBS, stock_job
from app.ui.workbench import Workbench
from database import Job


def offer_demo(bench: Workbench) -> None:
    """The parts are taught in the background, by the same code as any other."""
    bench.go_to("Live")
    bench.say(
        "Welcome. This cell is simulated, so try anything. The demo parts are being taught, and a box will then "
        "follow the carton here. Start, in the Assemble tab, inserts a plug."
    )
    _teach(bench, *KINDS)


def offer_job(bench: Workbench) -> None:
    """A simulated cell with no job of its own is given the one that it is laid out for, which is then chosen."""
    setup = bench.station.setup

    def chosen(job: Job) -> None:
        """Unless the technician has meanwhile moved on."""
        wanted = bench.station.setup.cell == setup.cell and not (bench.job and bench.job.cell == setup.name)
        bench.reload(job_id=job.id if wanted else None)

    if own := [job for job in bench.jobs if job.cell == setup.name]:
        if bench.job not in own:
            bench.choose(job_id=own[0].id)
    elif name := STOCK_JOBS.get(setup.cell):
        title = f"Teaching '{name}'"
        if all(task.title != title for task in bench.tasks.running):
            bench.tasks.submit(title, partial(stock_job, bench.workspace, setup), chosen)


def _teach(bench: Workbench, kind: Kind, *later: Kind) -> None:
    def taught(_: object) -> None:
        bench.reload()
        if later:
            _teach(bench, *later)

    title = f"Teaching the demo {kind}"
    bench.tasks.submit(title, lambda progress: add_demo_part(bench.workspace, kind, progress), taught)
