"""The one state machine, over the run supervisor."""

from __future__ import annotations

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from time import monotonic, sleep

from app.api import Pegwright
from app.link.causes import LinkCause
from app.link.packml import IN_CYCLE, STOPS, TAKEN_IN, Command, State
from app.link.results import Results
from app.runtime.simulated_operator import fit_connector, reload_cell
from app.runtime.supervisor import CycleSaved, Run, RunEvent, must_recover, needs_of
from core.devices import DeviceCause
from core.errors import BadInput, Cancelled, Cause, GeneralCause, PegwrightError
from core.jobs import RunOptions, RunState
from database import Job, Unit

HEARTBEAT_TIMEOUT_S = 1.0
HEARTBEAT_PERIOD_S = 0.1  # of the station's own
MAX_TICK_S = 0.1  # a longer one is this computer's own stall, during which heartbeats lay unread
RELOAD_POLL_S = 0.005

PLAIN_STOPS = DeviceCause.STOP_REQUESTED, LinkCause.STOPPED_BY_LINE, LinkCause.LINK_CLOSED  # any other is a fault
STATE_OF_RUN = {
    RunState.RUNNING: State.EXECUTE,
    RunState.PAUSING: State.HOLDING,
    RunState.PAUSED: State.HELD,
    RunState.WAITING: State.SUSPENDED,
    RunState.ENDED: State.EXECUTE,  # until its cycle is saved
}

log = logging.getLogger(__name__)


@dataclass
class Heartbeat:
    """Of one peer."""

    heard_at: float = -HEARTBEAT_TIMEOUT_S  # by `Machine.now`


class Machine:
    """One thread calls it, and ticks it about every 10 ms. No call waits for the disk or for a move.

    Any thread may read it. While the window is in control, the state only follows what the station does.
    """

    def __init__(self, api: Pegwright, clock: Callable[[], float] = monotonic) -> None:
        self._api, self._station, self._clock = api, api.station, clock
        self._ticked_at = clock()
        self._worker = ThreadPoolExecutor(1, "line")
        self._work: Future[Run | None] | None = None
        self._run: Run | None = None
        self._heartbeat = Heartbeat()  # of the peer that sent Start
        self._loaded_for: int | None = None  # the job whose parts lie in a simulated cell
        self.now = 0.0  # the seconds for which it has listened
        self.state, self.in_control = State.STOPPED, False
        self.error: PegwrightError | None = None
        self._station.supervisor.listeners.append(self._hear)
        api.session.listeners.append(self._read_jobs)
        self._read_jobs()
        self.results = Results.stored_in(api.catalog)
        self.job = self.results.job

    def close(self) -> None:
        """What the line has set going does not go on unwatched."""
        if self._station.control.line and self.state in (State.RESETTING, *IN_CYCLE):
            self._halt("The link was turned off.", LinkCause.LINK_CLOSED)
        self._worker.shutdown()
        self._station.supervisor.listeners.remove(self._hear)
        self._api.session.listeners.remove(self._read_jobs)

    @property
    def values(self) -> dict[str, object]:
        """By the names of the input registers."""
        arm = self._station.arm_state
        return self.results.values | {
            "state": self.state,
            "heartbeat": int(self.now / HEARTBEAT_PERIOD_S),
            "job": self.job,
            "error": self.error.cause if self.error else 0,
            "control": self.in_control,
            "force": arm.force_n if arm else 0.0,
        }

    def command(self, number: int, heartbeat: Heartbeat, job: int = 0, markings: tuple[str, ...] = ()) -> None:
        """Raises `BadInput`, and then nothing has changed. `markings` are the serial number, lot and operator."""
        if number in STOPS:
            cause = LinkCause.STOPPED_BY_LINE if number == Command.STOP else LinkCause.ABORTED_BY_LINE
            self._halt(f"{cause.summary}.", cause)
            return
        self.tick()
        if number not in TAKEN_IN:
            raise BadInput(f"There is no command {number}.", LinkCause.UNKNOWN_COMMAND)
        command = Command(number)
        with self._station.control.as_line():
            self._station.control.require()
        if self.state not in TAKEN_IN[command]:
            raise BadInput(f"{command.name} is not taken in {self.state.name}.", LinkCause.WRONG_STATE)
        match command:
            case Command.RESET:
                self._unlatch(State.RESETTING)
                self._work = self._worker.submit(self._reset)
            case Command.CLEAR:
                self._unlatch(State.CLEARING)
            case Command.START:
                self._take_start(job, Unit(*markings), heartbeat)
            case Command.HOLD:
                self._enter(State.HOLDING)
            case Command.UNHOLD:
                self._enter(State.UNHOLDING)

    def tick(self) -> None:
        before, self._ticked_at = self._ticked_at, self._clock()
        self.now += min(self._ticked_at - before, MAX_TICK_S)
        if self._work and self._work.done():
            work, self._work = self._work, None
            self._end_work(work)
        latch, line = self._station.latch, self._station.control.line
        if line and not self.in_control and self.state not in (State.STOPPED, State.ABORTED):
            self._enter(State.STOPPING)  # the window's last cycle is still being saved
        self.in_control = line
        if not line:
            self._mirror(latch)
        elif latch and self._is_news(latch):
            self._halt(str(latch), latch.cause)
        elif self.state in IN_CYCLE and not self._alive(self._heartbeat):
            self._halt("The PLC's heartbeat stood still.", LinkCause.HEARTBEAT_LOST)
        elif self.state in (State.STOPPING, State.ABORTING, State.CLEARING):
            if not (self._work or self._station.supervisor.run):
                self._enter(State.ABORTED if self.state is State.ABORTING else State.STOPPED)
        elif self.state in IN_CYCLE and self._run:
            self._follow(self._run)

    def _take_start(self, number: int, unit: Unit, heartbeat: Heartbeat) -> None:
        if not (job := self._jobs.get(number)):
            raise BadInput(f"No job has the number {number}.", LinkCause.UNKNOWN_JOB)
        if refusal := self._station.setup.refusal(needs_of(job)):
            raise refusal
        if not self._alive(heartbeat):
            raise BadInput("The PLC's heartbeat stands still.", LinkCause.NO_HEARTBEAT)
        self.job, self._heartbeat, self._run = number, heartbeat, None
        self._enter(State.STARTING)
        self._work = self._worker.submit(self._start, job, unit)

    def _unlatch(self, state: State) -> None:
        """Here, and never on the worker, which could clear a Stop that came after the command."""
        self._station.reset()
        self.error = None
        self._enter(state)

    def _halt(self, reason: str, cause: Cause) -> None:
        self._station.stop(reason, cause)
        if self.state in (State.ABORTING, State.ABORTED):
            return
        if cause in PLAIN_STOPS:
            self._enter(State.STOPPED if self.state is State.STOPPED else State.STOPPING)
        else:
            self.error = PegwrightError(reason, cause)
            self._enter(State.ABORTING)

    def _is_news(self, latch: PegwrightError) -> bool:
        stopped = self.state in (State.STOPPING, State.STOPPED) and latch.cause in PLAIN_STOPS
        return not stopped and self.state not in (State.ABORTING, State.ABORTED)

    def _alive(self, heartbeat: Heartbeat) -> bool:
        return self.now - heartbeat.heard_at < HEARTBEAT_TIMEOUT_S

    def _mirror(self, latch: PegwrightError | None) -> None:
        run, self.error = self._station.supervisor.run, latch if latch and latch.cause not in PLAIN_STOPS else None
        if self._work:  # what the line had begun is being given up
            self._enter(State.STOPPING)
        elif run:
            self.job = run.loaded.job.id
            self._enter(STATE_OF_RUN[run.activity.state])
        elif self._station.status().doing is not None:
            self._enter(State.EXECUTE)
        else:
            self._enter(State.ABORTED if self.error else State.STOPPED)

    def _follow(self, run: Run) -> None:
        activity = run.activity
        if not run.ended.is_set():
            if self.state is State.HOLDING:
                activity.pause()  # at each tick, since a cycle that has not had its first takes no pause
            elif self.state is State.UNHOLDING:
                activity.resume()
            if self.state is not State.HOLDING or activity.state is RunState.PAUSED:
                self._enter(STATE_OF_RUN[activity.state])
        elif fault := self._station.latch or run.save_error:
            self._halt(str(fault), fault.cause)
        else:
            self.error = run.error
            self._enter(State.COMPLETED)

    def _end_work(self, work: Future[Run | None]) -> None:
        error = work.exception()
        if error and not isinstance(error, PegwrightError):
            self._station.net.catch(error)
            error = PegwrightError("The program met an error.", GeneralCause.UNEXPECTED)
        if self.state not in (State.RESETTING, State.STARTING) or not self._station.control.line:
            return
        if isinstance(error, PegwrightError):
            fault = self._station.latch or error
            self._halt(str(fault), fault.cause)
        else:
            self._run = work.result()
            self._enter(STATE_OF_RUN[self._run.activity.state] if self._run else State.IDLE)

    def _enter(self, state: State) -> None:
        if state is not self.state:
            self.state = state
            log.info("Line: %s. %s", state.name, self.error or "")

    # These run on the worker.

    def _reset(self) -> None:
        station = self._station
        with station.control.as_line():
            if must_recover(self._jobs.values(), station.setup, station.status().base_from_tool):
                self._require_still(State.RESETTING)
                self._api.runs.recover().result()
            self._loaded_for = None
            if job := self._jobs.get(self.job):
                self._reload(job, State.RESETTING)

    def _start(self, job: Job, unit: Unit) -> Run:
        with self._station.control.as_line():
            self._api.runs.load(job)
            self._reload(job, State.STARTING)
            self._require_still(State.STARTING)
            return self._api.runs.start(job, RunOptions(), unit)

    def _reload(self, job: Job, during: State) -> None:
        """Of a simulated cell, as an operator would a real one."""
        if not (scenario := self._station.scenario):
            return
        if job.id != self._loaded_for:
            self._require_still(during)
            fit_connector(scenario, job)
            reload_cell(scenario, job)
            self._loaded_for = job.id
        while scenario.reloading:
            self._require_still(during)
            sleep(RELOAD_POLL_S)

    def _require_still(self, state: State) -> None:
        if self.state is not state:
            raise Cancelled("It was stopped meanwhile.", GeneralCause.CANCELLED)

    # And these on the threads that save.

    def _hear(self, event: RunEvent) -> None:
        if isinstance(event, CycleSaved):
            self.results = self.results.after(event)

    def _read_jobs(self, *_: object) -> None:
        self._jobs = {job.id: job for job in self._api.catalog.jobs.all()}
