"""A teaching photo with the part's outline, and the means to correct it."""

from __future__ import annotations

from PySide6.QtWidgets import QButtonGroup, QWidget

from widgets.build.frame_editor import PhotoPane
from widgets.common import Button, Card, Lamp, Text, lay_out_tab, row

HELP = (
    "Where the outline is wrong, say what you will click and then click it. "
    "A click teaches its colour to all the photos, so two or three photos are usually enough."
)
SELECT_HELP = (
    "Where the photos show other things too, click near the middle of the part in three photos from different sides. "
    "The slider changes the photo."
)


class OutlinePage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.pane = PhotoPane()
        self.select = Button(
            "This is the part", "cursor-default-click-outline", tip="One click a photo", checkable=True
        )
        self.on_part = Button("Part", "plus-circle-outline", tip="Add what the outline has missed.", checkable=True)
        self.off_part = Button("Not part", "minus-circle-outline", tip="Take off a shadow or a holder.", checkable=True)
        self.off_part.setChecked(True)
        kinds = QButtonGroup(self)
        for kind in self.select, self.on_part, self.off_part:
            kinds.addButton(kind)
        self.undo = Button("Undo", "undo", tip="Take back this photo's last click", keys="Ctrl+Z")
        self.state = Lamp(wrap=True)
        self.build = Button("Build with these clicks", "cube-scan", "primary", "Work out the outlines again")
        self.done = Button("Back", "arrow-left", tip="Every click is already saved.")
        correct = Card("Correct the outline", Text(HELP, "note"), row(self.on_part, self.off_part))
        which = Card("Which thing is the part", Text(SELECT_HELP, "note"), self.select)
        lay_out_tab(self, self.pane, which, correct, Card("", self.state, self.undo, self.build, self.done))
