"""Giving a shown insertion its model as soon as its connector has one, whichever tab is in sight."""

from __future__ import annotations

from PySide6.QtCore import QObject, QTimer

from app.services.jobs.edits import awaiting_model, completed
from app.ui.workbench import Workbench
from database import Connector, Job
from widgets.common.controls import Level


class JobCompletion(QObject):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._bench = bench
        self._tried: set[tuple[int, int, int]] = set()  # job, revision and model version
        bench.changed.connect(self._complete)
        QTimer.singleShot(0, self, self._complete)  # the program may have ended between Train and this

    def _complete(self) -> None:
        """Each model is tried once. If it does not serve, the message says why, and the next one is tried."""
        for job in self._bench.jobs:
            if awaiting := awaiting_model(job, self._bench.connectors):
                place, connector = awaiting
                if (attempt := (job.id, job.revision, connector.versions)) not in self._tried:
                    self._tried.add(attempt)
                    self._give_model(job, place, connector)

    def _give_model(self, job: Job, place: int, connector: Connector) -> None:
        bench = self._bench

        def given(job: Job) -> None:
            bench.reload()
            bench.say(f"The insertion of '{job.name}' is ready. Start it in the Assemble tab.", Level.GOOD)

        title = f"Completing '{job.name}'"
        bench.tasks.submit(title, lambda _: completed(bench.workspace, job, place, connector.id), given, uses=connector)
