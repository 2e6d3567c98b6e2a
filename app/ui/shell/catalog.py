"""Choosing, adding, renaming and deleting parts, connectors and jobs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Generic, Protocol

from PySide6.QtCore import QObject

from app.services.connectors.wording import next_step_for
from app.services.jobs.wording import next_step_of
from app.services.parts.wording import next_step
from app.services.wording import counted
from app.ui.workbench import Listed, Workbench
from core.errors import BadInput
from core.jobs.steps import parts_of
from database import Connector, Job, Part
from database.causes import WorkspaceCause
from database.names import unused
from widgets.common.dialogs import ask_name, confirm
from widgets.shell.catalog import Shelf, ShelfEntry


class _Service(Protocol[Listed]):
    def create(self, name: str, /) -> Listed: ...

    def rename(self, one: Listed, name: str, /) -> None: ...

    def delete(self, one: Listed, /) -> None: ...


class _ShelfPresenter(QObject, Generic[Listed]):
    """What is the same for all three kinds."""

    def __init__(self, bench: Workbench, shelf: Shelf, service: _Service[Listed]) -> None:
        super().__init__(shelf)
        self.bench, self._shelf = bench, shelf
        self._service: _Service[Listed] = service
        shelf.chosen.connect(self._pick)
        shelf.opened.connect(self._open)
        shelf.new.clicked.connect(self._ask_for_new)
        shelf.rename_wanted.connect(self._ask_to_rename)
        shelf.delete_wanted.connect(self._ask_to_delete)
        bench.changed.connect(self._show)
        self._show()

    def listed(self) -> tuple[Sequence[Listed], Listed | None]:
        """All of them, and the chosen one."""
        raise NotImplementedError

    def choose(self, its_id: int) -> None:
        raise NotImplementedError

    def entry(self, one: Listed) -> ShelfEntry:
        raise NotImplementedError

    def loss(self, one: Listed) -> str:
        """What would go with it."""
        raise NotImplementedError

    def _show(self) -> None:
        listed, chosen = self.listed()
        self._shelf.show_entries([self.entry(one) for one in listed], chosen.id if chosen else None)

    def _pick(self, its_id: int) -> None:
        self.choose(its_id)
        self.bench.picked.emit(type(self.listed()[1]))

    def _open(self) -> None:
        if chosen := self.listed()[1]:
            self.bench.go_to(self.entry(chosen).tab)

    def _ask_for_new(self) -> None:
        def create(name: str) -> None:
            self._pick(self._service.create(name).id)
            self._open()

        suggested = unused(f"New {self._shelf.kind}", {one.name for one in self.listed()[0]})
        ask_name(self._shelf, f"Name the new {self._shelf.kind}", suggested, "Create", create)

    def _ask_to_rename(self) -> None:
        if chosen := self.listed()[1]:
            rename = partial(self._service.rename, chosen)
            ask_name(self._shelf, f"Rename the {self._shelf.kind}", chosen.name, "Rename", rename)

    def _ask_to_delete(self) -> None:
        if chosen := self.listed()[1]:

            def delete() -> None:
                self._require_unused(chosen)
                self.bench.tasks.submit("", lambda _: self._service.delete(chosen))

            loss = f"'{chosen.name}' will be deleted, with {self.loss(chosen)} This cannot be undone."
            confirm(self._shelf, f"Delete this {self._shelf.kind}?", loss, "Delete", delete)

    def _require_unused(self, doomed: Listed) -> None:
        if busy := self.bench.why_busy(doomed):
            raise BadInput(busy, WorkspaceCause.STILL_NEEDED)


class _Parts(_ShelfPresenter[Part]):
    def listed(self) -> tuple[Sequence[Part], Part | None]:
        return self.bench.parts, self.bench.part

    def choose(self, its_id: int) -> None:
        self.bench.choose(part_id=its_id)

    def entry(self, one: Part) -> ShelfEntry:
        return ShelfEntry(one.id, one.name, *next_step(one), one.thumbnail)

    def loss(self, one: Part) -> str:
        users = (f" '{job.name}' needs it." for job in self.bench.jobs if one.id in parts_of(job.steps))
        return f"its {counted(one.photos, 'photo')}." + "".join(users)


class _Connectors(_ShelfPresenter[Connector]):
    def listed(self) -> tuple[Sequence[Connector], Connector | None]:
        return self.bench.connectors, self.bench.connector

    def choose(self, its_id: int) -> None:
        self.bench.choose(connector_id=its_id)

    def entry(self, one: Connector) -> ShelfEntry:
        return ShelfEntry(one.id, one.name, *next_step_for(one), one.thumbnail)

    def loss(self, one: Connector) -> str:
        return f"its {counted(one.photos, 'photo')}, their labels and {counted(one.versions, 'model')}."


class _Jobs(_ShelfPresenter[Job]):
    def listed(self) -> tuple[Sequence[Job], Job | None]:
        return self.bench.jobs, self.bench.job

    def choose(self, its_id: int) -> None:
        self.bench.choose(job_id=its_id)

    def entry(self, one: Job) -> ShelfEntry:
        return ShelfEntry(one.id, one.name, "Assemble", next_step_of(one) or self._record_of(one))

    def loss(self, one: Job) -> str:
        return f"the record of its {counted(self.bench.catalog.history.tally(one.id)[1], 'cycle')}."

    def _record_of(self, job: Job) -> str:
        succeeded, count = self.bench.tallies.get(job.id, (0, 0))
        return f"{succeeded:,} of {count:,} good" if count else "Ready to run"


class CatalogPresenter:
    def __init__(self, bench: Workbench, parts: Shelf, connectors: Shelf, jobs: Shelf) -> None:
        self._shelves = (
            _Parts(bench, parts, bench.api.parts),
            _Connectors(bench, connectors, bench.api.connectors),
            _Jobs(bench, jobs, bench.api.jobs),
        )
