"""How much likelier each pixel is on the part than on what lies behind it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from core.arrays import Array
from core.compiled import kernel
from core.parts import DistanceField
from core.progress import Progress
from core.reconstruction.carving.background import RIM, Backdrop, backdrop_of, rim_of
from core.reconstruction.carving.correction import Corrections
from core.reconstruction.carving.crops import PhotoCrop
from core.reconstruction.carving.table import Table

BIN = 4  # levels of each channel
BINS = 256 // BIN
ANY_COLOUR = 1 / (256 * 64 * 64)  # the density of a colour that nothing is known of; few are far from grey
SUREST = 8.0  # log-odds
# What lies behind the part looks as expected, or lies in a shadow that has moved, or is something else.
AS_EXPECTED, IN_SHADOW, OTHERWISE = 0.92, 0.03, 0.05
DEEPEST_SHADOW = 0.3  # of the light
HUE_NOISE = 2.5  # levels
MIDDLE = 0.25  # of the picture's height and width, from its edges: where the part's colours are first looked for
DISAGREES = -2.5  # log-odds for a part of any colour: low enough that a grey one, which could be a shadow, counts
CLICKED_SHARE = 0.25  # of the part's colours, or of the others
# On a plain background:
NOT_SO_PLAIN = 10  # so many times oftener than a table, it is something else
BLANK = 0.03  # of the part's contrast with it
FAINT = 0.3  # of the part's contrast with it
FAINT_DISCOUNT = 2.0  # log-odds
GLOW = 0.3  # of the contrast beside it: so faint a pixel is the blur of an edge
HUE_WEIGHT = 1.5
DEEP = 0.12  # of the part's width: so far inside its outline, a pixel is the part's whatever it looks like
_ANY = np.full((BINS,) * 3, ANY_COLOUR, np.float32)


@dataclass(frozen=True, eq=False)
class Witnesses:
    """The cuttings that vote, and what the technician's clicks say in each."""

    cuttings: Sequence[PhotoCrop]
    said: list[Array]
    in_the_dark: float  # the share of the part that is taken to lie in shadows just like a plain background

    @staticmethod
    def of(
        cuttings: Sequence[PhotoCrop], corrections: Corrections, solid: DistanceField | None, in_the_dark: float
    ) -> Witnesses:
        def said(crop: PhotoCrop) -> Array:
            span = solid.span(crop.camera, crop.camera_from_board) if solid else None
            return crop.said_by(corrections.get(crop.name, ()), span)

        return Witnesses(cuttings, [said(crop) for crop in cuttings], in_the_dark)

    def outlines(self, solid: DistanceField) -> list[Array]:
        return [solid.mask(crop.camera, crop.camera_from_board) for crop in self.cuttings]

    def odds(
        self, table: Table | None, outlines: Sequence[Array] | None, progress: Progress, cores: Sequence[Array] = ()
    ) -> list[Array]:
        """For each cutting, the log-odds (h, w) that a pixel is on the part.

        `outlines` are the best guess so far. If it may be far too wide, `cores` are sure to lie on the part.
        """

        def expected(number: int) -> tuple[Backdrop, Array, Array]:
            crop = self.cuttings[number]
            within = outlines[number] if outlines else ~rim_of(crop, MIDDLE)
            beside = ~grown(within, 3) if outlines or table else rim_of(crop, RIM)
            backdrop = backdrop_of(crop, table, beside)
            # An outline that is too wide must not teach the part the table's colours.
            differs = _odds(crop.colours, backdrop.colours, backdrop.noise, _ANY, _ANY) > DISAGREES
            return backdrop, within & ~grown(~differs, 1), beside

        numbers = range(len(self.cuttings))
        backdrops, on, off = zip(*progress.map(expected, numbers, "Finding the part's outline"), strict=True)
        contrasts = [] if table else _contrasts(self.cuttings, backdrops, on)
        if not table:  # an outline that is too narrow must not teach the background the part's colours
            off = tuple(beside & (contrast < FAINT) for beside, contrast in zip(off, contrasts, strict=True))
        if outlines and not table:
            # What differs only faintly from a plain background may be the part in shadow, but as well its stand.
            deep = (~grown(~each, 1 + round(DEEP * np.sqrt(each.sum()))) for each in cores or outlines)
            on = tuple(a & (b > FAINT) | c for a, b, c in zip(on, contrasts, deep, strict=True))
        part, others = self._density(on, [s > 0 for s in self.said]), self._density(off, [s < 0 for s in self.said])
        if not table:
            part += self.in_the_dark * (colour_density(self.cuttings, [each < BLANK for each in contrasts]) - part)
            others *= NOT_SO_PLAIN
        pairs = list(zip(self.cuttings, backdrops, strict=True))
        every = [_odds(crop.colours, backdrop.colours, backdrop.noise, part, others) for crop, backdrop in pairs]
        for odds, contrast in zip(every, contrasts, strict=False):
            _discount_the_faint(odds, contrast, FAINT_DISCOUNT if outlines else SUREST)
        for odds, said in zip(every, self.said, strict=True):
            odds[said > 0] = SUREST
        return every

    def _density(self, masks: Sequence[Array], clicked: Sequence[Array]) -> Array:
        """A click teaches its colour to all the photos."""
        density = colour_density(self.cuttings, masks)
        if any(each.any() for each in clicked):
            density += CLICKED_SHARE * (colour_density(self.cuttings, clicked) - density)
        return density


def _contrasts(cuttings: Sequence[PhotoCrop], backdrops: Sequence[Backdrop], on: Sequence[Array]) -> list[Array]:
    """How far each pixel is from the background, where 1 is as far as the well-lit pixels `on` the part."""
    weights = np.array([[1, HUE_WEIGHT, HUE_WEIGHT]])
    levels = [
        cv2.transform(cv2.absdiff(a.colours, b.colours), weights) for a, b in zip(cuttings, backdrops, strict=True)
    ]
    usual = np.quantile(np.concatenate([[1], *(each[mask][::7] for each, mask in zip(levels, on, strict=True))]), 0.9)
    return [each / np.float32(usual) for each in levels]


def _discount_the_faint(odds: Array, contrast: Array, discount: float) -> None:
    odds -= np.clip(odds, 0, discount) * (contrast < FAINT)
    np.minimum(odds, -SUREST / 2, out=odds, where=contrast < GLOW * cv2.dilate(contrast, np.ones((5, 5), np.uint8)))


def grown(mask: Array, pixels: int) -> Array:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)).view(bool)


def colour_density(cuttings: Sequence[PhotoCrop], masks: Sequence[Array]) -> Array:
    """How common each colour is under the masks: (BINS, BINS, BINS), for each cube of levels."""
    counts = np.zeros((BINS,) * 3, np.float32)
    for crop, mask in zip(cuttings, masks, strict=True):
        _count(crop.colours, mask, counts)
    density = ndimage.gaussian_filter(counts, (1.0, 0.5, 0.5)) / (max(counts.sum(), 1) * BIN**3)
    return density + np.float32(0.01 * ANY_COLOUR)


@kernel
def _count(colours: Array, mask: Array, counts: Array) -> None:
    for row in range(len(mask)):
        for column in range(mask.shape[1]):
            if mask[row, column]:
                y, cr, cb = colours[row, column, 0], colours[row, column, 1], colours[row, column, 2]
                counts[y // BIN, cr // BIN, cb // BIN] += 1


@kernel
def _odds(seen: Array, expected: Array, noise: Array, part: Array, others: Array) -> Array:
    """A white part on a white square is as likely as the square, and so gives no evidence either way."""
    odds = np.empty(noise.shape, np.float32)
    for row in range(len(odds)):
        for column in range(noise.shape[1]):
            y, cr, cb = seen[row, column, 0], seen[row, column, 1], seen[row, column, 2]
            behind = others[y // BIN, cr // BIN, cb // BIN]
            spread = np.float64(noise[row, column])
            if spread > 0:
                wanted = np.float64(expected[row, column, 0])
                hue = (np.float64(cr) - expected[row, column, 1]) ** 2 + (
                    np.float64(cb) - expected[row, column, 2]
                ) ** 2
                hue_variance = HUE_NOISE**2 + (0.1 * spread) ** 2
                shade = AS_EXPECTED * np.exp(-0.5 * ((y - wanted) / spread) ** 2) / (2.507 * spread)
                if DEEPEST_SHADOW * wanted < y < wanted:
                    shade += IN_SHADOW / ((1 - DEEPEST_SHADOW) * wanted)
                behind = OTHERWISE * behind + shade * np.exp(-0.5 * hue / hue_variance) / (2 * np.pi * hue_variance)
            odds[row, column] = min(max(np.log(part[y // BIN, cr // BIN, cb // BIN] / behind), -SUREST), SUREST)
    return odds
