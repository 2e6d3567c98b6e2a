"""Training P2HNet: the one recipe for the pre-trained weights, the shipped DB-25 and every user's connector."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from core.arrays import Array, Image
from core.landmarks import (
    COARSE,
    CROP_PX,
    FINE,
    OFFSET_UNIT_PX,
    STRIDE,
    LandmarkCrops,
    LandmarkLayout,
    as_points,
    board_view,
    crop,
    placed,
)
from core.learning.p2hnet.crops import Crops
from core.learning.p2hnet.network import P2HNet
from core.learning.training import DEVICE, as_onnx, as_pictures, drawn_ahead, train
from core.progress import Progress
from core.rendering import backdrop

BATCH = 16  # crops of each stage
RATE = 5e-3
VECTOR_WEIGHTS = {COARSE: 1.0, FINE: 2.0}
VALIDATE_EVERY = 50  # steps
MINING_FROM_STEP = 100
BLANKS, BOARDS, TURNED = 3, 1, 2  # backgrounds, marker boards and upturned instances that are mined at a time
BLANK_SIDE = 192
MIN_HARD_NEGATIVE_LOGIT = -3.0
MAX_MARKS = 256  # landmarks that are validated, or eased
EASING = 0.9  # of the way from a click to the network's answer
EASE_FROM = 400  # steps
MAX_CLICK_ERROR_PX = 3.0  # pixels of a fine crop; a larger residual is the network's own


def train_p2hnet(
    photos: Sequence[LandmarkCrops],
    held_out: Sequence[LandmarkCrops],
    layout: LandmarkLayout,
    start: Path | None,
    steps: int,
    progress: Progress,
    on_point: Callable[[int, float, float], None],
) -> P2HNet:
    """`on_point` is given the step, the mean loss since its last call, and the validation error in pixels."""
    torch.manual_seed(0)
    torch.set_num_threads(1)  # the other core draws the crops; two would stall whenever the window needed one
    network, labels, validation, losses = P2HNet(len(layout.names)), _Marks(photos), _Marks(held_out), []
    if start:
        network.start_from(start)

    crops, rng = Crops(photos, layout, seed=0), np.random.default_rng(1)

    def watch(step: int, loss: float) -> None:
        losses.append(loss)
        if step >= MINING_FROM_STEP:
            _mine_hard_negatives(network, crops, rng)
        if step % VALIDATE_EVERY == 0:
            on_point(step, float(np.mean(losses)), validation.error(network))
            losses.clear()
            if labels.all_of_them and step >= EASE_FROM:  # more labels than that are too many to learn by heart
                labels.ease(network)

    train(network, _batches(crops), p2hnet_loss, steps, progress, RATE, watch=watch)
    labels.centre(network.to(DEVICE))
    return network.cpu().eval()


def exported(network: P2HNet, layout: LandmarkLayout) -> bytes:
    return as_onnx(network, {"pictures": torch.zeros(2, 3, CROP_PX, CROP_PX)}, (0, 2, 3), layout.model_dump_json())


def p2hnet_loss(maps: Tensor, truth: Tensor) -> Tensor:
    """The batch's first half is coarse crops and its second is fine crops. Each is judged on its own set of maps."""
    total = torch.zeros((), device=maps.device)
    for stage, drawn, true in zip((COARSE, FINE), maps.chunk(2), truth.chunk(2), strict=True):
        drawn, heat = drawn.unflatten(1, (2, 3, -1))[:, stage], true[:, 0]
        heat_errors = functional.binary_cross_entropy_with_logits(drawn[:, 0], heat, reduction="none")
        heat_errors = heat_errors.sum() - functional.binary_cross_entropy(heat, heat, reduction="sum")  # 0 if perfect
        vector_errors = functional.smooth_l1_loss(drawn[:, 1:], true[:, 1:].nan_to_num(), reduction="none", beta=0.1)
        vector_errors = vector_errors.sum(1) * heat * true[:, 1].isfinite()
        total += (heat_errors + VECTOR_WEIGHTS[stage] * vector_errors.sum()) / (heat.sum() + 1)
    return total


def _batches(crops: Crops) -> Iterator[tuple[Tensor, Tensor]]:
    def batch() -> tuple[Tensor, Tensor]:
        images, truths = zip(
            *(draw() for draw in (crops.coarse_crop, crops.fine_crop) for _ in range(BATCH)), strict=True
        )
        return as_pictures(images), torch.from_numpy(np.stack(truths))

    return drawn_ahead(batch)


def _mine_hard_negatives(network: P2HNet, crops: Crops, rng: Generator) -> None:
    """A few photos show few things that are not the connector. So show it new ones, and keep those that fool it."""
    blanks = [board_view(rng, (BLANK_SIDE, BLANK_SIDE)) for _ in range(BOARDS)]
    for _ in range(BLANKS):
        warp = cv2.getRotationMatrix2D((BLANK_SIDE / 2,) * 2, rng.uniform(0, 360), np.exp(rng.uniform(-0.8, 0.8)))
        upright = cv2.GaussianBlur(backdrop(rng, (BLANK_SIDE,) * 2), (3, 3), 0.6)
        blanks.append(cv2.warpAffine(upright, warp, (BLANK_SIDE,) * 2, borderMode=cv2.BORDER_REFLECT))
    pictures = [(blank, (COARSE, FINE)) for blank in blanks]
    turned = (crops.wrong_way_up(BLANK_SIDE, rng) for _ in range(TURNED))
    searched = [*pictures, *((picture, (FINE,)) for picture in turned if picture is not None)]
    for (picture, stages), maps in zip(searched, _maps(network, [picture for picture, _ in searched]), strict=True):
        for stage in stages:
            _, height, _, cell = cv2.minMaxLoc(maps[stage, 0].max(axis=0))
            if height > MIN_HARD_NEGATIVE_LOGIT:
                crops.hard_negatives[stage].append((picture, STRIDE * complex(*cell)))


def _maps(network: P2HNet, images: Sequence[Image]) -> Array:
    """As the finder would get them, from a network that is in training."""
    with torch.no_grad():
        maps = network.eval()(as_pictures(images))
    network.train()
    return maps.unflatten(1, (2, 3, -1)).cpu().numpy()


class _Marks:
    """Labelled landmarks, and fine crops at them that are a little off centre, as a coarse crop would leave them."""

    def __init__(self, photos: Sequence[LandmarkCrops]) -> None:
        sources = [source for photo in photos for source in photo.fine]
        self._marks = [(source, n) for source in sources for n in np.flatnonzero(np.isfinite(source.instances[0]))]
        self.all_of_them = len(self._marks) <= MAX_MARKS
        del self._marks[MAX_MARKS:]
        self._clicks = np.array([source.instances[0, n] for source, n in self._marks])
        self._steps = np.array([source.step for source, _ in self._marks])
        self._factors = np.array([source.factor for source, _ in self._marks])
        self._landmarks, self._count = np.array([n for _, n in self._marks]), sources[0].instances.shape[1]
        self._drift = np.zeros_like(self._clicks)
        self._rng = np.random.default_rng(0)

    def error(self, network: P2HNet) -> float:
        """The median, in the photos' own pixels."""
        return float(np.median(np.abs(self._residuals(network)) * self._factors))

    def ease(self, network: P2HNet) -> None:
        """Move each label most of the way to where the network has lately put it.

        A network soon learns what all the clicks have in common, and then each photo's own slip by heart. This takes
        most of the reward out of the second.
        """
        residuals = self._residuals(network)
        own = residuals - self._steps * self._shared(residuals)[self._landmarks]
        self._drift += 0.3 * (own * (np.abs(own / self._steps) < MAX_CLICK_ERROR_PX) - self._drift)
        for (source, n), point in zip(self._marks, self._clicks + EASING * self._drift, strict=True):
            source.instances[0, n] = point

    def centre(self, network: P2HNet) -> None:
        """Take out what is left of a residual that all photos share."""
        network.move_landmarks(
            -np.mean([self._shared(self._residuals(network)) for _ in range(3)], axis=0) / OFFSET_UNIT_PX
        )

    def _shared(self, residuals: Array) -> Array:
        """Each landmark's mean residual in a fine crop. A click's error is smaller there the nearer the photo."""
        residuals = residuals / self._steps
        weights = np.abs(self._steps * self._factors) ** 2 * (np.abs(residuals) < MAX_CLICK_ERROR_PX)
        weights = weights * (self._landmarks == np.arange(self._count)[:, None])
        return weights @ residuals / (weights.sum(axis=1) + 1e-9)

    def _residuals(self, network: P2HNet) -> Array:
        centres = self._clicks + self._steps * as_points(self._rng.uniform(-3, 3, (len(self._clicks), 2)))
        stages = [crop(source.image, at, source.step) for (source, _), at in zip(self._marks, centres, strict=True)]
        maps = _maps(network, stages)[:, FINE]
        offsets = [placed(*own[:, n])[0] for own, (_, n) in zip(maps, self._marks, strict=True)]
        return centres + self._steps * offsets - self._clicks
