"""The Line tab: the link, its state and who is in control, beside a simulated PLC and the signals."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QStackedWidget, QTabBar, QWidget

from widgets.common import GAP, Button, Card, Figures, Lamp, Listing, Text, column, lay_out_tab, row, stretched, tipped
from widgets.line.signal_monitor import SignalList
from widgets.line.timing_diagram import TimingDiagram

MAX_LOG_LINES = 200
TEXT_CHARACTERS = 32  # that the registers hold


class StateCard(Card):
    def __init__(self) -> None:
        self.state, self.hint, self.figures = Lamp(large=True), Text(), Figures()
        self.control = Lamp()
        self.give = Button(
            "Give control to the line", "transit-connection-variant", tip="The line can then move the arm"
        )
        self.take = Button("Take control", "monitor", tip="Only this window can then move the arm")
        super().__init__("", self.state, self.hint, self.figures, self.control, self.give, self.take)


class LinkCard(Card):
    def __init__(self) -> None:
        self.modbus = tipped(
            QLineEdit(placeholderText="Not used"), "An IP address of this PC and a port, as in 127.0.0.1:5020"
        )
        self.text = tipped(
            QLineEdit(placeholderText="Not used"), "The same, for lines of text from a robot or a script"
        )
        self.peers = tipped(QLineEdit(placeholderText="Only this PC"), "The IP addresses that may connect, by commas")
        self.fields = {"Modbus": self.modbus, "Text": self.text, "Peers": self.peers}
        self.turn_on = Button("Turn on", "lan-connect", "primary", "Listen there. Control stays with this window.")
        self.turn_off = Button("Turn off", "lan-disconnect", tip="A cycle that the line began is stopped")
        self.traffic = Text(role="note")
        form = QFormLayout()
        for name, field in self.fields.items():
            form.addRow(name, field)
        super().__init__("Link", form, self.turn_on, self.turn_off, self.traffic)


class PlcCard(Card):
    """`commands` gives each button's tooltip by its text."""

    def __init__(self, commands: Mapping[str, str], lanes: Sequence[str]) -> None:
        self.running = Button("Connect", "power-plug-outline", tip="As a Modbus client of the link", checkable=True)
        self.lamp = Lamp()
        self.beating = tipped(QCheckBox("Heartbeat"), "Untick it, to see what a PLC that hangs does to a cycle")
        self.plugged_in = tipped(QCheckBox("Cable"), "Untick it to cut the connection")
        self.job = tipped(QComboBox(), "The job that Start asks for, after its number")
        self.job.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.serial, self.lot = (
            tipped(QLineEdit(placeholderText=name, maxLength=TEXT_CHARACTERS), "Start sends it")
            for name in ("Serial number", "Lot")
        )
        self.commands = {text: Button(text, tip=tip) for text, tip in commands.items()}
        self.diagram, self.log = TimingDiagram(lanes), Listing("Each request, answer and result is listed here.")
        super().__init__(
            "",
            stretched(row(self.running, self.lamp, self.beating, self.plugged_in, gap=12), 0, 1),
            stretched(row(self.job, self.serial, self.lot), 2, 1, 1),
            row(*self.commands.values()),
            self.diagram,
            self.log,
        )

    def add_lines(self, lines: Sequence[str]) -> None:
        """The newest stands at the top."""
        self.log.insertItems(0, lines[::-1])
        while self.log.count() > MAX_LOG_LINES:
            self.log.takeItem(MAX_LOG_LINES)


class LineTab(QWidget):
    def __init__(self, plc: PlcCard) -> None:
        super().__init__()
        self.state, self.link, self.plc = StateCard(), LinkCard(), plc
        self.inputs, self.outputs = SignalList("Inputs"), SignalList("Outputs")
        (signals := QWidget()).setLayout(row(self.inputs, self.outputs, gap=GAP))
        self.bar, pages = QTabBar(drawBase=False, expanding=False), QStackedWidget()
        self.bar.setObjectName("pages")
        for title, tip, page in (
            ("Simulated PLC", "Rehearse the handshake", plc),
            ("Signals", "Watch the digital lines, and name them", signals),
        ):
            pages.addWidget(page)
            self.bar.setTabToolTip(self.bar.addTab(title), tip)
        self.bar.currentChanged.connect(pages.setCurrentIndex)
        lay_out_tab(self, column(self.bar, pages, gap=8), self.state, self.link)
