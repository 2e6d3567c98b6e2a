"""Sharing out a layout's room."""

from __future__ import annotations

from typing import TypeVar

from PySide6.QtWidgets import QBoxLayout

Layout = TypeVar("Layout", bound=QBoxLayout)


def stretched(layout: Layout, *shares: int) -> Layout:
    """One share for each item; one with none keeps its own size."""
    for place, share in enumerate(shares):
        layout.setStretch(place, share)
    return layout
