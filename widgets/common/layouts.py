"""Rows and columns."""

from __future__ import annotations

from typing import TypeVar

from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLayout,
    QVBoxLayout,
    QWidget,
)

GAP = 10
Layout = TypeVar("Layout", bound=QBoxLayout)


def row(*items: QWidget | QLayout | None, gap: int = 6) -> QHBoxLayout:
    """Side by side. None takes up the slack."""
    _fill(layout := QHBoxLayout(), items, gap)
    return layout


def column(*items: QWidget | QLayout | None, gap: int = GAP) -> QVBoxLayout:
    """One below the other. None takes up the slack."""
    _fill(layout := QVBoxLayout(), items, gap)
    return layout


def stretched(layout: Layout, *shares: int) -> Layout:
    """One share for each item; one with none keeps its own size."""
    for place, share in enumerate(shares):
        layout.setStretch(place, share)
    return layout


def _fill(layout: QHBoxLayout | QVBoxLayout, items: tuple[QWidget | QLayout | None, ...], gap: int) -> None:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(gap)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
