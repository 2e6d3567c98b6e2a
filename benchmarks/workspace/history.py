"""How long the history takes to answer with many cycles in it."""

from __future__ import annotations

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import typer
from sqlalchemy import insert

from app.cli.common import emit
from core.calibration import Calibration
from core.jobs.steps import Wait
from core.progress import Progress
from database import Job, Selection, Workspace, schema
from database.cells import CellName
from database.schema import CATALOG
from database.tables import CycleRow
from tests.database.samples import api_of

FAILURE_RATE = 0.004
CAUSE = "The plug did not find the socket's opening. Check that the socket is empty and undamaged."


def add_cycles(workspace: Workspace, job: Job, count: int) -> None:
    """Made up, and put straight into the table: one at a time, they would take minutes."""
    rng, now = np.random.default_rng(0), datetime.now(UTC)
    workspace.cells.add_calibration(cell := CellName("Arm", "Camera"), Calibration(), "")
    run = workspace.history.start_run(job, workspace.cells.calibrations(cell)[0].id, simulated=True)
    rows = [
        {"run_id": run, "job_id": job.id, "created": now - timedelta(seconds=10 * (count - number)), "dry": False}
        | {"succeeded": not failed, "cause": CAUSE * failed, "seconds": rng.normal(6 + number / count, 0.2)}
        | {"peak_force": 10.0, "versions": {"DB-25": "p2hnet version 1"}}
        | {"serial": f"SN {number}", "lot": f"Lot {number // 1000}"}
        for number, failed in enumerate((rng.random(count) < FAILURE_RATE).tolist())
    ]
    engine = schema.connect(workspace.folder / CATALOG)
    with engine.begin() as connection:
        connection.execute(insert(CycleRow), rows)
    engine.dispose()


def main(cycles: int = 100_000) -> None:
    with TemporaryDirectory() as folder, Workspace(Path(folder)) as workspace:
        job, history = workspace.jobs.create("Many cycles", [Wait()]), workspace.history
        add_cycles(workspace, job, cycles)
        which = Selection(job.id, simulated=True)
        serial, lot = Selection(marking="SN 7"), Selection(marking="Lot 0")
        questions: dict[str, Callable[[], object]] = {
            "catalog's tally": lambda: history.tallies(),
            "newest page": lambda: history.cycles(which),
            "oldest page": lambda: history.cycles(which, before=200),
            "page of failures": lambda: history.cycles(Selection(job.id, failures_only=True)),
            "page of all jobs": lambda: history.cycles(Selection(simulated=True)),
            "a serial": lambda: (history.cycles(serial), history.summary(serial)),
            "a lot": lambda: (history.cycles(lot), history.summary(lot)),
            "summary and trends": lambda: history.summary(which),
            "export": lambda: api_of(workspace).history.export_csv(which, Path(folder) / "cycles.csv", Progress()),
        }
        for name, ask in questions.items():
            began = perf_counter()
            ask()
            emit({"cycles": cycles, "question": name, "ms": round(1000 * (perf_counter() - began), 1)})


if __name__ == "__main__":
    typer.run(main)
