"""Confirming a plain part's symmetry."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject

from app.services.parts.wording import symmetry_in_words
from app.ui.workbench import Workbench
from core.parts import PartModel
from core.reconstruction.symmetry import Proposal
from database import Part
from widgets.build.symmetry_card import SymmetryCard
from widgets.common import Level


@dataclass(frozen=True, eq=False)
class _Shown:
    part: Part
    model: PartModel
    proposal: Proposal


class SymmetryPresenter(QObject):
    def __init__(self, bench: Workbench, card: SymmetryCard) -> None:
        super().__init__()
        self._bench, self._card = bench, card
        self._shown: _Shown | None = None
        card.folds.currentIndexChanged.connect(self._show_choice)
        card.flips.toggled.connect(self._show_choice)
        card.confirm.clicked.connect(self._confirm)

    def show(self, part: Part | None, model: PartModel | None, proposal: Proposal | None) -> None:
        self._shown = _Shown(part, model, proposal) if part and model and proposal else None
        self._card.setVisible(bool(self._shown))
        if not (shown := self._shown):
            return
        symmetry = shown.model.symmetry or shown.proposal.symmetry
        words = symmetry_in_words(symmetry)
        if symmetry.nearly and len(shown.proposal.symmetry_breaking):
            words += " The orange edges tell its sides apart."
        if shown.model.symmetry:
            self._card.state.set(Level.GOOD, f"Confirmed: {words}")
        else:
            self._card.state.set(Level.WARNING if symmetry.matters else Level.INFO, f"Proposed: {words}")
        self._card.confirm.set_kind("primary" if symmetry.matters and not shown.model.symmetry else "plain")
        self._card.choose(symmetry.folds, symmetry.flips)
        self._show_choice()

    def _show_choice(self) -> None:
        stored = self._shown and self._shown.model.symmetry
        same = stored and (stored.folds, stored.flips) == self._card.choice
        self._card.confirm.block("This is what you confirmed." if same else "")

    def _confirm(self) -> None:
        if not (shown := self._shown):
            return
        work = partial(self._bench.api.parts.confirm_symmetry, shown.part, *self._card.choice)
        self._card.confirm.block("It is being saved.")
        self._bench.tasks.submit("", lambda _: work(), ended=self._bench.reload, uses=shown.part)
