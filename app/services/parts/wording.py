"""A part's state and verdict, in the words that the window and the command line share."""

from __future__ import annotations

from math import degrees

from app.services.wording import TRAINING_TAKES, counted
from core.geometry import Box
from core.parts import ROUND, PartVerdict, Symmetry
from database import Part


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
    if part.textureless and not part.trained:
        return "Train", "Next: train the detector"
    return "Live", f"Ready, {counted(part.photos, 'photo') if part.photos or not part.has_mesh else 'from CAD'}"


def headline(verdict: PartVerdict) -> str:
    return "Ready to use" if verdict.good else "Not ready yet"


def needs(textureless: bool, trained: bool) -> str:
    """What the build has chosen for the part, and what is left to do."""
    if not textureless:
        return "Enough texture: it is found by its print, and needs no training."
    if trained:
        return "Little texture: it is found by its edges and its trained detector."
    return f"Little texture: train the detector, {TRAINING_TAKES}. Until then it is found slowly, or missed."


def symmetry_in_words(symmetry: Symmetry) -> str:
    def named(each: Symmetry) -> str:
        folds = {1: [], ROUND: ["round"]}.get(each.folds, [f"{each.folds}-fold"])
        return " ".join(folds + ["either way up"] * each.flips) or "none"

    return f"{named(symmetry)}, but nearly {named(symmetry.nearly)}." if symmetry.nearly else f"{named(symmetry)}."


def size_in_words(box: Box) -> str:
    """No photo shows a board's true size, so this is where a wrong one shows."""
    return " x ".join(f"{1000 * side:.1f}" for side in box.size) + " mm"


def findings(verdict: PartVerdict) -> dict[str, str]:
    """What the verdict measured, by a short name for each figure."""
    error = "not measured"
    if verdict.translation_error is not None and verdict.rotation_error is not None:
        error = f"{1000 * verdict.translation_error:.3f} mm, {degrees(verdict.rotation_error):.3f}°"
    return {
        "Found in": f"{verdict.found} of {counted(verdict.tested, 'test photo')}",
        "Error": error,
        "Works at": f"{1000 * verdict.nearest:.0f} to {1000 * verdict.farthest:.0f} mm",
    }
