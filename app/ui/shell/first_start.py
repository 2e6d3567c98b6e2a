"""Giving a workspace something to try."""

from __future__ import annotations

from functools import partial

from app.demo.service import DEMO_PARTS
from app.ui.workbench import Workbench
from database import Job
from widgets.common import Level
from widgets.common.messages import Offer

WELCOME = (
    "Welcome. This cell is simulated, so nothing can break. Pegwright is now learning this carton from photos: the bar "
    "at the bottom right shows how far it is. Meanwhile, press Start in Assemble to see the arm insert a plug."
)
FIRST_PART_TAUGHT = (
    "The carton is taught. In Live, press Move, and a box follows it. In Assemble, press Start, and the arm inserts a "
    "plug. To teach a part of your own, press + beside Parts."
)


def offer_demo(bench: Workbench) -> None:
    """The parts are taught in the background, by the same code as any other."""
    to_the_job = Offer("Go to Assemble", "Open the tab that runs the demo job", partial(bench.go_to, "Assemble"))

    def teach(number: int) -> None:
        title, work = (
            f"Teaching demo part {number} of {len(DEMO_PARTS)}",
            partial(bench.api.demo.add_part, DEMO_PARTS[number - 1]),
        )
        bench.tasks.submit(title, work, lambda _: taught(number))

    def taught(number: int) -> None:
        bench.reload()
        if number == 1:
            bench.say(FIRST_PART_TAUGHT, Level.GOOD, to_the_job)
        if number < len(DEMO_PARTS):
            teach(number + 1)

    bench.go_to("Live")
    bench.say(WELCOME, offer=to_the_job)
    teach(1)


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
    elif bench.api.session.may() and (scenario := bench.station.scenario):
        title = f"Teaching '{bench.api.demo.job_name(scenario.spec)}'"
        if all(task.title != title for task in bench.tasks.running):
            bench.tasks.submit(title, partial(bench.api.demo.job, scenario.spec), chosen)
