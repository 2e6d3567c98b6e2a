"""Starting, pausing and following a run, and Recover."""

from __future__ import annotations

from concurrent.futures import Future

from PySide6.QtCore import QObject, QTimer

from app.runtime.station import Status
from app.runtime.supervisor import Run
from app.services.jobs.edits import adopted, belongs, unlabelled_connector
from app.services.jobs.program import Program, must_recover, sockets_in
from app.services.wording import counted
from app.ui.assemble.job_loader import JobLoader
from app.ui.assemble.simulator import SimulatorPresenter
from app.ui.workbench import Workbench
from core.errors import BadInput
from core.jobs import JobRun, RunOptions, RunState
from core.motion.insertion import IN_CONTACT, recovery
from database import Job
from widgets.assemble.tab import SEVERAL, AssembleTab
from widgets.common.controls import Level, Text, block
from widgets.common.dialogs import ask
from widgets.common.trace_plots import NO_TRACE

FOLLOW_MS = 80
LOCKED = "A run is under way."


class RunPresenter(QObject):
    def __init__(self, bench: Workbench, tab: AssembleTab, simulator: SimulatorPresenter) -> None:
        super().__init__()
        self._bench, self._card, self._plots, self._simulator = bench, tab.run, tab.plots, simulator
        self._loader = JobLoader(bench)
        self._run: Run | None = None
        self._last: Run | None = None  # that has ended, for as long as what it says holds
        self._saving = False
        self._recovery: Future[None] | None = None
        self._timer = QTimer(self, interval=FOLLOW_MS)  # its own, since a run goes on while another tab is in sight
        self._timer.timeout.connect(self._follow)

        card = self._card
        card.start.clicked.connect(self._start)
        card.go_on.clicked.connect(lambda: self.activity.go_on() if self.activity else None)
        card.pause.clicked.connect(lambda: self.activity.pause() if self.activity else None)
        card.finish.clicked.connect(lambda: self.activity.finish() if self.activity else None)
        card.recover.clicked.connect(self._recover)
        card.check.clicked.connect(self._check)
        card.to_labels.clicked.connect(self._to_labels)
        card.to_history.clicked.connect(lambda: bench.go_to("History"))

    @property
    def activity(self) -> JobRun | None:
        return self._run.activity if self._run else None

    @property
    def job(self) -> Job | None:
        """The one that runs, whichever is chosen in the catalog."""
        return self._run.program.job if self._run else self._bench.job

    @property
    def program(self) -> Program | None:
        return self._run.program if self._run else self._loader.program

    @property
    def levels(self) -> list[Level] | None:
        """How far the cycle has come, or came, through each step."""
        if not (run := self._run or self._last):
            return None
        activity = run.activity
        at = activity.cycle.number - 1  # it goes home first
        level = Level.BAD if activity.error else Level.INFO
        return [Level.GOOD if n < at else level if n == at else Level.OFF for n in range(len(run.program.job.steps))]

    def tick(self) -> None:
        status = self._bench.station.status()
        if not self._run:
            self._loader.tick()
        if self._last and (self._last.program is not self._loader.program or status.doing is not None):
            self._last = None
            self._plots.show_trace(NO_TRACE)
        for widget in (self._card.repeat, self._card.count, self._card.stepwise, self._card.dry):
            block(widget, LOCKED if self._run else "")
        self._card.count.setVisible(self._card.repeat.currentText() == SEVERAL)
        if self._run:
            self._show_running(self._run)
        else:
            self._show_idle(status)

    def close(self) -> None:
        self._timer.stop()
        if self._run:
            self._run.save()
        self._run = self._last = None  # Ruckig complains of any of its objects that is left at the program's end

    def _show_idle(self, status: Status) -> None:
        bench, card, job, setup = self._bench, self._card, self._bench.job, self._bench.station.setup
        stuck = bool(self._recovery) or (
            status.doing is None and must_recover(bench.jobs, setup, status.base_from_tool)
        )
        why_not = status.why_not_now or (IN_CONTACT if stuck else self._loader.why_not or self._simulator.why_not)
        card.start.block(why_not)
        card.recover.block(status.why_not_now)
        card.check.block(status.why_not_now)
        for button in (card.pause, card.finish):
            button.block("No run is under way.")
        card.start.show()
        card.go_on.hide()
        card.recover.setVisible(stuck)
        card.check.setVisible(bool(job and setup.abilities and not belongs(job, setup) and not setup.simulated))
        card.to_labels.setVisible(bool(job and unlabelled_connector(job)) and not bench.tasks.in_front)
        card.to_history.setVisible(self._last is not None)
        last = self._last.activity if self._last else None
        if status.stopped:
            self._say(Level.BAD, "Stopped", why_not)
        elif self._recovery:
            self._say(Level.INFO, "Recovering", "The tool withdraws slowly, and keeps what it holds.")
        elif last and last.error and not stuck:
            self._say(Level.BAD, "The last run failed", str(last.error))
        elif stuck:
            self._say(Level.WARNING, "Recover first", f"{last.error if last and last.error else ''} {why_not}".strip())
        elif last:
            self._say(Level.GOOD, "Done", f"{_progress(last)} {why_not}".strip())
        elif not job and (task := bench.tasks.in_front):
            self._say(Level.OFF, "No job yet", f"{task.title} is under way.")
        elif why_not:
            self._say(Level.OFF, "Not ready" if status.doing is None else "The arm is busy", why_not)
        else:
            self._say(Level.OFF, "Ready", "Start takes the arm home and runs the steps. Keep your hands out.")

    def _show_running(self, run: Run) -> None:
        card, activity = self._card, run.activity
        state, options, line = activity.state, activity.options, run.program.job.handshake.start_input
        for button in (card.start, card.recover, card.check, card.to_labels, card.to_history):
            button.hide()
        card.start.block(LOCKED)
        card.go_on.show()
        paused = state in (RunState.PAUSING, RunState.PAUSED)
        card.go_on.setText("Continue" if not paused else "Next step" if options.stepwise else "Resume")
        resting = state in (RunState.WAITING, RunState.PAUSED)
        card.go_on.block(self._simulator.why_not if resting else "The arm is at work.")
        card.pause.block("" if state is RunState.RUNNING else "The arm is not running.")
        last = activity.finishing or (activity.good + 1 == options.cycles and state is not RunState.WAITING)
        card.finish.block("This cycle is the last." if last else "")
        title = (
            f"Cycle {activity.good + 1}" + (f" of {options.cycles}" if options.cycles else "") + ", dry" * options.dry
        )
        match state:
            case RunState.WAITING:
                call = "press Continue" + ("" if line is None or options.dry else f" or switch input {line} on")
                self._say(Level.GOOD, "Waiting", f"{_progress(activity)} Reload, take your hands out, and {call}.")
            case RunState.PAUSED:
                hint = f"Next: {activity.cycle.doing}. " if activity.cycle.doing else ""
                self._say(Level.WARNING, "Paused", f"{hint}Move nothing: the arm goes on by what it has seen.")
            case RunState.PAUSING:
                self._say(Level.WARNING, "Pausing", "The arm comes to rest once its tool touches nothing.")
            case RunState.RUNNING:
                self._say(Level.INFO, title, activity.doing)

    def _say(self, level: Level, title: str, hint: str) -> None:
        self._card.state.set(level, title)
        self._card.hint.setText(hint)

    def _start(self) -> None:
        bench, card = self._bench, self._card
        self.tick()
        if card.start.why_not or not (program := self._loader.program):
            return
        options = RunOptions(card.cycles, card.stepwise.isChecked(), card.dry.isChecked())
        run = Run(bench.workspace, program, options)
        bench.station.run(run.activity)
        self._run, self._last = run, None
        self._simulator.begin_run()
        self._timer.start()
        self.tick()

    def _recover(self) -> None:
        bench, setup = self._bench, self._bench.station.setup
        if setup.places:
            self._recovery = bench.station.run(recovery(setup.places, sockets_in(bench.jobs, setup)))
            self._timer.start()

    def _to_labels(self) -> None:
        if job := self._bench.job:
            self._bench.choose(connector_id=unlabelled_connector(job))
            self._bench.go_to("Annotate")

    def _check(self) -> None:
        bench, setup = self._bench, self._bench.station.setup
        if job := bench.job:

            def adopt() -> None:
                if bench.station.setup is not setup or self._run:
                    raise BadInput("The cell has changed meanwhile. Cancel, and check the job again.")
                adopted(bench.workspace, job, setup)
                bench.reload()

            note = (
                f"'{job.name}' comes from {job.cell or 'a simulated cell'}. Its poses mean nothing here, so each "
                "insert and move step must be shown again. Check that its digital lines are wired as its steps and "
                "its Wiring say, and begin with a dry run."
            )
            ask(self._card, "Take the job over to this cell?", Text(note), "Take it over", adopt)

    def _follow(self) -> None:
        if self._recovery and self._recovery.done():
            outcome, self._recovery = self._recovery, None
            if error := outcome.exception():
                self._bench.complain(error)
        if run := self._run:
            self._follow_run(run)
        elif not self._recovery:
            self._timer.stop()

    def _follow_run(self, run: Run) -> None:
        bench, activity = self._bench, run.activity
        state = activity.state  # read first, so that what is read below is final if it has ended

        def saved() -> None:
            self._saving = False
            bench.reload()

        if self._plots.isVisible() or state is RunState.ENDED:
            self._plots.show_trace(activity.cycle.trace)
        self._simulator.follow(activity, run.program.job)
        if self._saving:
            return
        if run.unsaved:
            self._saving = True
            bench.tasks.submit("", lambda _: run.save(), ended=saved)
        elif state is RunState.ENDED:
            self._run, self._last = None, run
            if activity.error:
                bench.complain(activity.error)


def _progress(activity: JobRun) -> str:
    if not activity.good:
        return "No cycle was run."
    kind = "dry cycle" if activity.options.dry else "good cycle"
    took = "" if activity.options.dry else f", the last in {activity.cycle.seconds:.1f} s"
    return f"{counted(activity.good, kind)}{took}."
