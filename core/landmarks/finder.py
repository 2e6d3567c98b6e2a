"""P2HNet in ONNX Runtime: a look at the whole picture at half size, then a close look at each landmark."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np
import onnxruntime

from core.arrays import Array, Image
from resources import RESOURCES

STRIDE = 2  # a heatmap's cell (i, j) lies on the pixel (2i, 2j)
MULTIPLE = 16  # the network takes pictures whose sides are multiples of this
CROP = 128
LEAST_GLIMPSE = 0.25  # peaks at half size that earn a close look
LEAST_CONFIDENCE = 0.6
REACH = 4  # cells round a peak that count towards its place


@dataclass(frozen=True, eq=False)
class Landmarks:
    pixels: Array  # (n, 2), in the network's order
    confidence: float  # the lowest of their peaks, from 0 to 1


class Finder(Protocol):
    def find(self, image: Image) -> list[Landmarks]:
        """Each instance that shows all of its landmarks, the surest first."""


def shipped_network(connector: str) -> Path:
    return RESOURCES / "networks" / f"p2hnet-{connector}.onnx"


class LandmarkFinder:
    def __init__(self, network: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the other core draws the window and runs the arm
        self._session = onnxruntime.InferenceSession(network.read_bytes(), options, ["CPUExecutionProvider"])

    def find(self, image: Image) -> Landmarks | None:
        """None unless every landmark shows clearly."""
        glimpses = [peak(heatmap) for heatmap in self._heatmaps(halved(image)[None])[0]]
        if min(height for _, height in glimpses) < LEAST_GLIMPSE:
            return None
        crops, corners = zip(*(crop_round(image, 2 * pixel + 0.5) for pixel, _ in glimpses), strict=True)
        heatmaps = self._heatmaps(np.stack(crops))
        pixels, heights = zip(*(peak(heatmaps[n, n]) for n in range(len(crops))), strict=True)
        return Landmarks(np.add(pixels, corners), min(heights)) if min(heights) >= LEAST_CONFIDENCE else None

    def _heatmaps(self, images: Array) -> Array:
        height, width = images.shape[1:3]
        padded = np.pad(images, ((0, 0), (0, -height % MULTIPLE), (0, -width % MULTIPLE), (0, 0)), "edge")
        return self._session.run(None, {"pictures": padded.transpose(0, 3, 1, 2).astype(np.float32)})[0]


def halved(image: Image) -> Image:
    """Its pixel p covers the image's 2p + 0.5."""
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def crop_round(image: Image, pixel: Array) -> tuple[Image, Array]:
    """The square of the image that has a pixel nearest to its middle, and where its top left corner lies."""
    corner = np.clip(np.rint(pixel - CROP / 2), 0, np.subtract(image.shape[1::-1], CROP).clip(0)).astype(int)
    return image[corner[1] : corner[1] + CROP, corner[0] : corner[0] + CROP], corner


def peak(heatmap: Array) -> tuple[Array, float]:
    """The pixel of the highest peak, as the centroid of what stands above a fifth of it, and the peak's height."""
    row, column = divmod(int(heatmap.argmax()), heatmap.shape[1])
    top, left, height = max(row - REACH, 0), max(column - REACH, 0), float(heatmap[row, column])
    weights = (heatmap[top : row + REACH + 1, left : column + REACH + 1] - height / 5).clip(1e-12)
    rows, columns = np.indices(weights.shape)
    centroid = np.average(columns + left, weights=weights), np.average(rows + top, weights=weights)
    return STRIDE * np.array(centroid), height
