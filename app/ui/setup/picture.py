"""Setting the exposure by a histogram, and the focus by a measure of sharpness."""

from __future__ import annotations

from PySide6.QtCore import QTimer

from app.runtime.station import BUSY
from app.ui.presenter import Presenter
from app.ui.workbench import Workbench
from core.devices import Exposure
from core.imaging import YELLOW, Quality, outlines, quality_of
from core.motion import Analyser, FrameResult
from widgets.common import Level, block
from widgets.setup.tab import NOTCHES, PicturePage

SAVE_AFTER_MS = 500  # so that a dragged slider does not write to the disk at every notch


class PicturePresenter(Presenter):
    title, icon = "Picture", "camera-iris"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.tab: PicturePage = PicturePage()
        self._station = bench.station
        self._centre, self._sharpest = (0.5, 0.5), 0.0
        self._analysis: Analyser | None = None
        self._frame: FrameResult | None = None
        self._adjustable = False
        self._unsaved = QTimer(self, singleShot=True, interval=SAVE_AFTER_MS)
        self._unsaved.timeout.connect(self._save)

        tab = self.tab
        for changed in (tab.automatic.toggled, tab.time.valueChanged, tab.gain.valueChanged):
            changed.connect(lambda: self._expose())
        tab.canvas.clicked.connect(self._focus_on)
        tab.forget.clicked.connect(lambda: self._watch())

    def enter(self) -> None:
        station, self._adjustable = self._station, False
        chosen = None if station.setup.simulated else station.choice.camera
        exposure = chosen.exposure if chosen else Exposure()
        self.tab.show_exposure(exposure.seconds, exposure.gain)
        self.tab.why_fixed.setText(
            "The simulated camera goes back to Automatic when you leave." if station.setup.simulated else ""
        )
        self._adjustable = bool(station.devices.camera)
        self._watch()

    def tick(self) -> None:
        tab, station = self.tab, self._station
        frame_result = station.vision.latest
        if trouble := station.vision.fault or (station.setup.why_no_lens if not station.devices.camera else ""):
            tab.canvas.clear(trouble)
            tab.light.set(Level.OFF, "No picture")
            tab.show_nothing()
        elif frame_result and frame_result is not self._frame and frame_result.analysis is self._analysis:
            self._frame = frame_result
            self._show_frame(frame_result, frame_result.result)
        busy = "" if station.status().doing is None else BUSY
        why_not, by_hand = busy if self._adjustable else "Connect a camera first.", not tab.automatic.isChecked()
        block(tab.automatic, why_not)
        for slider in (tab.time, tab.gain):
            block(slider, why_not or ("" if by_hand else "Untick Automatic first."))
        tab.time_text.setText(f"Time: {1000 * tab.seconds:.2g} ms" if by_hand else "Time")
        tab.gain_text.setText(f"Gain: {tab.gain.value()} %" if by_hand else "Gain")

    def leave(self) -> None:
        if self._unsaved.isActive():
            self._save()
        if self._station.setup.simulated:
            self.tab.automatic.setChecked(True)

    @property
    def _exposure(self) -> Exposure:
        tab = self.tab
        return Exposure() if tab.automatic.isChecked() else Exposure(tab.seconds, tab.gain.value() / NOTCHES)

    def _expose(self) -> None:
        if self._adjustable and (camera := self._station.devices.camera):
            camera.expose(self._exposure)
            self._unsaved.start()

    def _save(self) -> None:
        self._unsaved.stop()
        choice = self._station.choice
        if not choice.simulated and (camera := choice.camera):
            camera = camera.model_copy(update={"exposure": self._exposure})
            self.bench.api.cell.choose(choice.model_copy(update={"camera": camera}))

    def _focus_on(self, x: float, y: float) -> None:
        if self._frame:
            height, width = self._frame.frame.image.shape[:2]
            self._centre = x / width, y / height
            self._watch()

    def _watch(self) -> None:
        """With a new analysis, so that no frame that was judged elsewhere counts as the sharpest."""
        centre = self._centre
        self._sharpest, self._analysis = 0.0, lambda frame: quality_of(frame.image, centre)
        self._station.vision.watch(self._analysis)

    def _show_frame(self, frame_result: FrameResult, quality: Quality) -> None:
        tab = self.tab
        self._sharpest = max(self._sharpest, quality.sharpness)
        share = quality.sharpness / self._sharpest if self._sharpest else 0.0
        tab.canvas.show_image(frame_result.frame.image, [outlines(quality.window[None], YELLOW)])
        tab.show_histogram(quality.histogram)
        tab.light.set(Level.WARNING if quality.fault else Level.GOOD, quality.fault or "Well exposed")
        tab.sharpness.setValue(round(100 * share))
        tab.focus.setText(f"{100 * share:.0f} % of the sharpest")
