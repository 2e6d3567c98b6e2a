"""Teaching a step by moving the arm, and completing an insertion once its connector is trained."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from app.services.jobs.edits import belongs, likely_connector
from app.services.jobs.service import Learning
from app.ui.common.jog import JogPresenter
from app.ui.workbench import Workbench
from core.errors import BadInput
from core.jobs import JobCause, Step
from core.motion import NO_NEEDS
from core.motion.insertion import Demonstration
from core.sim import CONNECTORS, Scenario
from database import Connector, Job
from widgets.assemble.tab import TeachCard
from widgets.common import Level, block
from widgets.common.dialogs import confirm

TEACH_INSERT = (
    "With the plug gripped, jog or guide it fully into its socket. Then press Learn, and take your hands away."
)
TEACH_SIMULATED = "Choose a plug and press Guide it in. A simulated person then seats it, as you would on a real arm."
SEATED = "The plug is seated. Press Learn: the arm backs out, takes photos and inserts again, in about a minute."
TEACH_WAYPOINT = "Jog or guide the arm to where this step should take it."


class DemonstrationPresenter(QObject):
    _learnt = Signal(object)  # from the thread that ended the move

    def __init__(self, bench: Workbench, card: TeachCard, jog: JogPresenter) -> None:
        super().__init__()
        self._bench, self._card, self._jog = bench, card, jog
        self._open: tuple[Job, Step] | None = None
        self._learning: Learning | None = None  # until it is kept, or has failed
        self._wanted = False  # Learn was pressed, and the arm has yet to come to rest
        self._offered: set[int] = set()  # jobs whose untaught step has been opened unasked
        self._guided = False  # the simulated person has been asked
        self._learnt.connect(self._keep, Qt.ConnectionType.QueuedConnection)
        card.learn.clicked.connect(self._ask_to_learn)
        card.close_card.clicked.connect(self._close)
        card.helper.clicked.connect(self._guide)
        for key, connector in CONNECTORS.items():
            card.sample.addItem(connector.title, key)
        bench.changed.connect(self._complete_jobs)  # whichever tab is in sight
        QTimer.singleShot(0, self, self._complete_jobs)  # the program may have ended between training and this

    @property
    def is_open(self) -> bool:
        return self._open is not None

    @property
    def why_locked(self) -> str:
        return "A step is being learnt." if self._learning else ""

    def open(self, job: Job, step: Step) -> None:
        bench, card = self._bench, self._card
        self._open, self._guided = (job, step), False
        likely = likely_connector(step.insertion, bench.connector, bench.jobs) if step.insertion else None
        card.show_connectors({connector.id: connector.name for connector in bench.connectors}, likely)
        if scenario := self._scenario:
            card.sample.setCurrentIndex(card.sample.findData(scenario.connector))
        card.show()

    def refresh(self) -> None:
        job, station = self._bench.job, self._bench.station
        here = bool(job and belongs(job, station.setup))
        if self._open and not self._learning and not (here and self._open[0] == job):
            self._close()
        new = job and here and len(job.steps) == 1 and not job.steps[0].taught and job.id not in self._offered
        if job and new and not self._open and station.status().doing is None:
            self._offered.add(job.id)
            self.open(job, job.steps[0])

    def tick(self) -> None:
        if not self._open:
            return
        card, station, scenario = self._card, self._bench.station, self._scenario
        inserting = self._open[1].insertion is not None
        guiding = "The plug is being guided in." if scenario and scenario.guide_plug else ""
        self._jog.tick()
        block(self._jog.pad, guiding)
        needs, by_hand = Demonstration.needs if inserting else NO_NEEDS, self._jog.pad.by_hand.isChecked()
        why_not = station.setup.why_not(needs) if by_hand else station.why_not(needs)
        if self._wanted and station.status().doing is None:
            self._wanted = False
            self._learn()
        card.learn.setText("Learn" if inserting else "Keep this waypoint")
        card.learn.block(self.why_locked or guiding or why_not)
        card.close_card.block(f"{self.why_locked} Press Stop to give up." if self.why_locked else guiding)
        simulated = inserting and scenario is not None
        card.connector.setVisible(inserting and card.connector.count() > 1)
        for widget in (card.sample, card.helper):
            widget.setVisible(simulated)
        for box in (card.sample, card.connector):
            block(box, self.why_locked or guiding)
        card.helper.set_kind("plain" if self._guided else "primary")
        card.learn.set_kind("plain" if simulated and not self._guided else "primary")
        card.helper.block(self.why_locked or guiding or station.status().why_not_now)
        if self._learning and self._learning.outcome.done():
            card.hint.set(Level.INFO, "Saving the photos.")
        elif self._learning:
            card.hint.set(Level.WARNING, f"Learning. {self._learning.activity.doing}.")
        elif unready := station.setup.why_not(needs):
            card.hint.set(Level.WARNING, unready)
        elif simulated:
            card.hint.set(Level.INFO, guiding or (SEATED if self._guided else TEACH_SIMULATED))
        else:
            card.hint.set(Level.INFO, TEACH_INSERT if inserting else TEACH_WAYPOINT)

    def leave(self) -> None:
        self._wanted = False
        self._jog.leave()

    @property
    def _scenario(self) -> Scenario | None:
        """Of a simulated cell that has a socket."""
        scenario = self._bench.station.scenario
        return scenario if scenario and scenario.spec.fixture else None

    def _close(self) -> None:
        self.leave()
        self._open = None
        self._card.hide()

    def _guide(self) -> None:
        if (scenario := self._scenario) and (fixture := scenario.spec.fixture):
            scenario.connector, scenario.base_from_socket = self._card.sample.currentData(), fixture.base_from_socket
            scenario.socket_missing = False
            scenario.reload = scenario.guide_plug = self._guided = True

    def _ask_to_learn(self) -> None:
        def replace() -> None:
            if self._open is not asked:
                raise BadInput(
                    "Another step has been opened meanwhile. Cancel, and teach that one.", JobCause.JOB_CHANGED
                )
            if why_not := self._card.learn.why_not if self._card.isVisible() else "Go back to the Assemble tab first.":
                raise BadInput(why_not, JobCause.ARM_BUSY)
            self._learn()

        if not (asked := self._open):
            return
        job, step = asked
        if step.taught:
            loss = f"This step of '{job.name}' has been taught before. What it learnt then will be replaced."
            motion = " The arm then moves by itself: take your hands away." if step.insertion else ""
            confirm(self._card, "Replace the step?", loss + motion, "Replace", replace)
        else:
            self._learn()

    def _learn(self) -> None:
        if not self._open:
            return
        job, step = self._open
        if self._jog.pad.by_hand.isChecked():
            self._jog.leave()
            self._wanted = True
        elif step.insertion:
            self._learning = self._bench.api.jobs.demonstrate(job, step.insertion)
            self._learning.outcome.add_done_callback(self._learnt.emit)
        else:
            self._bench.api.jobs.teach_waypoint(job, step)
            self._close()
            self._bench.choose()

    def _keep(self) -> None:
        def kept(connector: Connector) -> None:
            self._close()
            bench.choose(connector_id=connector.id)
            if not connector.versions:
                bench.go_to("Annotate")
                bench.say(f"Learnt. '{name}' is ready once its socket is labelled and trained.", Level.GOOD)

        def ended() -> None:
            self._learning, self._guided = None, False

        bench, learning = self._bench, self._learning
        assert learning
        name = learning.job.name
        if error := learning.outcome.exception():
            ended()
            bench.complain(error)
        else:
            work = partial(bench.api.jobs.keep_demonstration, learning, self._card.connector.currentData())
            bench.tasks.submit("Saving the demonstration", work, kept, ended)

    def _complete_jobs(self) -> None:
        def complete(job: Job, connector: Connector) -> None:
            ready = partial(bench.say, f"The insertion of '{job.name}' is ready. Start it in Assemble.", Level.GOOD)
            bench.tasks.submit(
                f"Completing '{job.name}'", lambda _: bench.api.jobs.complete(job), lambda _: ready(), uses=connector
            )

        bench = self._bench
        for job, connector in bench.api.jobs.newly_completable(bench.jobs, bench.connectors):
            complete(job, connector)
