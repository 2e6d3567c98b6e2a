"""Comparing a job's revisions, and bringing an earlier one back."""

from __future__ import annotations

from app.services.differences import Difference, differences, in_two_texts, step_differences
from app.services.session import Service
from database import Job


def job_differences(old: Job, new: Job) -> list[Difference]:
    rest = ({"Cell": job.cell, "Wiring": job.handshake} for job in (old, new))
    return step_differences(old.steps, new.steps) + differences(*rest)


def old_and_new(old: Job, new: Job | None) -> tuple[str, str]:
    """For the audit trail. `new` is about to become the next revision, or None if the job is deleted."""
    if new is None:
        return in_two_texts(step_differences(old.steps, ()))[0], ""
    numbers = Difference("Revision", str(old.revision), str(old.revision + 1))
    return in_two_texts([*job_differences(old, new), numbers])


class RevisionService(Service):
    def bring_back(self, job: Job, earlier: Job) -> Job:
        """Its steps and wiring become a new revision, for the cell in which they were taught. None is lost."""
        self._session.station.supervisor.require_no_run()
        what = f"Brought back revision {earlier.revision} of '{job.name}'"
        with self._change(what, *old_and_new(job, earlier)) as workspace:
            return workspace.jobs.revise(job.id, earlier.steps, earlier.cell, job.revision, earlier.handshake)
