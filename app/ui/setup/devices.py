"""Choosing, connecting and trying the devices."""

from __future__ import annotations

from functools import partial
from time import monotonic

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from app.runtime.cell_devices import REAL, TITLES, CellChoice
from app.runtime.station import BUSY, Status
from app.services.calibration.tcp import TcpProcedure
from app.ui.common.boards import ask_for_board, ask_to_print
from app.ui.presenter import Presenter
from app.ui.tasks import Task
from app.ui.workbench import Workbench
from core.calibration import Mount
from core.calibration.boards import Board, describe_board
from core.devices import ArmSettings, CameraSettings, DeviceCause, DeviceSettings, GripperSettings, drivers_of
from core.errors import BadInput
from core.motion import FrameResult
from widgets.common import Level, Text, block, column, tipped
from widgets.common.dialogs import ask, confirm
from widgets.setup.devices import DevicesPage

NEEDS = {  # what to do about each, and on which other page
    "Camera": ("Plug in a camera, choose it, and press Connect.", ""),
    "Lens": ("Set exposure and focus under Picture, then calibrate under Lens.", "Picture"),
    "Arm": ("Choose an arm, and press Connect. Parts can be taught and followed without one.", ""),
    "Layout": ("Calibrate the TCP, then teach home, the table and the boxes under Layout.", TcpProcedure.title),
    "Hand-eye": ("Calibrate under Hand-eye, or pass the bump check under Checks.", "Hand-eye"),
}
FIGURES_PERIOD_S = 0.2
POWER_UP_WARNING = (
    "The arm releases its brakes and may twitch, and a gripper opens and closes. Stand clear, and take out any part."
)


class DevicesPresenter(Presenter):
    title, icon = "Devices", "power-plug-outline"
    page_wanted = Signal(str)

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.tab: DevicesPage = DevicesPage(NEEDS)
        self._station = bench.station
        self._connecting: Task | None = None
        self._lacking: dict[object, str] = {}  # by kind of device: how to get its library, once that is known
        self._frame: FrameResult | None = None
        self._latency = self._figures_at = 0.0
        self._outputs_on: set[int] = set()
        self._next_page = ""

        tab = self.tab
        for kind, title in TITLES.items():
            tab.kind.addItem(title, kind)
        tab.kind.activated.connect(self._choose_kind)
        tab.connect_.clicked.connect(self._ask_to_connect)
        tab.disconnect_.clicked.connect(self._disconnect)
        tab.find_.clicked.connect(self._find_cameras)
        tab.forms["arm"].kind_chosen.connect(self._propose_gripper)
        tab.choose_board.clicked.connect(lambda: ask_for_board(tab, self._station.board, self._use_board))
        tab.print_board.clicked.connect(lambda: ask_to_print(tab, bench, self._station.board))
        tab.go_on.clicked.connect(lambda: self.page_wanted.emit(self._next_page))
        tab.grip.clicked.connect(lambda: bench.api.cell.grip(True))
        tab.release.clicked.connect(self._release)
        tab.output.currentIndexChanged.connect(
            lambda: tab.output_on.setChecked(tab.output.currentData() in self._outputs_on)
        )
        tab.output_on.clicked.connect(self._switch_output)

    def enter(self) -> None:
        tab, choice = self.tab, self._station.choice
        tab.kind.setCurrentIndex(tab.kind.findData(choice.kind))
        self._fill_forms()
        self._station.vision.watch(overview=True)
        self._show()

    def tick(self) -> None:
        tab, vision = self.tab, self._station.vision
        if (frame_result := vision.latest) is not self._frame:
            self._frame = frame_result
            self._latency = self._station.devices.clock.now() - frame_result.frame.time if frame_result else 0.0
            tab.canvas.show_image(frame_result.frame.image if frame_result else None)
        if vision.overview is not tab.overview.image:
            tab.overview.show_image(vision.overview)
        if monotonic() - self._figures_at > FIGURES_PERIOD_S:
            self._show()

    def leave(self) -> None:
        if signals := self._station.signals:  # an output that was only being tried must not stay on
            for number in self._outputs_on:
                signals.set_output(number, False)
        self._outputs_on.clear()
        self.tab.output_on.setChecked(False)

    def _fill_forms(self) -> None:
        tab, choice = self.tab, self._station.choice
        if not choice.simulated:
            for role, form in tab.forms.items():
                form.show_settings(getattr(choice, role))
            tab.mount.setCurrentIndex(tab.mount.findData(choice.mount.value))

    def _choose_kind(self) -> None:
        choice = self._station.choice.of_kind(self.tab.kind.currentData())
        if choice.kind == self._station.choice.kind:
            return
        if choice.simulated:
            self._connect(choice)
        else:
            self.bench.api.cell.choose(choice)
            self._fill_forms()
            self._disconnect()

    def _propose_gripper(self) -> None:
        arm = self.tab.forms["arm"].chosen_kind
        usual = arm.usual_gripper if arm and issubclass(arm, ArmSettings) else ""
        self.tab.forms["gripper"].show_kind(drivers_of(GripperSettings).get(usual))

    def _entered(self) -> CellChoice:
        devices = {
            role: form.entered() if form.isVisibleTo(self.tab) else None for role, form in self.tab.forms.items()
        }
        changes = devices | {"mount": Mount(self.tab.mount.currentData()), "forgotten": None}
        choice = self._station.choice.model_copy(update=changes)
        if choice.arm:
            choice.abilities()  # refuses devices that do not fit together
        elif not choice.camera:
            raise BadInput("Choose a camera, an arm or both first.", DeviceCause.SETTINGS_INVALID)
        return choice

    def _ask_to_connect(self) -> None:
        if self._station.choice.simulated:
            self._connect(self._station.choice)
        elif not (choice := self._entered()).arm:
            self._connect(choice)
        else:
            form, password = QWidget(), QLineEdit(placeholderText="Password", echoMode=QLineEdit.EchoMode.Password)
            form.setLayout(
                column(Text(POWER_UP_WARNING), tipped(password, "That of the arm's user. It is never stored."))
            )
            password.setVisible(bool(choice.arm.user))
            ask(
                self.tab,
                f"Connect the {choice.arm.title}",
                form,
                "Connect",
                lambda: self._connect(choice, password.text()),
            )

    def _connect(self, choice: CellChoice, password: str = "") -> None:
        def ended() -> None:
            self._connecting = None
            self._changed()

        self.leave()
        self._connecting = self.bench.tasks.submit(
            "Connecting", lambda progress: self.bench.api.cell.connect(choice, password, progress), ended=ended
        )
        self._show()

    def _disconnect(self) -> None:
        self.leave()
        self._station.disconnect()
        self._changed()

    def _changed(self) -> None:
        self.bench.cell_changed.emit()
        self.bench.reload()

    def _find_cameras(self) -> None:
        def found(cameras: list[CameraSettings]) -> None:
            if not cameras:
                raise BadInput(f"No {title} is on USB. Check its cable, and try again.", DeviceCause.CAMERA_ABSENT)
            serials, shown = [camera.serial for camera in cameras], form.fields["serial"].property("text")
            form.show_settings(cameras[(serials.index(shown) + 1) % len(cameras) if shown in serials else 0])

        form = self.tab.forms["camera"]
        if (kind := form.chosen_kind) and issubclass(kind, CameraSettings):
            title, attached = kind.title, kind.attached
            self.bench.tasks.submit("Looking for cameras", lambda _: attached(), found)

    def _use_board(self, board: Board) -> None:
        self.bench.api.cell.choose(self._station.choice.model_copy(update={"board": board}))

    def _release(self) -> None:
        release = partial(self.bench.api.cell.grip, False)
        if (gripper := self._station.gripper) and gripper.holding():
            confirm(self.tab, "Let go?", "The arm holds a part, which will fall unless you take it.", "Let go", release)
        else:
            release()

    def _switch_output(self, on: bool) -> None:
        if signals := self._station.signals:
            signals.set_output(number := self.tab.output.currentData(), on)
            (self._outputs_on.add if on else self._outputs_on.discard)(number)

    def _lacks(self, kind: type[DeviceSettings] | None) -> str:
        """Asked once and in the background, since it takes importing the library."""
        if kind and kind not in self._lacking:
            self._lacking[kind] = ""
            self.bench.tasks.submit("", lambda _: kind.why_unavailable(), lambda how: self._lacking.update({kind: how}))
        return self._lacking.get(kind, "")

    def _show(self) -> None:
        tab, station, status = self.tab, self._station, self._station.status()
        self._figures_at, real, devices = monotonic(), tab.kind.currentData() == REAL, station.devices
        busy = "The devices are being connected." if self._connecting else ""
        busy = busy or (BUSY if status.doing is not None else "")
        opened = bool(devices.camera or devices.robot)
        block(tab.kind, busy)
        tab.connect_.setText("Connect" if not opened else "Reconnect" if real else "Start the cell afresh")
        tab.connect_.set_kind("plain" if opened else "primary")
        tab.connect_.block(busy)
        tab.disconnect_.setVisible(real)
        tab.disconnect_.block(busy or ("" if opened else "Nothing is connected."))
        for role, form in tab.forms.items():
            device = devices.camera if role == "camera" else devices.robot
            needs_an_arm = role not in ("camera", "arm")
            form.setVisible(real and (not needs_an_arm or bool(tab.forms["arm"].chosen_kind and form.kinds[1:])))
            form.block(busy or ("Press Disconnect to change this." if device else ""))
        if real and not (busy or devices.camera or tab.forms["camera"].chosen_kind):
            tab.find_.block("Choose the kind of camera first.")
        tab.overview.setVisible(not real)
        tab.board.setText(describe_board(station.board))
        tab.choose_board.block(busy if real else "The simulated cell has a board of its own.")
        self._show_camera(status, real)
        self._show_arm(status, real)
        self._show_needs()

    def _show_needs(self) -> None:
        tab, devices, setup = self.tab, self._station.devices, self._station.setup
        hand_eye = setup.calibration.hand_eye and not setup.unchecked
        met = devices.camera, setup.calibration.camera, devices.robot, setup.layout, hand_eye
        for lamp, there in zip(tab.needs.values(), met, strict=True):
            lamp.sign.set_level(Level.GOOD if there else Level.OFF)
        steps = (step for step, there in zip(NEEDS.values(), met, strict=True) if not there)
        words, self._next_page = next(steps, ("All is in place. Go on to Capture or Assemble.", ""))
        tab.next_step.setText(words)
        tab.go_on.setText(f"Go to {self._next_page}")
        tab.go_on.setVisible(bool(self._next_page))

    def _show_camera(self, status: Status, real: bool) -> None:
        tab, devices, frame_result = self.tab, self._station.devices, self._frame
        lacking = self._lacks(tab.forms["camera"].chosen_kind) if real and not devices.camera else ""
        if trouble := lacking or str(devices.camera_error or "") or status.camera_fault:
            tab.camera_lamp.set(Level.BAD, trouble)
        elif devices.camera:
            tab.camera_lamp.set(
                Level.GOOD, devices.setup.cell.camera if real else f"A simulated {devices.setup.mount} camera"
            )
        else:
            tab.camera_lamp.set(Level.OFF, "Not connected")
        figures = {}
        if frame_result and not trouble:
            depth = ", with depth" if frame_result.frame.depth is not None else ""
            figures["Pictures"] = "{1} x {0}".format(*frame_result.frame.image.shape) + depth
            figures["Frames a second"] = f"{self._station.vision.rate:.0f}"
            figures["Latency"] = f"{1000 * self._latency:.0f} ms"
        tab.camera_figures.show_values(figures)

    def _show_arm(self, status: Status, real: bool) -> None:
        tab, station = self.tab, self._station
        devices, abilities, state = station.devices, station.abilities, station.arm_state
        lacking = self._lacks(tab.forms["arm"].chosen_kind) if real and not devices.robot else ""
        if trouble := lacking or str(devices.arm_error or "") or status.stopped:
            tab.arm_lamp.set(Level.BAD, trouble)
        elif devices.robot:
            tab.arm_lamp.set(Level.GOOD, devices.setup.cell.arm)
        else:
            tab.arm_lamp.set(Level.OFF, "Not connected")
        figures, count = {}, abilities.signals if abilities and devices.signals else 0
        if abilities and state and devices.gripper:
            force = "Not sensed" if state.wrench is None else f"{state.force_n:.1f} N"
            figures = {
                "Force on the tool": force,
                abilities.tool.holds_by.title(): "Holding" if devices.gripper.holding() else "Empty",
            }
        if count and (signals := devices.signals):
            figures["Inputs that are on"] = ", ".join(str(n) for n in range(count) if signals.input(n)) or "None"
        tab.arm_figures.show_values(figures)
        tab.tests.setVisible(bool(abilities))
        tab.show_outputs([n for n in range(count) if abilities and n not in abilities.reserved_outputs])
        for control in (tab.output, tab.output_on):
            block(control, status.why_not_now)
        for button in (tab.grip, tab.release):
            button.block(status.why_not_now)
