"""What the tabs share."""

from __future__ import annotations

import logging

from PySide6.QtCore import QObject, Signal

from app.station import Station
from app.tasks import Tasks
from core.errors import PegwrightError
from database import Job, Part, Workspace
from widgets.controls import Level

log = logging.getLogger(__name__)


class Workbench(QObject):
    """The workspace, the station, the task runner, and the catalog with what is chosen in it."""

    changed = Signal()  # the catalog, or the choice in it
    said = Signal(Level, str)
    tab_wanted = Signal(str)

    def __init__(self, workspace: Workspace, station: Station) -> None:
        super().__init__()
        self.workspace, self.station, self.tasks = workspace, station, Tasks()
        self.parts: list[Part] = []
        self.jobs: list[Job] = []
        self.part: Part | None = None  # None only while there are no parts
        self.job: Job | None = None
        self.tasks.failed.connect(self.complain)
        self.reload()

    def reload(self, *, part_id: int | None = None, job_id: int | None = None) -> None:
        """Call this after any change to the workspace. An id chooses that part or job."""
        self.parts, self.jobs = self.workspace.parts.all(), self.workspace.jobs.all()
        part_id = part_id or (self.part.id if self.part else None)
        job_id = job_id or (self.job.id if self.job else None)
        self.part = next((part for part in self.parts if part.id == part_id), self.parts[0] if self.parts else None)
        self.job = next((job for job in self.jobs if job.id == job_id), self.jobs[0] if self.jobs else None)
        self.changed.emit()

    def say(self, text: str, level: Level = Level.INFO) -> None:
        self.said.emit(level, text)

    def go_to(self, tab: str) -> None:
        self.tab_wanted.emit(tab)

    def complain(self, error: BaseException) -> None:
        """Show a failure. One that the program did not foresee also stops the arm."""
        if isinstance(error, PegwrightError):
            self.say(str(error), Level.BAD)
            return
        self.station.stop("The program met an error.")
        log.error("Unexpected error", exc_info=error)
        self.say(
            f"The program met an error and stopped the arm ({type(error).__name__}: {error}). Your work is saved. "
            "Press Reset and try again.",
            Level.BAD,
        )
