"""Searching, choosing, adding, copying, renaming and deleting parts, connectors and jobs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Protocol

from PySide6.QtCore import QObject

from app.services.connectors.wording import next_step_for
from app.services.jobs.edits import free_name, next_step_of
from app.services.parts.wording import next_step
from app.services.wording import counted
from app.ui.workbench import Listed, Workbench
from core.errors import BadInput
from core.jobs import parts_of
from database import Connector, Job, Part
from database.causes import WorkspaceCause
from database.names import unused
from widgets.common.dialogs import ask_name, confirm
from widgets.shell.catalog import Shelf, ShelfEntry
from widgets.shell.frame import Shell


class _Service(Protocol[Listed]):
    def create(self, name: str, /) -> Listed: ...

    def rename(self, one: Listed, name: str, /) -> None: ...

    def delete(self, one: Listed, /) -> None: ...


@dataclass(frozen=True)
class _Kind(Generic[Listed]):
    """All that differs between the three shelves."""

    record: type[Listed]
    shelf: Shelf
    service: _Service[Listed]
    listed: Callable[[], tuple[Sequence[Listed], Listed | None]]  # all of them, and the chosen one
    entry: Callable[[Listed], ShelfEntry]
    loss: Callable[[Listed], str]  # what deleting it would take along


class CatalogPresenter(QObject):
    """Each kind has its choice, but only that of the kind last picked is marked."""

    def __init__(self, bench: Workbench, shell: Shell) -> None:
        super().__init__(shell)
        self._bench, self._search, api = bench, shell.search, bench.api
        self._marked: type = Part
        self._kinds: tuple[_Kind[Any], ...] = (
            _Kind(Part, shell.parts, api.parts, lambda: (bench.parts, bench.part), _part_entry, self._part_loss),
            _Kind(
                Connector,
                shell.connectors,
                api.connectors,
                lambda: (bench.connectors, bench.connector),
                _connector_entry,
                _connector_loss,
            ),
            _Kind(Job, shell.jobs, api.jobs, lambda: (bench.jobs, bench.job), self._job_entry, self._job_loss),
        )
        for kind in self._kinds:
            kind.shelf.chosen.connect(partial(self._pick, kind))
            kind.shelf.opened.connect(partial(self._open, kind))
            kind.shelf.new.clicked.connect(lambda _=False, kind=kind: self._ask_for_new(kind))
            kind.shelf.rename_wanted.connect(partial(self._ask_to_rename, kind))
            kind.shelf.delete_wanted.connect(partial(self._ask_to_delete, kind))
        tip = "A new job with the same steps and wiring, which shares its parts and connectors"
        shell.jobs.menu.add("Copy…", "content-copy", tip, partial(self._ask_to_copy, self._kinds[-1]))
        shell.search.textChanged.connect(self._show)
        bench.changed.connect(self._show)
        bench.picked.connect(self._mark)
        self._show()

    def _show(self) -> None:
        for kind in self._kinds:
            listed, chosen = kind.listed()
            entries, marked = [kind.entry(one) for one in listed], kind.record is self._marked
            kind.shelf.show_entries(entries, chosen.id if chosen else None, self._search.text(), marked=marked)

    def _mark(self, record: type) -> None:
        if record is not self._marked:
            self._marked = record
            self._show()

    def _pick(self, kind: _Kind[Listed], its_id: int) -> None:
        if not (chosen := kind.listed()[1]) or chosen.id != its_id:
            self._bench.choose(**{f"{kind.shelf.kind}_id": its_id})
        self._bench.picked.emit(kind.record)

    def _open(self, kind: _Kind[Listed]) -> None:
        if chosen := kind.listed()[1]:
            self._bench.go_to(kind.entry(chosen).tab)

    def _ask_for_new(self, kind: _Kind[Listed]) -> None:
        suggested = unused(f"New {kind.shelf.kind}", {one.name for one in kind.listed()[0]})
        ask_name(
            kind.shelf,
            f"Name the new {kind.shelf.kind}",
            suggested,
            "Create",
            partial(self._make, kind, kind.service.create),
        )

    def _ask_to_copy(self, kind: _Kind[Job]) -> None:
        if job := self._bench.job:
            copy = partial(self._make, kind, partial(self._bench.api.jobs.copy, job))
            ask_name(kind.shelf, "Name the copy", free_name(job.name, self._bench.jobs), "Copy", copy)

    def _make(self, kind: _Kind[Listed], make: Callable[[str], Listed], name: str) -> None:
        self._pick(kind, make(name).id)
        self._search.clear()
        self._open(kind)

    def _ask_to_rename(self, kind: _Kind[Listed]) -> None:
        if chosen := kind.listed()[1]:
            rename = partial(kind.service.rename, chosen)
            ask_name(kind.shelf, f"Rename the {kind.shelf.kind}", chosen.name, "Rename", rename)

    def _ask_to_delete(self, kind: _Kind[Listed]) -> None:
        def delete(doomed: Listed) -> None:
            if busy := self._bench.why_busy(doomed):
                raise BadInput(busy, WorkspaceCause.STILL_NEEDED)
            self._bench.tasks.submit("", lambda _: kind.service.delete(doomed))

        if chosen := kind.listed()[1]:
            loss = f"'{chosen.name}' will be deleted, with {kind.loss(chosen)} This cannot be undone."
            confirm(kind.shelf, f"Delete this {kind.shelf.kind}?", loss, "Delete", partial(delete, chosen))

    def _part_loss(self, part: Part) -> str:
        users = (f" '{job.name}' needs it." for job in self._bench.jobs if part.id in parts_of(job.steps))
        return f"its {counted(part.photos, 'photo')}." + "".join(users)

    def _job_entry(self, job: Job) -> ShelfEntry:
        good, count = self._bench.tallies.get(job.id, (0, 0))
        record = f"{good:,} of {count:,} OK" if count else "Ready to run"
        return ShelfEntry(job.id, job.name, "Assemble", next_step_of(job) or record)

    def _job_loss(self, job: Job) -> str:
        return f"its {counted(len(job.steps), 'step')}. History keeps the record of its cycles."


def _part_entry(part: Part) -> ShelfEntry:
    return ShelfEntry(part.id, part.name, *next_step(part), part.thumbnail)


def _connector_entry(connector: Connector) -> ShelfEntry:
    return ShelfEntry(connector.id, connector.name, *next_step_for(connector), connector.thumbnail)


def _connector_loss(connector: Connector) -> str:
    return f"its {counted(connector.photos, 'photo')}, their labels and {counted(connector.versions, 'model')}."
