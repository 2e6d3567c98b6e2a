"""Starting, pausing and following a run, and Recover."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from time import monotonic

from PySide6.QtCore import QObject, Qt, Signal

from app.runtime.station import Status
from app.runtime.supervisor import RUN_UNDER_WAY, CycleSaved, LoadedJob, Run, RunEvent
from app.services.jobs.edits import awaiting_model, belongs
from app.services.wording import counted
from app.ui.assemble.unit import UnitPresenter
from app.ui.workbench import Workbench
from core.errors import BadInput, PegwrightError
from core.jobs import JobCycle, JobRun, RunOptions, RunState, parts_of
from core.jobs.steps.insert import InsertResult
from core.motion import MotionCause
from database import Job
from widgets.assemble.tab import SEVERAL, RunCard, UnitCard
from widgets.common import Level, Text, block
from widgets.common.dialogs import ask
from widgets.common.trace_plots import NO_TRACE, TracePlots

PLOT_PERIOD_S = 0.08
LOADING = "The job's models are being loaded."
NO_JOB = "There is no job to run. Add one, with the + beside Jobs."


class RunPresenter(QObject):
    """It shows the supervisor's run, whoever has started it."""

    _heard = Signal(object)  # a `RunEvent`, from the run's thread
    _recovered = Signal(Future)

    def __init__(self, bench: Workbench, card: RunCard, unit: UnitCard, plots: TracePlots) -> None:
        super().__init__()
        self._bench, self._card, self._plots, self._supervisor = bench, card, plots, bench.station.supervisor
        self._loader, self._unit = _Loader(bench), UnitPresenter(bench, unit)
        self._run: Run | None = None  # until its end has been heard of
        self._last: Run | None = None  # that has ended, for as long as what it says holds
        self._recovery: Future[None] | None = None
        self._plotted_at = 0.0
        self._heard.connect(self._hear, Qt.ConnectionType.QueuedConnection)
        self._recovered.connect(self._end_recovery, Qt.ConnectionType.QueuedConnection)
        self._listener = self._heard.emit
        self._supervisor.listeners.append(self._listener)

        card.start.clicked.connect(self._start)
        card.go_on.clicked.connect(self._go_on)
        card.pause.clicked.connect(lambda: self._steer(JobRun.pause))
        card.finish.clicked.connect(lambda: self._steer(JobRun.finish))
        card.recover.clicked.connect(self._recover)
        card.check.clicked.connect(self._ask_to_adopt)
        card.to_labels.clicked.connect(self._to_labels)
        card.to_history.clicked.connect(lambda: bench.go_to("History"))

    @property
    def activity(self) -> JobRun | None:
        return self._run.activity if self._run else None

    @property
    def loaded(self) -> LoadedJob | None:
        return self._run.loaded if self._run else self._loader.loaded

    @property
    def job(self) -> Job | None:
        """The one that runs, whichever is chosen in the catalog."""
        return self._run.loaded.job if self._run else self._bench.job

    @property
    def levels(self) -> list[Level] | None:
        """How far the cycle has come, or came, through each step."""
        if not (run := self._run or self._last):
            return None
        cycle = run.activity.cycle
        levels = {
            step.id: Level.WARNING if step.policy.skip and not step.assembles else Level.BAD
            for step in run.loaded.job.steps
            if step.id in cycle.failed
        }
        levels |= {cycle.current.id: Level.BAD if run.error else Level.INFO} if cycle.current else {}
        return [
            Level.GOOD if step.id in cycle.completed else levels.get(step.id, Level.OFF)
            for step in run.loaded.job.steps
        ]

    def enter(self) -> None:
        self._unit.take_up()

    def tick(self) -> None:
        card, status = self._card, self._bench.station.status()
        self._unit.tick()
        if not self._run:
            self._loader.tick()
        if self._last and (self._last.loaded is not self._loader.loaded or status.doing is not None):
            self._last = None
            self._plot(None)
        for widget in (card.repeat, card.count, card.stepwise, card.dry):
            block(widget, RUN_UNDER_WAY if self._run else "")
        card.count.setVisible(card.repeat.currentText() == SEVERAL)
        if self._run:
            self._show_running(self._run)
        else:
            self._show_idle(status)

    def close(self) -> None:
        self._supervisor.wait()
        if self._listener in self._supervisor.listeners:
            self._supervisor.listeners.remove(self._listener)
        self._unit.tick()
        self._run = self._last = None  # Ruckig complains of any of its objects that is left at the program's end

    def _hear(self, event: RunEvent) -> None:
        if self._listener not in self._supervisor.listeners:  # the window has closed since
            return
        if isinstance(event, CycleSaved):
            self._bench.reload()
        elif event.state is not RunState.ENDED:
            self._run, self._last = event.run, None
        else:
            self._run, self._last = None, event.run
            self._plot(event.run.activity.cycle)
            if event.run.error:
                self._bench.complain(event.run.error)

    def _plot(self, cycle: JobCycle | None) -> None:
        self._plots.show_trace(cycle.recording.trace if cycle else NO_TRACE)
        results = list(cycle.results.values()) if cycle else []
        matings = [(one.curve, one.envelope) for one in results if isinstance(one, InsertResult) and one.curve]
        self._plots.show_mating(*(matings[-1] if matings else ()))

    def _show_idle(self, status: Status) -> None:
        bench, card, job, setup = self._bench, self._card, self._bench.job, self._bench.station.setup
        refusal, recovering = self._supervisor.refusal(bench.jobs), self._recovery is not None
        stuck = recovering or bool(refusal and refusal.cause is MotionCause.IN_CONTACT)
        why_not = str(refusal or "") or self._loader.why_not
        card.start.block(why_not)
        card.recover.block(status.why_not_now)
        card.check.block(status.why_not_now)
        for button in (card.pause, card.finish):
            button.block("No run is under way.")
        card.start.show()
        card.go_on.hide()
        card.recover.setVisible(stuck)
        card.check.setVisible(bool(job and setup.abilities and not belongs(job, setup) and not setup.simulated))
        card.to_labels.setVisible(bool(job and awaiting_model(job)) and not bench.tasks.in_front)
        card.to_history.setVisible(self._last is not None)
        last, error = self._last, self._last.error if self._last else None
        if status.stopped:
            self._say(Level.BAD, "Stopped", why_not)
        elif recovering:
            self._say(Level.INFO, "Recovering", "The tool withdraws slowly, and lets go only of a latched plug.")
        elif stuck:
            self._say(Level.WARNING, "Recover first", f"{error or ''} {why_not}".strip())
        elif error:
            bad = last.activity.bad_in_a_row if last else 0
            self._say(Level.BAD, f"{bad} bad cycles in a row" if bad > 1 else "The last run failed", error.numbered)
        elif last:
            level = Level.WARNING if last.activity.bad else Level.GOOD
            self._say(level, "Done", f"{_progress(last.activity)} {why_not}".strip())
        elif not job and (task := bench.tasks.in_front):
            self._say(Level.OFF, "No job yet", f"{task.title} is under way.")
        elif why_not:
            self._say(
                Level.OFF,
                "Line in control" if status.locked_out else "Not ready" if status.doing is None else "The arm is busy",
                why_not,
            )
        else:
            self._say(Level.OFF, "Ready", "Start takes the arm home and runs the steps. Keep your hands out.")

    def _show_running(self, run: Run) -> None:
        card, activity, scenario = self._card, run.activity, self._bench.station.scenario
        state, options, line = activity.state, activity.options, run.loaded.job.handshake.start_input
        if self._plots.isVisible() and monotonic() - self._plotted_at > PLOT_PERIOD_S:
            self._plotted_at = monotonic()
            self._plot(activity.cycle)
        for button in (card.start, card.recover, card.check, card.to_labels, card.to_history):
            button.hide()
        card.start.block(RUN_UNDER_WAY)
        card.go_on.show()
        paused = state in (RunState.PAUSING, RunState.PAUSED)
        card.go_on.setText("Continue" if not paused else "Next step" if options.stepwise else "Resume")
        reloading = "The simulated cell is being reloaded." if scenario and scenario.reloading else ""
        at_rest, locked_out = state in (RunState.WAITING, RunState.PAUSED), self._bench.station.control.refusal
        card.go_on.block(str(locked_out or reloading) if at_rest else "The arm is at work.")
        card.pause.block("" if state is RunState.RUNNING else "The arm is not running.")
        last = activity.finishing or (activity.count + 1 == options.cycles and state is not RunState.WAITING)
        card.finish.block("This cycle is the last." if last else "")
        match state:
            case RunState.WAITING:
                call = "press Continue" + ("" if line is None or options.dry else f" or switch input {line} on")
                failure = activity.cycle.failure
                so_far = f"{failure or _progress(activity)} Reload" if activity.count else "Load the cell"
                level, title = (Level.WARNING, "A bad cycle") if failure else (Level.GOOD, "Waiting")
                self._say(level, title, f"{so_far}, take your hands out, and {call}.")
            case RunState.PAUSED:
                hint = f"Next: {activity.cycle.doing}. " if activity.cycle.doing else ""
                self._say(Level.WARNING, "Paused", f"{hint}Move nothing: the arm goes on by what it has seen.")
            case RunState.PAUSING:
                self._say(Level.WARNING, "Pausing", "The arm comes to rest once its tool touches nothing.")
            case RunState.RUNNING:
                count = f" of {options.cycles}" if options.cycles else ""
                self._say(Level.INFO, f"Cycle {activity.count + 1}{count}{', dry' * options.dry}", activity.doing)

    def _say(self, level: Level, title: str, hint: str) -> None:
        self._card.state.set(level, title)
        self._card.hint.setText(hint)

    def _steer(self, action: Callable[[JobRun], None]) -> None:
        if self.activity:
            action(self.activity)

    def _start(self) -> None:
        card = self._card
        self.tick()
        if not card.start.why_not and (loaded := self._loader.loaded):
            options = RunOptions(card.cycles, card.stepwise.isChecked(), card.dry.isChecked())
            unit = self._unit.entered
            self._run, self._last = self._bench.api.runs.start(loaded.job, options, unit), None
            self._unit.follow(self._run, unit)
            self.tick()

    def _go_on(self) -> None:
        self._unit.hand_over()
        self._steer(JobRun.resume)

    def _recover(self) -> None:
        self._recovery = self._bench.api.runs.recover()
        self._recovery.add_done_callback(self._recovered.emit)

    def _end_recovery(self, outcome: Future[None]) -> None:
        self._recovery = None
        if error := outcome.exception():
            self._bench.complain(error)

    def _to_labels(self) -> None:
        for _, connector_id in awaiting_model(self._bench.job)[:1] if self._bench.job else ():
            self._bench.choose(connector_id=connector_id)
            self._bench.go_to("Annotate")

    def _ask_to_adopt(self) -> None:
        bench, setup = self._bench, self._bench.station.setup
        if job := bench.job:

            def adopt() -> None:
                if bench.station.setup is not setup:
                    raise BadInput(
                        "The cell has changed meanwhile. Cancel, and check the job again.", MotionCause.PLAN_OUTDATED
                    )
                bench.api.jobs.adopt(job)

            note = (
                f"'{job.name}' comes from {job.cell or 'a simulated cell'}. Its poses mean nothing here, so each "
                "Insert and Move step must be taught again. Check that its digital lines are wired as its steps and "
                "its Wiring say, and begin with a dry run."
            )
            ask(self._card, "Take the job over to this cell?", Text(note), "Take it over", adopt)


class _Loader:
    """Keeps the chosen job loaded, so that Start can say what is missing before it is pressed."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._loaded_from: object = None
        self._loading = False
        self.loaded: LoadedJob | None = None
        self.why_not = NO_JOB

    def tick(self) -> None:
        bench, job, setup = self._bench, self._bench.job, self._bench.station.setup
        used = parts_of(job.steps if job else ())
        if (source := (job, setup, [part for part in bench.parts if part.id in used])) == self._loaded_from:
            return
        self.loaded, self.why_not, self._loaded_from = None, LOADING if job else NO_JOB, None
        if self._loading or not job:
            return

        def load() -> tuple[LoadedJob | None, str]:
            try:
                return bench.api.runs.load(job, setup), ""
            except PegwrightError as error:
                return None, str(error)

        def keep(outcome: tuple[LoadedJob | None, str]) -> None:
            self.loaded, self.why_not = outcome

        def ended() -> None:
            self._loading, self._loaded_from = False, source
            self.tick()  # drops it again, if the job or the cell has changed meanwhile

        self._loading = True
        bench.tasks.submit("", lambda _: load(), keep, ended)


def _progress(activity: JobRun) -> str:
    if not activity.count:
        return "No cycle was run."
    if activity.bad:
        return f"{counted(activity.count, 'cycle')}: {activity.good} good and {activity.bad} bad."
    kind = "dry cycle" if activity.options.dry else "good cycle"
    took = "" if activity.options.dry else f", the last in {activity.cycle.recording.seconds:.1f} s"
    return f"{counted(activity.good, kind)}{took}."
