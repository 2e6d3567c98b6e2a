"""Landmarks as they are drawn over a photo and its thumbnail."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.arrays import Array
from core.imaging import BLUE, GREEN, ORANGE, RED, WHITE, YELLOW, Dots, Label, Lines, Overlay

COLOURS = RED, GREEN, BLUE, ORANGE, YELLOW
CLEAR_OF_LABELS = 0.25  # of the way between two landmarks, at each end


def marked(instances: Array, names: Sequence[str], *, proposed: bool = False) -> list[Overlay]:
    """Rings, which leave the spot itself in sight, joined instance by instance."""
    overlays: list[Overlay] = []
    for number, instance in enumerate(instances, 1):
        shown = np.flatnonzero(np.isfinite(instance[:, 0]))
        starts, ends = instance[shown[:-1]], instance[shown[1:]]
        inset = CLEAR_OF_LABELS * (ends - starts)
        overlays.append(Lines(np.stack([starts + inset, ends - inset], axis=1), WHITE, 1, dashed=proposed))
        for landmark in shown.tolist():
            pixel, colour = instance[landmark], COLOURS[landmark % len(COLOURS)]
            overlays += [Dots(pixel[None], colour, 7, filled=False), Dots(pixel[None], colour, 1.5)]
            text = names[landmark] + f" ({number})" * (len(instances) > 1)
            overlays.append(Label(text, pixel, WHITE, gap=9, leftwards=pixel[0] < instance[shown, 0].mean()))
    return overlays


def dotted(instances: Array, radius: float) -> list[Overlay]:
    columns = [pixels[np.isfinite(pixels[:, 0])] for pixels in instances.transpose(1, 0, 2)]
    return [Dots(pixels, COLOURS[landmark % len(COLOURS)], radius) for landmark, pixels in enumerate(columns)]
