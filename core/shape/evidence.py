"""How much likelier each pixel is on the part than on what lies behind it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from core.arrays import Array, Image
from core.compiled import kernel
from core.progress import Progress
from core.shape.correction import Corrections
from core.shape.cutting import Cutting
from core.shape.solid import Solid
from core.shape.table import Table

BIN = 4  # levels of each channel
BINS = 256 // BIN
ANY_COLOUR = 1 / (256 * 64 * 64)  # the density of a colour that nothing is known of; few are far from grey
SUREST = 8.0  # log-odds
# What lies behind the part looks as expected, or lies in a shadow that has moved, or is something else.
AS_EXPECTED, IN_SHADOW, OTHERWISE = 0.92, 0.03, 0.05
DEEPEST_SHADOW = 0.3  # of the light
LEAST_NOISE, HUE_NOISE = 2.5, 2.5  # levels
OF_LIGHT, OF_CONTRAST = 0.02, 0.2  # more noise, for a share of the brightness and of the contrast to the next pixel
RIM, MIDDLE = 0.06, 0.25  # of the picture's height and width, from its edges
FAINT = 0.3  # of the part's contrast with a plain background
FAINT_DOUBT = 2.0  # log-odds
NOT_SO_PLAIN = 10  # so many times oftener than a table, a plain background is something else
GLOW = 0.3  # of the contrast beside it: so faint a pixel is the blur of an edge
HUE_WEIGHT = 1.5
FIT_PIXELS = 3000
DISAGREES = -2.5  # log-odds for a part of any colour: low enough that a grey one, which could be a shadow, counts
DEEP = 0.12  # of the part's width: so far inside its outline, a pixel is the part's whatever it looks like
CLICKED_SHARE = 0.25  # of the part's colours, or of the others
_ANY = np.full((BINS,) * 3, ANY_COLOUR, np.float32)


@dataclass(frozen=True, eq=False)
class Backdrop:
    """One cutting as it would be without the part."""

    colours: Image
    noise: Array  # (h, w) uint8: the standard deviation of the brightness; 0 where nothing is known


@dataclass(frozen=True, eq=False)
class Witnesses:
    """The cuttings that vote, and what the technician's clicks say in each."""

    cuttings: Sequence[Cutting]
    said: list[Array]

    @staticmethod
    def of(cuttings: Sequence[Cutting], corrections: Corrections, solid: Solid | None) -> Witnesses:
        def said(cutting: Cutting) -> Array:
            span = solid.span(cutting.camera, cutting.camera_from_board) if solid else None
            return cutting.said_by(corrections.get(cutting.name, ()), span)

        return Witnesses(cuttings, [said(cutting) for cutting in cuttings])

    def outlines(self, solid: Solid) -> list[Array]:
        return [solid.mask(cutting.camera, cutting.camera_from_board) for cutting in self.cuttings]

    def odds(
        self, table: Table | None, outlines: Sequence[Array] | None, progress: Progress, cores: Sequence[Array] = ()
    ) -> list[Array]:
        """For each cutting, the log-odds (h, w) that a pixel is on the part.

        `outlines` are the best guess so far. If it may be far too wide, `cores` are sure to lie on the part.
        """

        def expected(number: int) -> tuple[Backdrop, Array, Array]:
            cutting = self.cuttings[number]
            within = outlines[number] if outlines else ~rim_of(cutting, MIDDLE)
            beside = ~grown(within, 3) if outlines or table else rim_of(cutting, RIM)
            backdrop = backdrop_of(cutting, table, beside)
            # An outline that is too wide must not teach the part the table's colours.
            differs = _odds(cutting.colours, backdrop.colours, backdrop.noise, _ANY, _ANY) > DISAGREES
            return backdrop, within & ~grown(~differs, 1), beside

        numbers = range(len(self.cuttings))
        backdrops, on, off = zip(*progress.map(expected, numbers, "Finding the part's outline"), strict=True)
        contrasts = [] if table else _contrasts(self.cuttings, backdrops, on)
        if outlines and not table:
            # What differs only faintly from a plain background may be the part in shadow, but as well its stand.
            deep = (~grown(~each, 1 + round(DEEP * np.sqrt(each.sum()))) for each in cores or outlines)
            on = tuple(a & (b > FAINT) | c for a, b, c in zip(on, contrasts, deep, strict=True))
        part, others = self._density(on, [s > 0 for s in self.said]), self._density(off, [s < 0 for s in self.said])
        others *= 1 if table else NOT_SO_PLAIN
        pairs = list(zip(self.cuttings, backdrops, strict=True))
        every = [_odds(cutting.colours, backdrop.colours, backdrop.noise, part, others) for cutting, backdrop in pairs]
        for odds, contrast in zip(every, contrasts, strict=False):
            odds -= np.clip(odds, 0, FAINT_DOUBT if outlines else SUREST) * (contrast < FAINT)
            glows = contrast < GLOW * cv2.dilate(contrast, np.ones((5, 5), np.uint8))
            np.minimum(odds, -SUREST / 2, out=odds, where=glows)
        for odds, said in zip(every, self.said, strict=True):
            odds[said > 0] = SUREST
        return every

    def _density(self, masks: Sequence[Array], clicked: Sequence[Array]) -> Array:
        """A click teaches its colour to all the photos."""
        density = _density(self.cuttings, masks)
        if any(each.any() for each in clicked):
            density += CLICKED_SHARE * (_density(self.cuttings, clicked) - density)
        return density


def _contrasts(cuttings: Sequence[Cutting], backdrops: Sequence[Backdrop], on: Sequence[Array]) -> list[Array]:
    """How far each pixel is from the background, where 1 is as far as the well-lit pixels `on` the part."""
    weights = np.array([[1, HUE_WEIGHT, HUE_WEIGHT]])
    levels = [
        cv2.transform(cv2.absdiff(a.colours, b.colours), weights) for a, b in zip(cuttings, backdrops, strict=True)
    ]
    usual = np.quantile(np.concatenate([[1], *(each[mask][::7] for each, mask in zip(levels, on, strict=True))]), 0.9)
    return [each / np.float32(usual) for each in levels]


def grown(mask: Array, pixels: int) -> Array:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)).view(bool)


def backdrop_of(cutting: Cutting, table: Table | None, beside: Array) -> Backdrop:
    """Without a table the background is plain. The pixels `beside` the part show this photo's exposure and glare."""
    colours, known = table.behind(cutting) if table else (_plain(cutting, beside), np.ones(cutting.shape, bool))
    shades = np.ascontiguousarray(colours[..., 0])
    contrast = cv2.morphologyEx(shades, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    few = np.s_[::3, ::3]
    usable = (beside & known)[few]
    expected, seen = shades[few][usable], cutting.colours[few][usable]
    levels, shifts, noises = np.arange(256), np.zeros((256, 3)), np.zeros(256)
    if len(expected):
        flat = contrast[few][usable] <= np.median(contrast[few][usable])
        misses = seen - colours[few][usable].astype(np.float32)
        middle = (int(expected[flat].min()) + int(expected[flat].max())) / 2
        halves = [half for half in (flat & (expected <= middle), flat & (expected > middle)) if half.any()]
        at = [np.median(expected[half]) for half in halves]
        usual = np.array([np.median(misses[half], axis=0) for half in halves])
        spread = [1.5 * np.median(np.abs(misses[half, 0] - mid[0])) for half, mid in zip(halves, usual, strict=True)]
        shifts = np.column_stack([np.interp(levels, at, channel) for channel in usual.T])
        noises = np.interp(levels, at, spread)
    noises = np.hypot(noises, LEAST_NOISE + OF_LIGHT * levels).astype(np.float32)
    noise = cv2.convertScaleAbs(cv2.magnitude(cv2.LUT(shades, noises), np.float32(OF_CONTRAST) * contrast))
    shifted = cv2.add(colours, cv2.LUT(cv2.merge([shades] * 3), shifts.astype(np.float32)[None]), dtype=cv2.CV_8U)
    return Backdrop(shifted, noise * known)


def rim_of(cutting: Cutting, share: float) -> Array:
    """The pixels along the picture's edges, most of which show the background."""
    rim = np.ones(cutting.shape, bool)
    down, across = np.ceil(share * np.array(cutting.shape)).astype(int)
    rim[down:-down, across:-across] = False
    return rim


def _plain(cutting: Cutting, beside: Array) -> Image:
    """A quadratic in x and y through the commonest colours `beside` the part: a lamp and a lens shade no faster."""
    height, width = cutting.shape
    rows, columns = np.nonzero(beside | rim_of(cutting, RIM) if beside.mean() < RIM else beside)
    rows, columns = (each[:: len(each) // FIT_PIXELS + 1] for each in (rows, columns))
    colours, terms = cutting.colours[rows, columns].astype(float), _terms(columns / width - 0.5, rows / height - 0.5)
    fit = np.vstack([np.median(colours, axis=0), np.zeros((5, 3))])
    stiffness = np.diag([0, 1, 1, 1, 1, 1]) * 1e-3 * len(colours)
    for _ in range(4):
        misses = np.linalg.norm(colours - terms @ fit, axis=1)
        kept = misses <= 2.5 * np.median(misses)
        fit = np.linalg.solve(terms[kept].T @ terms[kept] + stiffness, terms[kept].T @ colours[kept])
    coarse = _terms(*np.meshgrid(*[(np.arange(32) + 0.5) / 32 - 0.5] * 2)) @ fit
    return cv2.resize(coarse.clip(0, 255).round().astype(np.uint8), (width, height))


def _terms(x: Array, y: Array) -> Array:
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)


def _density(cuttings: Sequence[Cutting], masks: Sequence[Array]) -> Array:
    """How common each colour is under the masks: (BINS, BINS, BINS), for each cube of levels."""
    counts = np.zeros((BINS,) * 3, np.float32)
    for cutting, mask in zip(cuttings, masks, strict=True):
        _count(cutting.colours, mask, counts)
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
        for column in range(odds.shape[1]):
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
