"""Jogging the arm. Any tab may show the pad, and must then call `tick` and `leave`."""

from __future__ import annotations

from concurrent.futures import Future
from functools import partial

import numpy as np
from PySide6.QtCore import QObject

from app.services.calibration.pendant import as_on_pendant
from app.ui.workbench import Workbench
from core.errors import BadInput
from core.motion import NO_NEEDS, Freedrive, HoldToRun, Jog
from widgets.common.jog_pad import JogPad


class JogPresenter(QObject):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self._station = bench, bench.station
        self.pad = pad = JogPad()
        self._pressed: tuple[int, int] | None = None  # waiting for the last move to come to rest
        self._move: tuple[HoldToRun, Future[None]] | None = None
        for key, button in pad.buttons.items():
            button.pressed.connect(partial(self._press, key))
            button.released.connect(self._let_go)
        pad.by_hand.clicked.connect(lambda on: self._guide_by_hand() if on else self._let_go())

    def tick(self) -> None:
        pad = self.pad
        if self._move and self._move[1].done():
            (_, outcome), self._move = self._move, None
            pad.by_hand.setChecked(False)
            if error := outcome.exception():
                self._pressed = None
                self._bench.complain(error)
        if self._move and (pad.by_hand.isChecked() or any(button.isDown() for button in pad.buttons.values())):
            self._move[0].hold()
        self._start_jog()
        self._show()

    def leave(self) -> None:
        self._let_go()
        self.pad.by_hand.setChecked(False)
        self.pad.past_limits.setChecked(False)

    def _press(self, key: tuple[int, int]) -> None:
        self._pressed = key
        self._start_jog()

    def _let_go(self) -> None:
        self._pressed = None
        if self._move:
            self._move[0].let_go()

    def _start_jog(self) -> None:
        if self._move or not self._pressed:
            return
        (axis, sign), self._pressed, pad = self._pressed, None, self.pad
        axes = self._station.status().base_from_tool.rotation if pad.frame.currentIndex() else np.eye(3)
        limits = None if pad.past_limits.isChecked() else self._station.setup.taught.limits
        self._begin(Jog(sign * axes[:, axis % 3], pad.speed.currentData(), limits, rotating=axis >= 3))

    def _guide_by_hand(self) -> None:
        self._begin(Freedrive(within_limits=not self.pad.past_limits.isChecked()))

    def _begin(self, held: HoldToRun) -> None:
        try:
            self._move = held, self._station.run(held)
        except BadInput as error:
            self.pad.by_hand.setChecked(False)
            self._bench.complain(error)

    def _show(self) -> None:
        pad, setup, by_hand = self.pad, self._station.setup, self.pad.by_hand.isChecked()
        why_not = "" if self._move else self._station.why_not(NO_NEEDS)
        for button in pad.buttons.values():
            button.block("Switch off By hand first." if by_hand else why_not)
        pad.by_hand.setVisible(bool(setup.abilities and setup.abilities.hand_guiding and not setup.simulated))
        pad.by_hand.block(why_not or ("The arm is still jogging." if self._move and not by_hand else ""))
        pad.hint.setText(why_not or "The arm moves only while you hold a button.")
        values, convention = as_on_pendant(self._station.status().base_from_tool, setup.abilities)
        pad.pose.show_values(values)
        pad.convention.setText(convention)
