"""The guide, the list of shortcuts, and what this program is."""

from __future__ import annotations

import platform
from importlib.metadata import version
from itertools import product, starmap

from PySide6.QtCore import Qt, QUrl, qVersion
from PySide6.QtGui import QAction, QKeySequence, QShortcut, QTextFrameFormat, QTextTable
from PySide6.QtWidgets import QListWidget, QTextBrowser, QWidget

from resources import RESOURCES
from widgets.common import GAP, Card, Figures, Text, column, row
from widgets.common.dialogs import inform
from widgets.common.theme import COLOURS

GUIDE = RESOURCES.parent / "docs" / "guide"
PAGES = (
    "window",
    "set-up-the-cell",
    "calibrate",
    "teach-a-part",
    "teach-a-plain-part",
    "watch-a-part",
    "teach-a-connector",
    "teach-a-job",
    "pick-and-place",
    "run-a-job",
    "operate",
    "history",
    "causes-and-wear",
    "join-a-line",
    "users",
    "back-up",
    "when-it-fails",
)
TABS = {  # what each is for, and its page
    "Setup": ("Connect the camera and the arm, and calibrate them", "set-up-the-cell"),
    "Capture": ("Photograph a part on the marker board", "teach-a-part"),
    "Build": ("Turn a part's photos into a model that can be found", "teach-a-part"),
    "Annotate": ("Photograph a connector, and mark its landmarks", "teach-a-connector"),
    "Train": ("Train the network that finds a connector or a plain part", "teach-a-connector"),
    "Live": ("Watch parts being found and followed", "watch-a-part"),
    "Assemble": ("Teach and run jobs", "run-a-job"),
    "History": ("Look through past cycles, and export them", "history"),
    "Line": ("Let a PLC run jobs, and rehearse with a simulated one", "join-a-line"),
}
IN_A_PICTURE = {"Zoom a picture": "Wheel", "Move it": "Drag", "Show all of it": "Right button"}


class Guide(QWidget):
    """The technician's pages of the manual, which need neither a browser nor a network."""

    def __init__(self, page: str) -> None:
        super().__init__()
        self.contents, self.text = QListWidget(), QTextBrowser()
        self._paths = [GUIDE / f"{name}.md" for name in PAGES]
        self.contents.addItems([path.read_text("utf-8").partition("\n")[0].lstrip("# ") for path in self._paths])
        self.contents.setFixedWidth(210)
        self.contents.setWordWrap(True)
        self.text.setMinimumSize(660, 480)
        self.text.document().setDocumentMargin(16)
        self.setLayout(row(self.contents, self.text, gap=GAP))
        self.text.sourceChanged.connect(self._dress)
        self.contents.currentRowChanged.connect(
            lambda place: self.text.setSource(QUrl.fromLocalFile(self._paths[place]))
        )
        self.contents.itemClicked.connect(lambda: self.contents.currentRowChanged.emit(self.contents.currentRow()))
        self.contents.setCurrentRow(PAGES.index(page))

    def _dress(self) -> None:
        """Qt draws Markdown's tables with no room and no rules, and takes no style sheet for them."""
        tables = (frame for frame in self.text.document().rootFrame().childFrames() if isinstance(frame, QTextTable))
        for table in tables:
            look = table.format()
            look.setBorder(0)
            look.setBorderCollapse(True)
            look.setCellPadding(5)
            look.setMargin(8)
            table.setFormat(look)
            for cell in starmap(table.cellAt, product(range(table.rows()), range(table.columns()))):
                rule = cell.format().toTableCellFormat()
                rule.setBottomBorder(1)
                rule.setBottomBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
                rule.setBottomBorderBrush(COLOURS["line"])
                cell.setFormat(rule)


def show_guide(window: QWidget, tab: str) -> None:
    inform(window, "Guide", Guide(TABS[tab][1]))


def shortcuts_in(widget: QWidget, but: QWidget | None = None) -> dict[str, str]:
    """The keys, by what they do."""
    found = [(one.whatsThis(), one.key(), one.parent()) for one in widget.findChildren(QShortcut)]
    found += [(one.text(), one.shortcut(), one.parent()) for one in widget.findChildren(QAction)]
    keys: dict[str, dict[str, None]] = {}
    for what, sequence, owner in found:
        if what and not sequence.isEmpty() and not (but and isinstance(owner, QWidget) and but.isAncestorOf(owner)):
            keys.setdefault(what.removesuffix("…"), {})[sequence.toString(QKeySequence.SequenceFormat.NativeText)] = (
                None
            )
    return {what: _in_brief(list(each)) for what, each in keys.items()}


def show_shortcuts(window: QWidget, tabs: QWidget, tab: QWidget, title: str) -> None:
    cards = []
    for heading, keys in (
        ("Everywhere", shortcuts_in(window, but=tabs) | IN_A_PICTURE),
        (f"In {title}", shortcuts_in(tab) or {"This tab has none of its own.": ""}),
    ):
        (figures := Figures()).show_values(keys)
        cards.append(card := Card(heading, figures))
        card.body.addStretch()
        card.setMinimumWidth(max(360, card.sizeHint().width()))
    (both := QWidget()).setLayout(row(*cards, gap=GAP))
    inform(window, "Shortcuts", both)


def show_about(window: QWidget) -> None:
    facts = Text(
        f"Version {version('pegwright')}, under the MIT licence\n"
        f"Python {platform.python_version()} and Qt {qVersion()} on {platform.system()}\n"
        f"Workspace: {window.windowFilePath()}"
    )
    facts.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    warning = Text("STOP is a function of this program, not a safety-rated emergency stop.", "note")
    (page := QWidget()).setLayout(column(Text("A workstation for vision-guided robot assembly."), facts, warning))
    inform(window, "About Pegwright", page)


def _in_brief(keys: list[str]) -> str:
    return f"{keys[0]} to {keys[-1]}" if len(keys) > 2 and keys[-1][-1].isdigit() else ", ".join(keys)
