"""Turning the link on, showing its state, and passing control."""

from __future__ import annotations

from app.link.link import Link
from app.link.packml import IN_CYCLE, State
from app.services.line import LinkSettings
from app.ui.line.plc import PlcPresenter
from app.ui.line.signals import SignalsPresenter
from app.ui.presenter import Presenter
from app.ui.workbench import Workbench
from widgets.common import Level, block
from widgets.line.tab import LineTab

OFF = "The link is off."
LEVELS = {State.ABORTED: Level.BAD, State.ABORTING: Level.BAD, State.IDLE: Level.GOOD, State.COMPLETED: Level.GOOD}


class LinePresenter(Presenter):
    """The link is off whenever the window opens. Only its addresses are remembered."""

    title = "Line"
    icon = "lan"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._plc = PlcPresenter(bench)
        self.tab: LineTab = LineTab(self._plc.card)
        self._signals = SignalsPresenter(bench, self.tab.inputs, self.tab.outputs)
        self._link: Link | None = None
        card, settings = self.tab.link, bench.api.line.settings
        card.modbus.setText(settings.modbus)
        card.text.setText(settings.text)
        card.peers.setText(", ".join(settings.peers))
        card.turn_on.clicked.connect(self._turn_on)
        card.turn_off.clicked.connect(self.close)
        self.tab.state.give.clicked.connect(lambda: bench.api.line.hand_over())
        self.tab.state.take.clicked.connect(lambda: bench.api.line.take_back())

    @property
    def lamp(self) -> tuple[Level, str] | None:
        """For the window's foot, while the link is on."""
        if not self._link:
            return None
        level, who = self._control
        state = self._link.machine.state
        return Level.BAD if LEVELS.get(state) is Level.BAD else level, f"{state.name.title()} · {who}"

    @property
    def has_addresses(self) -> bool:
        settings = self.bench.api.line.settings
        return bool(settings.modbus or settings.text)

    def hand_over(self) -> None:
        """If the link is off, it is turned on as it was last."""
        if not self._link:
            self._listen(self.bench.api.line.settings)
        self.bench.api.line.hand_over()

    def refresh(self) -> None:
        self._plc.refresh()
        self._signals.refresh()
        self.tick()

    def tick(self) -> None:
        self._plc.tick()
        self._signals.tick()
        self._show_link()
        self._show_state()

    def unsaved(self) -> str:
        return "The line is connected through this window." if self._link else ""

    def close(self) -> None:
        link, self._link = self._link, None
        self._plc.aim_at("")
        if link:
            link.close()

    @property
    def _control(self) -> tuple[Level, str]:
        line = self.bench.station.control.line
        return (Level.WARNING, "Line in control") if line else (Level.INFO, "Window in control")

    def _turn_on(self) -> None:
        card = self.tab.link
        peers = tuple(card.peers.text().replace(",", " ").split())
        settings = LinkSettings(card.modbus.text().strip(), card.text.text().strip(), peers)
        self._listen(settings)
        self.bench.api.line.remember(settings)
        self.tick()

    def _listen(self, settings: LinkSettings) -> None:
        self._link = Link(self.bench.api, settings)
        self._plc.aim_at(self._link.addresses.get("modbus", ""))

    def _show_link(self) -> None:
        card, link = self.tab.link, self._link
        for field in card.fields.values():
            block(field, "Turn the link off first." if link else "")
        card.turn_on.setVisible(not link)
        card.turn_off.setVisible(bool(link))
        lines = [] if link else ["Nothing listens. To rehearse on this PC, give Modbus 127.0.0.1:5020."]
        for name, listener in link.listeners.items() if link else ():
            lines.append(f"{name.title()}: {', '.join(listener.connected) or 'nobody is'} connected.")
            lines += [f"Last closed {listener.last_refusal}."] * bool(listener.last_refusal)
        card.traffic.setText("\n".join(lines))

    def _show_state(self) -> None:
        card, station = self.tab.state, self.bench.station
        line, busy = station.control.line, station.status().doing is not None
        card.control.set(*self._control)
        card.give.setVisible(not line)
        card.take.setVisible(line)
        card.give.block(OFF if not self._link else "The arm is busy. Wait for it, or stop it." if busy else "")
        card.take.block("The line's cycle is under way. Wait for it, or press STOP." if busy else "")
        card.figures.setVisible(bool(self._link))
        if not self._link:
            card.state.set(Level.OFF, "Link off")
            card.hint.setText("With the link on, a PLC can choose a job, start it and read its result.")
            return
        machine = self._link.machine
        state, error, results = machine.state, machine.error, machine.results
        level = Level.INFO if state in IN_CYCLE else LEVELS.get(state, Level.OFF)
        card.state.set(Level.WARNING if error and level is Level.GOOD else level, f"{state.name.title()} ({state})")
        usual = "The arm may move at any moment. Keep out." if line else "The line can read, and stop the arm."
        card.hint.setText(error.numbered if error else usual)
        job = next((job.name for job in self.bench.jobs if job.id == machine.job), "None")
        card.figures.show_values({"Job": job, "Results": f"{results.good:,} OK, {results.bad:,} NG"})
