"""The Assemble tab: its pictures and its tool, and the presenters that share it."""

from __future__ import annotations

from app.runtime.cycle_records import overlays_of
from app.runtime.supervisor import RUN_UNDER_WAY, LoadedJob
from app.ui.assemble.demonstration import DemonstrationPresenter
from app.ui.assemble.run import RunPresenter
from app.ui.assemble.simulator import SimulatorPresenter
from app.ui.assemble.steps import StepsPresenter
from app.ui.common.jog import JogPresenter
from app.ui.presenter import Presenter
from app.ui.workbench import Workbench
from core.jobs import inserts_of
from core.motion import Analyser, FrameResult
from core.motion.insertion import SocketDetection
from widgets.assemble.tab import AssembleTab
from widgets.common import Level


class AssemblePresenter(Presenter):
    title = "Assemble"
    icon = "robot-industrial-outline"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        jog = JogPresenter(bench)
        self.tab: AssembleTab = AssembleTab(jog.pad)
        self._simulator = SimulatorPresenter(bench, self.tab.simulator)
        self._run = RunPresenter(bench, self.tab.run, self.tab.unit, self.tab.plots)
        self._demonstration = DemonstrationPresenter(bench, self.tab.teaching, jog)
        self._steps = StepsPresenter(bench, self.tab.steps, self._demonstration.open)
        self._shown: FrameResult | None = None
        self._preview: tuple[LoadedJob | None, Analyser | None] = None, None  # what marks the job's first socket
        self.tab.tool.grip.clicked.connect(lambda: bench.api.cell.grip(True))
        self.tab.tool.release.clicked.connect(lambda: bench.api.cell.grip(False))

    def enter(self) -> None:
        self._run.enter()

    def refresh(self) -> None:
        self._simulator.refresh()
        self._steps.refresh()
        self._demonstration.refresh()
        self.tick()

    def tick(self) -> None:
        tab, run, teaching = self.tab, self._run, self._demonstration.is_open
        job = run.job
        run.tick()
        self._demonstration.tick()
        self._steps.tick(job, run.levels, RUN_UNDER_WAY if run.activity else self._demonstration.why_locked)
        self._simulator.tick(job, run.activity)
        tab.run.setVisible(not teaching)
        tab.unit.setVisible(not teaching)
        tab.simulator.setVisible(self.bench.station.setup.simulated and not teaching)
        self._show_tool()
        self._show_pictures()

    def leave(self) -> None:
        self._demonstration.leave()
        self._simulator.leave()

    def close(self) -> None:
        self._run.close()

    def _show_tool(self) -> None:
        card, gripper = self.tab.tool, self.bench.station.gripper
        holding = bool(gripper and gripper.holding())
        card.holding.set(Level.GOOD if holding else Level.OFF, "Holding" if holding else "Tool empty")
        for button in (card.grip, card.release):
            button.block(self.bench.api.cell.why_not_by_hand)

    def _show_pictures(self) -> None:
        tab, station, loaded = self.tab, self.bench.station, self._run.loaded
        vision, simulated = station.vision, station.setup.simulated
        if loaded is not self._preview[0]:
            detectors = (step.detector(loaded.program) for step in inserts_of(loaded.program.steps)) if loaded else ()
            self._preview = loaded, next(iter(detectors), None)
        vision.watch(self._preview[1], overview=simulated)
        if station.setup.picture_size is None:
            tab.camera.clear("No camera is connected. Connect one in the Setup tab.")
        elif (frame_result := vision.latest) and frame_result is not self._shown:
            self._shown = frame_result
            tab.camera.show_image(frame_result.frame.image, overlays_of(frame_result))
            marked = isinstance(frame_result.result, SocketDetection)
            tab.camera.set_caption("Camera: dots mark the socket, rings their targets" if marked else "Camera")
        tab.overview.setVisible(simulated)
        tab.plots.force.setVisible(not station.abilities or station.abilities.senses_force)
        if vision.overview is not tab.overview.image:
            tab.overview.show_image(vision.overview)
