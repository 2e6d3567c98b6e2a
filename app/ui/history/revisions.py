"""Comparing the chosen job's revisions, and bringing one back."""

from __future__ import annotations

from app.runtime.supervisor import RUN_UNDER_WAY
from app.services.revisions import job_differences
from app.services.wording import counted
from app.ui.presenter import Presenter
from app.ui.workbench import Workbench
from database import Job
from widgets.common import Level, Text, block
from widgets.common.dialogs import ask
from widgets.history.records import RevisionsPage
from widgets.history.table import Line

NO_JOB = "There is no job yet."
UNITS = "Values with no unit are in metres, radians and seconds. The audit trail says who made each revision, and when."


class RevisionsPresenter(Presenter):
    title = "Revisions"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.tab: RevisionsPage = RevisionsPage()
        self._revisions: list[Job] = []  # the newest first
        self._why_not = ""
        for box in (self.tab.older, self.tab.newer):
            box.activated.connect(self._compare)
        self.tab.bring_back.clicked.connect(self._ask)

    def refresh(self) -> None:
        tab, job = self.tab, self.bench.job
        if not job or self._revisions[:1] != [job]:
            self._revisions = self.bench.catalog.jobs.history(job.id) if job else []
            tab.title.setText(job.name if job else NO_JOB)
            for box, place in ((tab.older, 1), (tab.newer, 0)):
                box.clear()
                box.addItems([f"Revision {one.revision}" + ", in use" * (one == job) for one in self._revisions])
                box.setCurrentIndex(min(place, box.count() - 1))
                block(box, "" if job else NO_JOB)
            self._compare()

    def tick(self) -> None:
        self.tab.bring_back.block(self._why_not or (RUN_UNDER_WAY if self.bench.station.supervisor.run else ""))

    def _compare(self) -> None:
        tab, revisions, self._why_not = self.tab, self._revisions, NO_JOB
        tab.table.clear()
        tab.note.setText("")
        if revisions:
            older, newer = revisions[tab.older.currentIndex()], revisions[tab.newer.currentIndex()]
            found = job_differences(older, newer)
            tab.table.insert(0, [Line(None, one) for one in found])
            tab.note.setText(f"{counted(len(found), 'difference')}. {UNITS}")
            tab.bring_back.setText(f"Bring back revision {older.revision}")
            self._why_not = "" if job_differences(revisions[0], older) else "The job is already like that revision."
        self.tick()

    def _ask(self) -> None:
        def bring_back() -> None:
            new = self.bench.api.revisions.bring_back(job, earlier)
            self.bench.say(f"Revision {new.revision} is now in use. Begin with a dry run.", Level.GOOD)

        job, earlier = self._revisions[0], self._revisions[self.tab.older.currentIndex()]
        note = (
            f"Its steps, poses and wiring become revision {job.revision + 1} of '{job.name}', and every revision is "
            "kept. If a fixture has been moved since, the arm will go to where it stood then."
        )
        ask(self.tab, f"Bring back revision {earlier.revision}?", Text(note), "Bring it back", bring_back)
