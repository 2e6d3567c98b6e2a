"""The Assemble tab: its pictures and its tool, and the presenters that share it."""

from __future__ import annotations

from app.services.jobs.records import overlays_of
from app.ui.assemble.demonstration import ShowingPresenter
from app.ui.assemble.job_completion import JobCompletion
from app.ui.assemble.run import LOCKED, RunPresenter
from app.ui.assemble.simulator import SimulatorPresenter
from app.ui.assemble.steps import StepsPresenter
from app.ui.common.jog import JogPresenter
from app.ui.presenter import Presenter
from app.ui.workbench import Workbench
from core.jobs import RunState
from core.motion import FrameResult
from core.motion.insertion import SocketDetection
from widgets.assemble.tab import AssembleTab
from widgets.common.controls import Level


class AssemblePresenter(Presenter):
    title = "Assemble"
    icon = "robot-industrial-outline"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        jog = JogPresenter(bench)
        self.tab: AssembleTab = AssembleTab(jog.pad)
        self._simulator = SimulatorPresenter(bench, self.tab.simulator)
        self._run = RunPresenter(bench, self.tab, self._simulator)
        self._showing = ShowingPresenter(bench, self.tab.showing, jog)
        self._steps = StepsPresenter(bench, self.tab.steps, self._showing.open)
        self._completion = JobCompletion(bench)
        self._shown: FrameResult | None = None
        self.tab.tool.grip.clicked.connect(lambda: self._hold(True))
        self.tab.tool.release.clicked.connect(lambda: self._hold(False))

    def refresh(self) -> None:
        self._simulator.refresh()
        self._showing.refresh()
        self.tick()

    def tick(self) -> None:
        tab, run, showing = self.tab, self._run, self._showing.is_open
        job = run.job
        run.tick()
        self._showing.tick()
        self._steps.tick(job, run.levels, LOCKED if run.activity else self._showing.why_locked)
        self._simulator.tick(job, run.activity)
        tab.run.setVisible(not showing)
        tab.simulator.setVisible(self.bench.station.setup.simulated and not showing)
        self._show_tool()
        self._show_pictures()

    def leave(self) -> None:
        self._showing.leave()
        self._simulator.leave()

    def close(self) -> None:
        self._run.close()

    def _hold(self, on: bool) -> None:
        if gripper := self.bench.station.gripper:
            (gripper.grip if on else gripper.release)()

    def _show_tool(self) -> None:
        station, card, activity = self.bench.station, self.tab.tool, self._run.activity
        gripper, between_cycles = station.gripper, activity and activity.state is RunState.WAITING
        holding = bool(gripper and gripper.holding())
        card.holding.set(Level.GOOD if holding else Level.OFF, "Holding" if holding else "Tool empty")
        why_not = "No arm is connected." if not gripper else "" if between_cycles else station.status().why_not_now
        for button in (card.grip, card.release):
            button.block(why_not)

    def _show_pictures(self) -> None:
        tab, station, program = self.tab, self.bench.station, self._run.program
        vision, simulated = station.vision, station.setup.simulated
        vision.watch(next(iter(program.spotters.values()), None) if program else None, overview=simulated)
        if station.setup.picture_size is None:
            tab.camera.clear("No camera is connected. Connect one in the Setup tab.")
        elif (frame_result := vision.latest) and frame_result is not self._shown:
            self._shown = frame_result
            tab.camera.show_image(frame_result.frame.image, overlays_of(frame_result))
            marked = isinstance(frame_result.result, SocketDetection)
            tab.camera.set_caption("Camera: dots mark the socket, rings their targets" if marked else "Camera")
        tab.overview.setVisible(simulated)
        tab.plots.force.setVisible(not station.abilities or station.abilities.force)
        if vision.overview is not tab.overview.image:
            tab.overview.show_image(vision.overview)
