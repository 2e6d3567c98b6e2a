"""What the history says, and the files that are made of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import floor
from pathlib import Path

import numpy as np
from scipy.special import betaincinv

from app.services.exports import write_csv
from app.services.support import bundle_at, described
from core.errors import BadInput
from core.jobs.steps import STEPS_ADAPTER
from core.progress import Progress
from database import Cycle, Selection, StoredCycle, Workspace

CONFIDENCE = 0.95
TRACE_COLUMNS = "seconds,x_m,y_m,z_m,force_x_n,force_y_n,force_z_n"
COLUMNS = (
    *("cycle", "ended", "run", "job", "revision", "outcome", "cause"),
    *("seconds", "peak_force_n", "models", "calibration", "cell", "dry_run"),
)


def least_success_rate(good: int, count: int) -> float:
    """The true rate is at least this, with `CONFIDENCE`: the exact one-sided bound of Clopper and Pearson."""
    return float(betaincinv(good, count - good + 1, 1 - CONFIDENCE)) if good else 0.0


def percent(share: float) -> str:
    """Rounded down, so that one failure in a million never reads as 100 %."""
    places = 2 if share > 0.999 else 1
    return f"{floor(round(share * 10 ** (2 + places), 6)) / 10**places:g} %"


def _models_used(cycle: Cycle) -> str:
    return ", ".join(f"{name}: {used}" for name, used in cycle.versions.items())


def fields_of(stored: StoredCycle) -> dict[str, object]:
    cycle = stored.cycle
    values = (
        *(stored.id, stored.ended.astimezone().isoformat(" ", "seconds"), stored.run, stored.job, stored.revision),
        *("good" if cycle.succeeded else "failed", cycle.cause, round(cycle.seconds, 2)),
        *(round(cycle.peak_force, 2) or None, _models_used(cycle), stored.calibration),
        *("simulated" if stored.simulated else "real", cycle.dry),
    )
    return dict(zip(COLUMNS, values, strict=True))


def export_cycles(workspace: Workspace, which: Selection, path: Path, progress: Progress) -> int:
    """The newest first. Says how many there were."""
    expected, count = workspace.history.summary(which).count, 0

    def rows() -> Iterator[Sequence[object]]:
        nonlocal count
        yield COLUMNS
        for count, stored in enumerate(workspace.history.every(which), 1):
            progress.report(count / max(expected, count), "Reading the cycles")
            yield list(fields_of(stored).values())

    write_csv(path, rows())
    return count


def save_bundle(workspace: Workspace, stored: StoredCycle, path: Path) -> None:
    """One cycle for someone who is not at the station: its result, settings, trace and pictures, in a zip file."""
    revisions = workspace.jobs.history(stored.job_id)
    job = next(job for job in revisions if job.revision == stored.revision)
    if not (evidence := workspace.history.evidence(stored.id)):
        raise BadInput("That cycle was kept without a trace, so there is nothing to send. Choose a later one.")
    used = next((one for one in workspace.cells.calibrations() if one.id == stored.calibration), None)
    report = {
        "cycle": fields_of(stored),
        "phases": [{"seconds": round(when, 2), "doing": what} for when, what in evidence.marks],
        "pictures": [{"seconds": round(one.seconds, 2), "doing": one.caption} for one in evidence.pictures],
        "steps": STEPS_ADAPTER.dump_python(job.steps, mode="json"),
        **(described(used) if used else {}),
    }
    with bundle_at(path, report) as bundle:
        with bundle.open("trace.csv", "w") as trace:
            np.savetxt(trace, evidence.trace, "%.6g", ",", header=TRACE_COLUMNS, comments="")
        for number, picture in enumerate(evidence.pictures, 1):
            bundle.writestr(f"picture-{number:02}.jpg", picture.jpeg)
