"""Phrases that the window and the command line share."""

from __future__ import annotations

from math import degrees

from core.pose.verdict import Verdict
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


def headline(verdict: Verdict) -> str:
    return "Ready to use" if verdict.good else "Needs more photos"


def findings(verdict: Verdict) -> dict[str, str]:
    """What the verdict measured, by a short name for each figure."""
    error = "not measured"
    if verdict.shift_error is not None and verdict.turn_error is not None:
        error = f"{1000 * verdict.shift_error:.2f} mm, {degrees(verdict.turn_error):.2f}°"
    return {
        "Found in": f"{verdict.found} of {counted(verdict.tested, 'held-out photo')}",
        "Error": error,
        "Works at": f"{1000 * verdict.nearest:.0f} to {1000 * verdict.farthest:.0f} mm",
    }
