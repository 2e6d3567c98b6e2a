"""Choosing, adding, renaming and deleting parts, connectors and jobs."""

from __future__ import annotations

from PySide6.QtCore import QObject

from app.usecases.step_wording import next_step_of
from app.usecases.wording import counted, next_step, next_step_for
from app.workbench import Workbench
from core.assembly.insert_step import Insert
from core.assembly.steps import parts_of
from core.errors import BadInput
from database import Connector, Job, Part
from database.names import unused
from widgets.catalog import Entry, Shelf
from widgets.dialogs import ask_name, confirm


class CatalogPresenter(QObject):
    def __init__(self, bench: Workbench, parts: Shelf, connectors: Shelf, jobs: Shelf) -> None:
        super().__init__()
        self._bench, self._parts, self._connectors, self._jobs = bench, parts, connectors, jobs
        self._workspace = bench.workspace
        parts.chosen.connect(lambda part_id: bench.reload(part_id=part_id))
        parts.opened.connect(lambda: bench.go_to(next_step(bench.part)[0]) if bench.part else None)
        parts.new.clicked.connect(self._new_part)
        parts.rename.clicked.connect(self._rename_part)
        parts.delete.clicked.connect(self._delete_part)
        connectors.chosen.connect(lambda connector_id: bench.reload(connector_id=connector_id))
        connectors.opened.connect(lambda: bench.go_to(next_step_for(bench.connector)[0]) if bench.connector else None)
        connectors.new.clicked.connect(self._new_connector)
        connectors.rename.clicked.connect(self._rename_connector)
        connectors.delete.clicked.connect(self._delete_connector)
        jobs.chosen.connect(lambda job_id: bench.reload(job_id=job_id))
        jobs.opened.connect(lambda: bench.go_to("Assemble"))
        jobs.new.clicked.connect(self._new_job)
        jobs.rename.clicked.connect(self._rename_job)
        jobs.delete.clicked.connect(self._delete_job)
        bench.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        bench = self._bench
        parts = [Entry(part.id, part.name, next_step(part)[1], part.thumbnail) for part in bench.parts]
        self._parts.show_entries(parts, bench.part.id if bench.part else None)
        connectors = [Entry(one.id, one.name, next_step_for(one)[1], one.thumbnail) for one in bench.connectors]
        self._connectors.show_entries(connectors, bench.connector.id if bench.connector else None)
        jobs = [Entry(job.id, job.name, self._record_of(job)) for job in bench.jobs]
        self._jobs.show_entries(jobs, bench.job.id if bench.job else None)

    def _record_of(self, job: Job) -> str:
        if to_do := next_step_of(job):
            return to_do
        succeeded, count = self._workspace.history.tally(job.id)
        return f"{succeeded:,} of {count:,} good" if count else "Ready to run"

    def _new_part(self) -> None:
        def create(name: str) -> None:
            self._bench.reload(part_id=self._workspace.parts.create(name).id)
            self._bench.go_to("Capture")

        suggested = unused("New part", {part.name for part in self._bench.parts})
        ask_name(self._parts, "Name the new part", suggested, "Create", create)

    def _new_connector(self) -> None:
        def create(name: str) -> None:
            self._bench.reload(connector_id=self._workspace.connectors.create(name).id)
            self._bench.go_to("Annotate")

        suggested = unused("New connector", {connector.name for connector in self._bench.connectors})
        ask_name(self._connectors, "Name the new connector", suggested, "Create", create)

    def _new_job(self) -> None:
        def create(name: str) -> None:
            setup = self._bench.station.setup
            steps = [Insert()] if setup.abilities and setup.abilities.force else []
            self._bench.reload(job_id=self._workspace.jobs.create(name, steps, setup.name).id)
            self._bench.go_to("Assemble")

        suggested = unused("New job", {job.name for job in self._bench.jobs})
        ask_name(self._jobs, "Name the new job", suggested, "Create", create)

    def _rename_part(self) -> None:
        if part := self._bench.part:

            def rename(name: str) -> None:
                self._workspace.parts.rename(part.id, name)
                self._bench.reload()

            ask_name(self._parts, "Rename the part", part.name, "Rename", rename)

    def _rename_connector(self) -> None:
        if connector := self._bench.connector:

            def rename(name: str) -> None:
                self._workspace.connectors.rename(connector.id, name)
                self._bench.reload()

            ask_name(self._connectors, "Rename the connector", connector.name, "Rename", rename)

    def _rename_job(self) -> None:
        if job := self._bench.job:

            def rename(name: str) -> None:
                self._workspace.jobs.rename(job.id, name)
                self._bench.reload()

            ask_name(self._jobs, "Rename the job", job.name, "Rename", rename)

    def _delete_part(self) -> None:
        if part := self._bench.part:

            def delete() -> None:
                self._require_unused(part)
                self._bench.tasks.submit("", lambda _: self._workspace.parts.delete(part.id), ended=self._bench.reload)

            loss = f"'{part.name}' will be deleted, with its {counted(part.photos, 'photo')}. This cannot be undone."
            loss += "".join(f" '{job.name}' needs it." for job in self._bench.jobs if part.id in parts_of(job.steps))
            confirm(self._parts, "Delete this part?", loss, "Delete", delete)

    def _delete_connector(self) -> None:
        if connector := self._bench.connector:

            def delete() -> None:
                self._require_unused(connector)
                connectors = self._workspace.connectors
                self._bench.tasks.submit("", lambda _: connectors.delete(connector.id), ended=self._bench.reload)

            held = f"{counted(connector.photos, 'photo')}, their labels and {counted(connector.versions, 'model')}"
            loss = f"'{connector.name}' will be deleted, with its {held}. This cannot be undone."
            confirm(self._connectors, "Delete this connector?", loss, "Delete", delete)

    def _delete_job(self) -> None:
        if job := self._bench.job:

            def delete() -> None:
                self._require_unused(job)
                self._bench.tasks.submit("", lambda _: self._workspace.jobs.delete(job.id), ended=self._bench.reload)

            cycles = counted(self._workspace.history.tally(job.id)[1], "cycle")
            loss = f"'{job.name}' will be deleted, with the record of its {cycles}. This cannot be undone."
            confirm(self._jobs, "Delete this job?", loss, "Delete", delete)

    def _require_unused(self, doomed: Part | Connector | Job) -> None:
        if self._bench.station.status().doing is not None:
            raise BadInput("The arm is at work, and may be using it. Wait for the arm, or press Stop.")
        for task in self._bench.tasks.running:
            if task.title and isinstance(task.uses, type(doomed)) and task.uses and task.uses.id == doomed.id:
                raise BadInput(f"{task.title} is not finished. Wait for it, or press Cancel at the bottom right.")
