"""What the tabs share."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from concurrent.futures import Future
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from app.api import Pegwright
from app.services.session import Change
from app.ui.tasks import Tasks
from core.errors import Cause, PegwrightError
from core.motion import Activity
from database import Connector, Job, Part
from widgets.common import Level
from widgets.common.messages import Offer

Listed = TypeVar("Listed", Part, Connector, Job)

log = logging.getLogger(__name__)


class Workbench(QObject):
    """The API, its station, the task runner, and the catalog with what is chosen in it."""

    changed = Signal()  # the catalog, or the choice in it
    picked = Signal(type)  # Part, Connector or Job: the kind that was last clicked, or that a tab works on
    cell_changed = Signal()  # the devices were switched
    said = Signal(Level, str, object, object)  # with an Offer and a Cause, or None for either
    tab_wanted = Signal(str)
    build_wanted = Signal()  # of the chosen part, once the Build tab is in sight
    training_wanted = Signal()  # of the chosen connector, once the Train tab is in sight
    _outdated = Signal()  # from the thread that made a change
    _moved = Signal(Future)  # from the thread that ended the move

    def __init__(self, api: Pegwright) -> None:
        super().__init__()
        self.api, self.catalog, self.station, self.tasks = api, api.catalog, api.station, Tasks()
        self.parts: list[Part] = []
        self.connectors: list[Connector] = []
        self.jobs: list[Job] = []
        self.tallies: dict[int, tuple[int, int]] = {}  # good cycles and all, by the id of each job that has any
        self.part: Part | None = None  # None only while there are no parts
        self.connector: Connector | None = None
        self.job: Job | None = None
        self.tasks.failed.connect(self.complain)
        self._moved.connect(self._end_move, Qt.ConnectionType.QueuedConnection)
        self._stale = False
        self._outdated.connect(self._catch_up, Qt.ConnectionType.QueuedConnection)
        api.session.listeners.append(self._note_change)
        self.reload()

    def reload(self, *, part_id: int | None = None, connector_id: int | None = None, job_id: int | None = None) -> None:
        """For what is saved without a change of the session's, such as a cycle. The rest arrives by itself."""
        self._stale, self.tallies = True, self.catalog.history.tallies()  # slow in a long history, so only now
        self.choose(part_id=part_id, connector_id=connector_id, job_id=job_id)

    def choose(self, *, part_id: int | None = None, connector_id: int | None = None, job_id: int | None = None) -> None:
        """An id may be that of one that has just been added."""
        if self._stale:
            self._stale, catalog = False, self.catalog
            self.parts, self.connectors, self.jobs = catalog.parts.all(), catalog.connectors.all(), catalog.jobs.all()
        self.part = _chosen(self.parts, part_id, self.part)
        self.connector = _chosen(self.connectors, connector_id, self.connector)
        self.job = _chosen(self.jobs, job_id, self.job)
        self.changed.emit()

    def say(self, text: str, level: Level = Level.INFO, offer: Offer | None = None, cause: Cause | None = None) -> None:
        """With a `cause`, its number is shown, and the way to the tab that mends it unless there is another offer."""
        log.info("Said: %s", text)
        self.said.emit(level, text, offer, cause)

    def go_to(self, tab: str) -> None:
        self.tab_wanted.emit(tab)

    def move(self, travel: Activity) -> None:
        """Send the arm somewhere. A failure on the way becomes a message, whichever tab is then in sight."""
        self.station.run(travel).add_done_callback(self._moved.emit)

    def complain(self, error: BaseException) -> None:
        """Show a failure. One that the program did not foresee also stops the arm."""
        if isinstance(error, PegwrightError):
            self.say(str(error), Level.BAD, cause=error.cause)
        else:
            self.station.net.catch(error)

    def why_busy(self, about: Listed | None = None) -> str:
        """What is under way that may be using this part, connector or job, or else anything in the workspace."""
        if self.station.status().doing is not None:
            return "The arm is at work. Wait for it, or press Stop."
        for task in self.tasks.running:
            if task.title and (not about or (isinstance(task.uses, type(about)) and task.uses.id == about.id)):
                return f"{task.title} is not finished. Wait for it, or press Cancel at the bottom right."
        return ""

    def close(self) -> None:
        """News that is still queued must not reach the tabs, whose widgets are about to go."""
        self.tasks.close()
        self.tasks.blockSignals(True)
        self.blockSignals(True)

    def _note_change(self, _: Change) -> None:
        self._stale = True
        self._outdated.emit()

    def _catch_up(self) -> None:
        """Once for a burst of changes, and before the task that made them is told that it has ended."""
        if self._stale:
            self.choose()

    def _end_move(self, outcome: Future[None]) -> None:
        if error := outcome.exception():
            self.complain(error)


def _chosen(listed: Sequence[Listed], wanted: int | None, earlier: Listed | None) -> Listed | None:
    wanted = wanted or (earlier.id if earlier else None)
    return next((one for one in listed if one.id == wanted), listed[0] if listed else None)
