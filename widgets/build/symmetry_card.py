"""The symmetry that a build proposes, for the technician to confirm or change."""

from __future__ import annotations

from PySide6.QtWidgets import QCheckBox, QComboBox

from core.parts import MAX_FOLDS, ROUND
from widgets.common import Button, Card, Lamp, Text, row


class SymmetryCard(Card):
    def __init__(self) -> None:
        state, folds, flips = Lamp(wrap=True), QComboBox(), QCheckBox("Same face up as face down")
        confirm = Button("Confirm", "check", tip="Poses that differ only by this will count as the same.")
        super().__init__("Symmetry", Text("Does it look the same when turned?", "note"), state)
        self.state, self.folds, self.flips, self.confirm = state, folds, flips, confirm
        folds.addItem("None", 1)
        folds.addItem("Round", ROUND)
        for count in range(2, MAX_FOLDS + 1):
            folds.addItem(f"{count}-fold", count)
        folds.setToolTip("In how many ways the part fits its own place, turned about the yellow axis.")
        flips.setToolTip("The photos may not show the underside. Look at the part before you confirm this.")
        self.body.addStretch()
        self.body.addWidget(flips)
        self.body.addLayout(row(folds, confirm))

    @property
    def choice(self) -> tuple[int, bool]:
        return self.folds.currentData(), self.flips.isChecked()

    def choose(self, folds: int, flips: bool) -> None:
        self.folds.setCurrentIndex(self.folds.findData(folds))
        self.flips.setChecked(flips)
