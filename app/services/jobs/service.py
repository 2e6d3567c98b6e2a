"""What the API offers for jobs."""

from __future__ import annotations

from app.services.session import Service
from core.motion.insertion import Insert
from database import Job


class JobService(Service):
    def create(self, name: str) -> Job:
        """For the present cell. Where the arm feels force, it starts with an insertion to demonstrate."""
        setup = self._session.station.setup
        steps = [Insert()] if setup.abilities and setup.abilities.force else []
        with self._change(f"Created the job '{name}'") as workspace:
            return workspace.jobs.create(name, steps, setup.name)

    def rename(self, job: Job, name: str) -> None:
        with self._change("Renamed a job", job.name, name) as workspace:
            workspace.jobs.rename(job.id, name)

    def delete(self, job: Job) -> None:
        with self._change(f"Deleted the job '{job.name}'") as workspace:
            workspace.jobs.delete(job.id)
