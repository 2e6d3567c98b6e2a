"""Sending the arm round its poses for a calibration or a check."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QWidget

from app.services.calibration.moves import probing, rough_hand_eye
from app.ui.common.sweep_preview import preview
from app.ui.workbench import Workbench
from core.geometry import Pose
from core.motion import Analyser, FrameResult
from core.motion.viewing import Visits

POLL_MS = 50

Each = Callable[[FrameResult], object]


def _ignore(*_: object) -> None:
    pass


class VisitRunner(QObject):
    """It has a timer of its own, so that the end is noticed while another tab is in sight."""

    def __init__(self, bench: Workbench, page: QWidget) -> None:
        super().__init__()
        self._bench, self._page = bench, page
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(lambda: self._poll())
        self._poll: Callable[[], None] = _ignore

    def propose(self, visits: Visits, each: Each = _ignore, done: Callable[[], object] = _ignore) -> None:
        """Shows the way, and sets off if the technician agrees."""
        preview(self._page, self._bench.station, visits, lambda: self.start(visits, each, done))

    def start(self, visits: Visits, each: Each = _ignore, done: Callable[[], object] = _ignore) -> None:
        """`each` gets the frames as they come. `done` is called only if nothing stopped the arm."""

        outcome, told = self._bench.station.run(visits), 0

        def poll() -> None:
            nonlocal told
            ended = outcome.done()
            for frame_result in visits.frame_results[told:]:
                told += 1
                each(frame_result)
            if ended:
                self.close()
                outcome.result()
                done()

        self._poll = poll
        self._timer.start()

    def find_board(self, analyser: Analyser, then: Callable[[Pose], object]) -> None:
        """`then` gets a rough hand-eye, which owes nothing to any stored one."""
        setup = self._bench.station.setup
        visits = probing(setup, self._bench.station.status().base_from_tool, analyser)
        self.propose(visits, done=lambda: self._bench.tasks.submit("", lambda _: rough_hand_eye(visits, setup), then))

    def close(self) -> None:
        self._timer.stop()
        self._poll = _ignore  # which lets go of the frames
