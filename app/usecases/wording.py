"""Phrases that the window and the command line share."""

from __future__ import annotations

from database import Part


def counted(count: int, thing: str) -> str:
    return f"{count} {thing}" + "s" * (count != 1)


def next_step(part: Part) -> tuple[str, str]:
    """The tab in which the part's work goes on, and what to do there."""
    if not part.photos and not part.build:
        return "Capture", "Next: take photos"
    if not part.build:
        return "Build", f"Next: build, {counted(part.photos, 'photo')}"
    if part.outdated:
        return "Build", "Next: build again"
    if not part.good:
        return "Build", "Next: see the verdict"
    return "Live", f"Ready, {counted(part.photos, 'photo')}"
