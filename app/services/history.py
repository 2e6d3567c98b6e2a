"""What the history says, and the files that are made of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from math import floor
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import betaincinv

from app.services.exports import write_csv
from app.services.roles import Role
from app.services.session import Service
from app.services.support import bundle_at, described
from core.errors import BadInput
from core.files import MB
from core.jobs import FAILED, STEPS_ADAPTER
from core.motion.insertion.sequencer import Phase
from core.progress import Progress
from database import Cycle, Selection, StoredCycle
from database.causes import WorkspaceCause
from database.records import Evidence

CONFIDENCE = 0.95
TRACE_COLUMNS = "seconds,x_m,y_m,z_m,force_x_n,force_y_n,force_z_n"
COLUMNS = (
    *("cycle", "ended", "run", "job", "revision", "outcome", "cause"),
    *("seconds", "peak_force_n", "models", "calibration", "cell", "dry_run", "error"),
    *("serial", "lot", "operator", "depth_mm", "attempts"),
)


def success_rate_lower_bound(good: int, count: int) -> float:
    """The true rate is at least this, with `CONFIDENCE`: the exact one-sided bound of Clopper and Pearson."""
    return float(betaincinv(good, count - good + 1, 1 - CONFIDENCE)) if good else 0.0


def percent(share: float) -> str:
    """Rounded down, so that one failure in a million never reads as 100 %."""
    decimals = 2 if share > 0.999 else 1
    return f"{floor(round(share * 10 ** (2 + decimals), 6)) / 10**decimals:g} %"


def _models_used(cycle: Cycle) -> str:
    return ", ".join(f"{name}: {used}" for name, used in cycle.versions.items())


def fields_of(stored: StoredCycle) -> dict[str, object]:
    cycle = stored.cycle
    values = (
        *(stored.id, stored.ended.astimezone().isoformat(" ", "seconds"), stored.run, stored.job, stored.revision),
        *("good" if cycle.succeeded else "failed", cycle.cause, round(cycle.seconds, 2)),
        *(round(cycle.peak_force, 2) or None, _models_used(cycle), stored.calibration),
        *("simulated" if stored.simulated else "real", cycle.dry, cycle.error or None),
        *(cycle.unit.serial, cycle.unit.lot, cycle.unit.operator, depth_mm(cycle), attempts(cycle)),
    )
    return dict(zip(COLUMNS, values, strict=True))


def details_of(stored: StoredCycle) -> dict[str, object]:
    """All of its record but the trace and the pictures, as JSON."""
    cycle, steps = stored.cycle, [asdict(step) for step in stored.cycle.steps]
    return fields_of(stored) | {"succeeded": cycle.succeeded, "job_number": stored.job_id, "steps": steps}


def trace_of(evidence: Evidence | None) -> dict[str, list[float | None]] | None:
    """By `TRACE_COLUMNS`, as JSON."""
    if evidence is None:
        return None
    columns = np.where(np.isnan(evidence.trace), None, evidence.trace.round(5)).T.tolist()  # type: ignore[call-overload]
    return dict(zip(TRACE_COLUMNS.split(","), columns, strict=True))


def depth_mm(cycle: Cycle) -> float | None:
    """Of its last insertion, if that seated."""
    depths = _measured(cycle, "depth")
    return round(1000 * depths[-1], 2) if depths and depths[-1] is not None else None


def mating_force_n(cycle: Cycle) -> float | None:
    """Likewise."""
    return forces[-1] if (forces := _measured(cycle, "mating_force")) else None


def attempts(cycle: Cycle) -> int | None:
    """Of all its insertions."""
    return sum(counts) if (counts := _measured(cycle, "attempts")) else None


def failing_moment(evidence: Evidence) -> tuple[float, str]:
    """When a failed cycle first went wrong, and doing what. An insertion backs away before it gives up."""
    marks = [*evidence.marks, (float(evidence.trace[-1, 0]), FAILED)]
    place = [doing for _, doing in marks].index(FAILED)
    seconds = marks[place][0]
    for began, doing in reversed(marks[:place]):
        if doing != Phase.RETREAT:
            return seconds, doing
        seconds = began
    return seconds, ""


def _measured(cycle: Cycle, name: str) -> list[Any]:
    return [step.result[name] for step in cycle.steps if name in step.result]


class HistoryService(Service):
    def export_csv(self, which: Selection, path: Path, progress: Progress) -> int:
        """The newest first. Says how many there were."""
        expected, count = self._catalog.history.summary(which).count, 0

        def rows() -> Iterator[Sequence[object]]:
            nonlocal count
            yield COLUMNS
            for count, stored in enumerate(self._catalog.history.every(which), 1):
                progress.report(count / max(expected, count), "Reading the cycles")
                yield list(fields_of(stored).values())

        write_csv(path, rows())
        return count

    def save_bundle(self, stored: StoredCycle, path: Path) -> None:
        """One cycle for someone who is not at the station: its result, settings, trace and pictures, in a zip file."""
        catalog = self._catalog
        job = next(job for job in catalog.jobs.history(stored.job_id) if job.revision == stored.revision)
        if not (evidence := catalog.history.evidence(stored.id)):
            message = "That cycle was kept without a trace, so there is nothing to send. Choose a later one."
            raise BadInput(message, WorkspaceCause.NOT_IN_CATALOG)
        used = next((one for one in catalog.cells.calibrations() if one.id == stored.calibration), None)
        report = {
            "cycle": details_of(stored),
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

    def cap_pictures(self, max_bytes: int) -> None:
        """Pictures past the new cap are deleted at once."""
        old, new = (f"{size / MB:g} MB" for size in (self._catalog.history.picture_use()[1], max_bytes))
        with self._change("Capped the pictures of cycles", old, new, Role.ADMINISTRATOR) as workspace:
            workspace.history.cap_pictures(max_bytes)
