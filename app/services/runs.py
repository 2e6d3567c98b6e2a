"""What the API offers for running jobs. `station.supervisor` publishes what then happens."""

from __future__ import annotations

from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import replace
from threading import Lock

from app.runtime.cell_devices import CellChoice, Devices, remembered_choice
from app.runtime.cell_setup import CellSetup
from app.runtime.supervisor import LoadedJob, Run
from app.services.jobs.loading import load_job
from app.services.roles import Role
from app.services.session import Service, Session
from core.errors import BadInput
from core.jobs import JobCause, RunOptions, parts_of
from core.progress import Progress
from database import Job, Unit


class RunService(Service):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._lock = Lock()
        self._kept: tuple[object, LoadedJob] | None = None  # after all that it was made from

    def load(self, job: Job, setup: CellSetup | None = None) -> LoadedJob:
        """Raises `BadInput` with the first thing that the job or the cell lacks. Slow, unless it was loaded last."""
        setup, used = setup or self._session.station.setup, parts_of(job.steps)
        source = job, setup, [part for part in self._catalog.parts.all() if part.id in used]
        with self._lock:
            if not self._kept or self._kept[0] != source:
                self._kept = source, load_job(self._catalog, job, setup)
            return self._kept[1]

    def connect_for(self, job: Job, choice: CellChoice, password: str = "", progress: Progress | None = None) -> None:
        """Open a cell for this job. Whatever the job or the cell lacks is refused before an arm is powered.

        The choice is not stored.
        """

        def approve(devices: Devices) -> None:
            if error := devices.arm_error or devices.camera_error:
                raise BadInput(str(error), error.cause)
            self.load(job, devices.setup)

        if choice.model_dump() != remembered_choice(self._catalog).model_dump():
            self._session.require("Connected other devices")
        station = self._session.station
        if choice.simulated and station.setup.simulated and choice.kind == station.choice.kind:
            self.load(job)
        else:
            station.connect(choice, password, progress, approve)
        station.vision.warm_up()

    def start(self, job: Job, options: RunOptions, unit: Unit | None = None) -> Run:
        """Raises `BadInput`, and then nothing has moved. `unit` is that of the first cycle."""
        if job != self._catalog.jobs.newest(job.id):
            raise BadInput(f"'{job.name}' has changed meanwhile. Look at it, and try again.", JobCause.JOB_CHANGED)
        what = f"Started {'a dry run of ' * options.dry}'{job.name}', revision {job.revision}"
        role = Role.TECHNICIAN if options.dry or options.stepwise else Role.OPERATOR
        # The line starts every single cycle, and the history has each of those.
        with nullcontext() if self._session.for_line else self._session.production(what, role):
            return self._session.station.supervisor.start(self.load(job), options, self._attributed(unit or Unit()))

    def identify(self, run: Run, unit: Unit) -> None:
        """Name the unit of the run's next cycle."""
        run.next_unit = self._attributed(unit)

    def recover(self) -> Future[None]:
        """Withdraw the tool slowly along its axis. It keeps what it holds."""
        with self._session.production("Began to withdraw the tool"):
            return self._session.station.supervisor.recover()

    def _attributed(self, unit: Unit) -> Unit:
        return replace(unit, operator=unit.operator or self._session.who)
