"""One press of Start: the run, and the saving of its cycles."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from threading import Lock

from app.usecases.program import Program, needs_of
from app.usecases.runs import record_of, start_run
from core.assembly.activity import Activity
from core.assembly.run import JobRun, RunOptions
from database import Cycle, Workspace


class Run:
    def __init__(
        self, workspace: Workspace, program: Program, options: RunOptions, begin: Callable[[Activity], Future[None]]
    ) -> None:
        """`begin` is the station's `run`, which may refuse."""
        self._workspace, self._lock = workspace, Lock()
        self._number: int | None = None
        self.program, job = program, program.job
        self.activity = JobRun(program.cycle, options, program.signals, job.handshake, needs_of(job))
        begin(self.activity).add_done_callback(lambda outcome: self.activity.end(outcome.exception()))

    def save(self) -> list[Cycle]:
        """The cycles that have ended since the last call. If they cannot be kept, no further cycle begins."""
        activity, program, saved = self.activity, self.program, []
        with self._lock:
            while activity.ended:
                ended = activity.ended.popleft()
                record = record_of(ended.cycle, ended.error, program.versions, dry=activity.options.dry)
                try:
                    self._number = self._number or start_run(self._workspace, program.job, program.setup)
                    self._workspace.history.record(self._number, record)
                except Exception:
                    activity.finish()
                    raise
                saved.append(record)
        return saved
