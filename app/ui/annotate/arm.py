"""Photographing a socket with the arm: by an automatic sweep, or guided by hand."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject

from app.services.connectors.photos import ArmScene
from app.services.parts.capture import follow_sweep
from app.ui.common.sweep_preview import preview
from app.ui.workbench import Workbench
from core.arrays import Array
from core.errors import BadInput
from core.geometry import Pose
from core.imaging import YELLOW, Dots, Overlay
from core.motion import GUIDE_RANGE_M, Activity, CalibratedCell, FrameResult, HandGuide
from core.motion.viewing import look_at_socket, socket_sweep, spot_under
from core.parts import pixels_of
from core.progress import Progress
from core.sim import CONNECTORS
from widgets.annotate.tab import AnnotateTab
from widgets.common import Level, block

Add = Callable[[str, Callable[[Progress], Any], Callable[[Any], object]], None]

MIN_VIEW_CHANGE = 0.012, np.radians(6)  # m or rad from every photo of this teaching
YAW_RAD_PER_PX = np.radians(0.25)
NOT_CLEAR = "The arm must be at rest, and clear of the socket."
TOO_FAR = "The arm is not over the socket. Press Look at the socket first."


class ArmPresenter(QObject):
    def __init__(self, bench: Workbench, tab: AnnotateTab, add: Add) -> None:
        super().__init__()
        self._bench, self._tab, self._add = bench, tab, add
        self._station = bench.station
        self._clicked: tuple[CalibratedCell, Array] | None = None  # where the socket is, if not in its usual place
        self._frame: FrameResult | None = None
        self._move: Future[None] | None = None
        self._hand: HandGuide | None = None
        self._teaching: ArmScene | None = None  # from the press of By hand to the next
        self._taught: list[Pose] = []
        self._storing = False
        self._ring_in_sight = False
        self._holding = False  # the mouse, which can outlast a pull that a freeze of the window has ended

        for key, connector in CONNECTORS.items():
            tab.sample.addItem(connector.title, key)
        tab.sample.activated.connect(lambda: setattr(self._station.scenario, "connector", tab.sample.currentData()))
        tab.look.clicked.connect(lambda: self._run(look_at_socket(self._calibrated, self._spot)))
        tab.sweep.clicked.connect(self.sweep)
        tab.guide.toggled.connect(self._teach)
        tab.live_canvas.clicked.connect(self._aim)
        tab.live_canvas.grabbed.connect(self._grab)
        tab.live_canvas.dragged.connect(self._drag)
        tab.live_canvas.let_go.connect(self._let_go)

    def enter(self) -> None:
        scenario = self._station.scenario
        self._tab.simulated.setVisible(bool(scenario and scenario.spec.fixture))
        if scenario:
            self._tab.sample.setCurrentIndex(self._tab.sample.findData(scenario.connector))
        self._tab.live_canvas.clear("Waiting for the camera" if self._station.devices.camera else "No camera")

    def leave(self) -> None:
        self._tab.guide.setChecked(False)

    def refresh(self) -> None:
        if self._teaching and self._teaching.connector_id != (self._bench.connector and self._bench.connector.id):
            self._tab.guide.setChecked(False)

    def tick(self, why_not_add: str, live: bool) -> None:
        tab, vision, status = self._tab, self._station.vision, self._station.status()
        no_arm = self._station.setup.why_not_go_to_socket
        if live:
            vision.watch()
            tab.step.set(Level.INFO, f"{no_arm} Photos can be imported." if no_arm else self._hint(why_not_add))
        else:
            vision.rest()
            tab.guide.setChecked(False)
        if live and (frame_result := vision.latest) and frame_result is not self._frame:
            self._frame = frame_result
            if frame_result.base_from_tool and not no_arm:
                self._show_frame(frame_result, frame_result.base_from_tool)
            else:
                tab.live_canvas.show_image(frame_result.frame.image)
        if self._hand:
            self._hand.pull(np.zeros(4))  # so the arm stops, should the window freeze
        if self._move and self._move.done():
            move, self._move, self._hand = self._move, None, None
            if error := move.exception():
                self._holding = False
                self._bench.complain(error)
        busy = no_arm or status.why_not_now
        tab.look.block(busy)
        tab.sweep.block(why_not_add or busy or ("Switch off By hand first." if self._teaching else ""))
        tab.guide.block("" if self._teaching else why_not_add or busy)
        free = not no_arm and bool(status.base_from_tool.translation[2] >= self._calibrated.free_height)
        block(tab.sample, "" if status.doing is None and free and not self._teaching else NOT_CLEAR)

    @property
    def _calibrated(self) -> CalibratedCell:
        return self._station.require_calibrated()

    @property
    def _spot(self) -> Array:
        return (
            self._clicked[1] if self._clicked and self._clicked[0] is self._calibrated else self._calibrated.socket_spot
        )

    def _hint(self, why_not_add: str) -> str:
        if self._teaching:
            return "Drag to move the arm. The right button raises and rotates it. Each new view is kept."
        if not why_not_add and not self._ring_in_sight:
            return "Press Sweep to photograph the socket, or Look at the socket to check where it is first."
        return why_not_add or "Sweep photographs what is in the yellow ring. If the socket is elsewhere, click on it."

    def _show_frame(self, frame_result: FrameResult, base_from_tool: Pose) -> None:
        camera_from_base = (base_from_tool @ self._calibrated.tool_from_camera).inverse()
        ring = pixels_of(self._spot[None], camera_from_base, self._calibrated.camera)
        self._ring_in_sight = bool(np.all((ring >= 0) & (ring < self._calibrated.camera.size)))
        overlays: list[Overlay] = [Dots(ring, YELLOW, 24, filled=False)] if self._ring_in_sight else []
        self._tab.live_canvas.show_image(frame_result.frame.image, [] if self._teaching else overlays)
        self._tab.live_canvas.set_caption("Live")
        if (photos := self._teaching) and self._hand and not self._storing and self._is_new(base_from_tool):

            def ended() -> None:
                self._storing = False

            self._taught.append(base_from_tool)
            self._storing = True
            self._bench.tasks.submit("", lambda _: photos.add(frame_result.frame.image, base_from_tool), ended=ended)

    def _is_new(self, base_from_tool: Pose) -> bool:
        steps = (base_from_tool.inverse() @ earlier for earlier in self._taught)
        return all(step.distance > MIN_VIEW_CHANGE[0] or step.angle > MIN_VIEW_CHANGE[1] for step in steps)

    def _aim(self, x: float, y: float) -> None:
        ready = self._station.status().doing is None and not self._station.setup.why_not_go_to_socket
        if self._frame and self._frame.base_from_tool and ready:
            spot = spot_under(self._calibrated, self._frame.base_from_tool, np.array([x, y]))
            if spot is not None and np.abs(spot - self._calibrated.socket_spot).max() <= GUIDE_RANGE_M:
                self._clicked = self._calibrated, spot
            else:
                self._bench.say("That is too far from the socket's fixture. Press Look at the socket.", Level.WARNING)

    def sweep(self) -> None:
        if not (connector := self._bench.connector):
            return
        sweep, photos = (
            socket_sweep(self._calibrated, self._spot),
            self._bench.api.connectors.arm_scene(connector.id, self._calibrated),
        )

        def keep(number: int) -> None:
            photos.add(sweep.photos[number], sweep.taken_from[number])

        def start() -> None:
            if outcome := self._start(sweep):
                stop = partial(self._station.stop, "The sweep was cut short.")
                self._add("Sweeping", partial(follow_sweep, sweep, outcome, keep, stop), lambda _: None)

        preview(self._tab, self._station, sweep, start)

    def _teach(self, on: bool) -> None:
        connector = self._bench.connector
        self._teaching = (
            self._bench.api.connectors.arm_scene(connector.id, self._calibrated) if on and connector else None
        )
        self._taught = []
        self._tab.live_canvas.set_guiding(on)
        if on:
            self._tab.strip.clearSelection()
            self._tab.live_canvas.fit()

    def _grab(self) -> None:
        status = self._station.status()
        hand = HandGuide(self._calibrated, self._spot, status.base_from_tool)
        if reason := status.why_not_start or ("" if hand.within_reach else TOO_FAR):
            self._bench.say(reason, Level.WARNING)
        else:
            self._run(hand)
            self._hand, self._holding = hand, True

    def _drag(self, x: float, y: float, other_button: bool) -> None:
        """The picture follows the mouse."""
        if self._holding and not self._hand:
            self._grab()
        if self._hand:
            base_from_camera = self._station.status().base_from_tool @ self._calibrated.tool_from_camera
            metres = (base_from_camera.translation[2] - self._spot[2]) / self._calibrated.camera.focal
            aside = -metres * base_from_camera.rotation[:2, :2] @ (x, y)
            self._hand.pull(np.array([0, 0, -metres * y, YAW_RAD_PER_PX * x] if other_button else [*aside, 0, 0]))

    def _let_go(self) -> None:
        self._holding = False
        if self._hand:
            self._hand.let_go()

    def _run(self, activity: Activity) -> None:
        self._move = self._start(activity)

    def _start(self, activity: Activity) -> Future[None] | None:
        try:
            outcome = self._station.run(activity)
        except BadInput as error:
            self._bench.complain(error)
            return None
        self._tab.strip.clearSelection()
        return outcome
