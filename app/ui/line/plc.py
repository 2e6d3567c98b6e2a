"""The simulated PLC's buttons, and the trace of its handshake."""

from __future__ import annotations

from datetime import datetime, timedelta
from functools import partial
from time import monotonic

from PySide6.QtCore import QObject

from app.link.packml import Command, State
from app.link.plc import Change, SimulatedPlc
from app.link.results import GOOD
from app.ui.workbench import Workbench
from core.errors import Cause
from widgets.common import Level, block
from widgets.line.tab import PlcCard

COMMANDS = {
    "Reset": "From Stopped or Completed to Idle. The tool withdraws if need be.",
    "Start": "Run one cycle. The arm moves at once.",
    "Hold": "Come to rest on the path",
    "Unhold": "Go on from Held. The arm moves at once.",
    "Stop": "Stop the arm, whoever is in control",
    "Abort": "Stop the arm, and go to Aborted",
    "Clear": "From Aborted to Stopped",
}
LANES = {
    "request": "Request",
    "answered": "Answered",
    "state": "State",
    "results": "Results",
    "heartbeat": "PLC heartbeat",
}
REDRAW_S = 0.1


class PlcPresenter(QObject):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self.card = bench, PlcCard(COMMANDS, list(LANES.values()))
        self._plc: SimulatedPlc | None = None
        self._address = ""
        self._listed_until = self._drawn_at = 0.0
        card = self.card
        card.running.toggled.connect(self._run)
        for tick in (card.beating, card.plugged_in):
            tick.setChecked(True)
            tick.toggled.connect(self._follow_ticks)
        for text, button in card.commands.items():
            button.clicked.connect(partial(self._send, Command[text.upper()]))

    def aim_at(self, address: str) -> None:
        """The link's Modbus address, or none."""
        self._address = address
        self.card.running.setChecked(False)

    def refresh(self) -> None:
        box, bench = self.card.job, self._bench
        chosen = box.currentData() or (bench.job and bench.job.id)
        titles = {job.id: f"{job.id}: {job.name}" for job in bench.jobs}
        if list(titles.values()) != [box.itemText(place) for place in range(box.count())]:
            box.clear()
            for number, title in titles.items():
                box.addItem(title, number)
            box.setCurrentIndex(box.findData(chosen))

    def tick(self) -> None:
        card, plc = self.card, self._plc
        card.running.block("" if self._address else "Turn the link on, with a Modbus address.")
        card.running.setText("Disconnect" if plc else "Connect")
        if not plc:
            level, words = Level.OFF, card.running.why_not or "Not connected."
        elif plc.inputs:
            level, words = Level.GOOD, f"Connected to {self._address}."
        else:
            level, words = Level.WARNING, "No answer. Is this PC among the peers?" if plc.plugged_in else "Cut off."
        card.lamp.set(level, words)
        for button in card.commands.values():
            button.block("" if level is Level.GOOD else "The simulated PLC is not connected.")
        block(card.job, "" if card.job.count() else "There is no job.")
        if plc and monotonic() - self._drawn_at > REDRAW_S:
            self._draw(plc.changes)

    def _run(self, on: bool) -> None:
        if self._plc:
            self._plc.close()
        self._plc = SimulatedPlc(self._address) if on else None
        self._follow_ticks()

    def _follow_ticks(self) -> None:
        if self._plc:
            self._plc.beating, self._plc.plugged_in = self.card.beating.isChecked(), self.card.plugged_in.isChecked()

    def _send(self, command: Command, *_: object) -> None:
        if self._plc:
            card = self.card
            self._plc.send(command, card.job.currentData() or 0, card.serial.text(), card.lot.text())

    def _draw(self, changes: tuple[Change, ...]) -> None:
        now = self._drawn_at = monotonic()
        lanes: dict[str, list[tuple[float, str]]] = {title: [] for title in LANES.values()}
        for change in changes:
            lanes[LANES[change.register]].append((now - change.time, _label(change)))
        self.card.diagram.show_lanes(lanes)
        if fresh := [one for one in changes if one.time > self._listed_until and one.register != "heartbeat"]:
            self._listed_until, wall = fresh[-1].time, datetime.now()
            stamps = (f"{wall - timedelta(seconds=now - one.time):%H:%M:%S.%f}"[:-4] for one in fresh)
            self.card.add_lines([f"{stamp}   {_sentence(one)}" for stamp, one in zip(stamps, fresh, strict=True)])


def _label(change: Change) -> str:
    values, value = change.values, change.values[change.register]
    match change.register:
        case "request":
            return f"{value}: {Command(values['command']).name.title() if values['command'] else 'no command'}"
        case "answered":
            return f"{value}: {'refused' if values['refusal'] else 'taken'}"
        case "state":
            return State(value).name.title()
        case "results":
            return f"{value}: {'OK' if values['result'] == GOOD else 'NG'}" if values["result"] else "none yet"
    return ""


def _sentence(change: Change) -> str:
    values, label = change.values, _label(change)
    match change.register:
        case "request":
            return f"→  Request {label}" + f", job {values.get('job')}" * (values["command"] == Command.START)
        case "answered":
            return f"←  Request {label}{_explained(values['refusal'])}"
        case "state":
            return f"←  State {values['state']}: {label}{_explained(values['error'])}"
    serial = f", serial {values['serial']}" if values["serial"] else ""
    return f"←  Result {label}{serial}{_explained(values['result_error'])}"


def _explained(error: int) -> str:
    summaries = (cause.summary for kind in Cause.__subclasses__() for cause in kind if cause == error)
    return ": ".join([f". Error {error}", *summaries]) if error else ""
