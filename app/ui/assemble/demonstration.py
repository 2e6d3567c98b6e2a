"""Teaching a step by showing it."""

from __future__ import annotations

from concurrent.futures import Future
from functools import partial

from PySide6.QtCore import QObject, QTimer

from app.services.jobs.edits import above_socket, belongs, keep_learnt, likely_connector, replaced, revised
from app.ui.common.jog import NOTHING, JogPresenter
from app.ui.workbench import Workbench
from core.errors import BadInput
from core.jobs.steps import Move
from core.motion.insertion import Demonstration, Insert
from core.sim import BASE_FROM_SOCKET, CONNECTORS, Scenario
from database import Connector, Job
from widgets.assemble.tab import ShowCard
from widgets.common.controls import Level, block
from widgets.common.dialogs import confirm

FOLLOW_MS = 80
SHOW_INSERT = (
    "With the plug gripped, jog or guide it fully into its socket. Then press Learn, and take your hands away."
)
SHOW_SIMULATED = "Choose a plug and press Guide it in. A simulated person then seats it, as you would on a real arm."
SEATED = "The plug is seated. Press Learn: the arm backs out, takes photos and inserts again, in about a minute."
SHOW_MOVE = "Jog or guide the arm to where this step should take it."


class ShowingPresenter(QObject):
    def __init__(self, bench: Workbench, card: ShowCard, jog: JogPresenter) -> None:
        super().__init__()
        self._bench, self._card, self._jog = bench, card, jog
        self._step: tuple[Job, int] | None = None  # that is being shown, by its place
        self._learning: tuple[Demonstration, Future[None]] | None = None
        self._keeping = False
        self._wanted = False  # Learn was pressed, and the arm has yet to come to rest
        self._offered: set[int] = set()  # jobs whose unshown insertion has been opened unasked
        self._guided = False  # the simulated person has been asked
        self._timer = QTimer(self, interval=FOLLOW_MS)
        self._timer.timeout.connect(self._follow)
        card.learn.clicked.connect(self._ask_to_learn)
        card.close_card.clicked.connect(self._close)
        card.helper.clicked.connect(self._help)
        for key, connector in CONNECTORS.items():
            card.sample.addItem(connector.title, key)

    @property
    def is_open(self) -> bool:
        return self._step is not None

    @property
    def why_locked(self) -> str:
        return "A step is being learnt." if self._learning or self._keeping else ""

    def open(self, place: int) -> None:
        if job := self._bench.job:
            bench, card, step = self._bench, self._card, job.steps[place]
            self._step, self._guided = (job, place), False
            likely = likely_connector(step, bench.connector, bench.jobs) if isinstance(step, Insert) else None
            card.show_connectors({connector.id: connector.name for connector in bench.connectors}, likely)
            card.sample.setCurrentIndex(card.sample.findData(self._sample))
            card.show()

    def refresh(self) -> None:
        job, station = self._bench.job, self._bench.station
        here = bool(job and belongs(job, station.setup))
        if self._step and not self.why_locked and not (here and self._step[0] == job):
            self._close()
        new = job and here and job.steps == (Insert(),) and job.id not in self._offered
        if job and new and not self._step and station.status().doing is None:
            self._offered.add(job.id)
            self.open(0)

    def tick(self) -> None:
        if not self._step:
            return
        (job, place), card, station = self._step, self._card, self._bench.station
        inserting, scenario = isinstance(job.steps[place], Insert), station.scenario
        helped = "The plug is being guided in." if isinstance(scenario, Scenario) and scenario.show_plug else ""
        self._jog.tick()
        block(self._jog.pad, helped)
        needs, limp = Demonstration.needs if inserting else NOTHING, self._jog.pad.limp.isChecked()
        why_not = station.setup.why_not(needs) if limp else station.why_not(needs)
        if self._wanted and station.status().doing is None:
            self._wanted = False
            self._learn()
        card.learn.setText("Learn" if inserting else "Keep this pose")
        card.learn.block(self.why_locked or helped or why_not)
        card.close_card.block(f"{self.why_locked} Press Stop to give up." if self.why_locked else helped)
        simulated = inserting and isinstance(scenario, Scenario)
        card.connector.setVisible(inserting and card.connector.count() > 1)
        for widget in (card.sample, card.helper):
            widget.setVisible(simulated)
        for box in (card.sample, card.connector):
            block(box, self.why_locked or helped)
        card.helper.set_kind("plain" if self._guided else "primary")
        card.learn.set_kind("plain" if simulated and not self._guided else "primary")
        card.helper.block(self.why_locked or helped or station.status().why_not_now)
        if self._learning:
            card.hint.set(Level.WARNING, f"Learning. {self._learning[0].doing}.")
        elif self._keeping:
            card.hint.set(Level.INFO, "Saving the photos.")
        elif unready := station.setup.why_not(needs):
            card.hint.set(Level.WARNING, unready)
        elif simulated:
            card.hint.set(Level.INFO, helped or (SEATED if self._guided else SHOW_SIMULATED))
        else:
            card.hint.set(Level.INFO, SHOW_INSERT if inserting else SHOW_MOVE)

    def leave(self) -> None:
        self._wanted = False
        self._jog.leave()

    def _close(self) -> None:
        self.leave()
        self._step = None
        self._card.hide()

    @property
    def _sample(self) -> str:
        """The connector that a simulated cell is fitted with."""
        scenario = self._bench.station.scenario
        return scenario.connector if isinstance(scenario, Scenario) else Insert().connector

    def _help(self) -> None:
        if isinstance(scenario := self._bench.station.scenario, Scenario):
            scenario.connector, scenario.base_from_socket = self._card.sample.currentData(), BASE_FROM_SOCKET
            scenario.reload = scenario.show_plug = self._guided = True

    def _ask_to_learn(self) -> None:
        def replace() -> None:
            if self._step != asked:
                raise BadInput("Another step has been opened meanwhile. Cancel, and show that one.")
            if why_not := self._card.learn.why_not if self._card.isVisible() else "Go back to the Assemble tab first.":
                raise BadInput(why_not)
            self._learn()

        if not (asked := self._step):
            return
        job, place = asked
        step = job.steps[place]
        if step.entry if isinstance(step, Insert) else isinstance(step, Move) and step.position:
            loss = f"Step {place + 1} of '{job.name}' has been shown before. What it learnt then will be replaced."
            motion = " The arm then moves by itself: take your hands away." * isinstance(step, Insert)
            confirm(self._card, "Replace the step?", loss + motion, "Replace", replace)
        else:
            self._learn()

    def _learn(self) -> None:
        bench, station = self._bench, self._bench.station
        if not self._step:
            return
        job, place = self._step
        if self._jog.pad.limp.isChecked():
            self._jog.leave()
            self._wanted = True
        elif isinstance(job.steps[place], Move):
            step = Move.to(station.status().base_from_tool, station.setup.calibration.tip)
            revised(bench.workspace, job, replaced(job, place, step), station.setup.name)
            bench.reload()
        else:
            learning = Demonstration(station.require_calibrated())
            self._learning = learning, station.run(learning)
            self._timer.start()

    def _follow(self) -> None:
        if not (self._learning and self._step and self._learning[1].done()):
            return
        bench, (learning, outcome), (job, place) = self._bench, self._learning, self._step
        self._learning = None
        self._timer.stop()
        self._guided = False
        if error := outcome.exception():
            bench.complain(error)
            return

        def kept(connector: Connector) -> None:
            self._close()
            bench.reload(connector_id=connector.id)
            if not connector.versions:
                bench.go_to("Annotate")
                bench.say(f"Learnt. '{job.name}' is ready once its socket is labelled and trained.", Level.GOOD)

        setup = bench.station.setup
        if (taught := above_socket(setup, learning.learnt)) is not setup.taught:
            bench.api.cell.teach_layout(taught)
        shown_with = {"connector": self._sample, "tip": setup.calibration.tip}
        self._keeping, step = True, job.steps[place].model_copy(update=shown_with)
        assert isinstance(step, Insert)
        work = partial(
            keep_learnt, bench.workspace, job, place, step, learning, self._card.connector.currentData(), setup.name
        )
        bench.tasks.submit("Saving the showing", work, kept, lambda: setattr(self, "_keeping", False))
