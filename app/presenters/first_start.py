"""Giving an empty workspace something to try."""

from __future__ import annotations

from app.usecases.demo import KINDS, Kind, add_demo_part
from app.usecases.demo_job import demo_job
from app.workbench import Workbench


def offer_demo(bench: Workbench) -> None:
    """The job is there at once. The parts are taught in the background, by the same code as any other."""
    demo_job(bench.workspace)
    bench.reload()
    bench.go_to("Live")
    bench.say(
        "Welcome. This cell is simulated, so try anything. The demo parts are being taught, and a box will then "
        "follow the carton here. Meanwhile, Start in the Assemble tab inserts a plug."
    )
    _teach(bench, *KINDS)


def _teach(bench: Workbench, kind: Kind, *later: Kind) -> None:
    def taught(_: object) -> None:
        bench.reload()
        if later:
            _teach(bench, *later)

    title = f"Teaching the demo {kind}"
    bench.tasks.submit(title, lambda progress: add_demo_part(bench.workspace, kind, progress), taught)
