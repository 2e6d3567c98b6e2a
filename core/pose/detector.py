"""YOLO6D at work: rough poses of one part from one pass over a picture. `core.learning.yolo6d` trains it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from pydantic import BaseModel, Field
from scipy.special import expit, softmax

from core.arrays import Array, Image
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.imaging import halved
from core.inference import session_of
from core.parts import PartCause

SPAN = 72  # the network's pixels across the box's diagonal, at the distance that the part was taught from
SPANS = 36, 88  # that it learns
CELL = 16  # the network's pixels
ASPECTS = 64  # the classes: ways that the part can be turned
# What each cell says. The centre is in cells from the cell's middle, and the span is the logarithm of a share of
# `SPAN`. Each aspect has its own eight corners, in spans from the centre.
CONFIDENCE, CENTRE, SIZE, CLASSES, CORNERS = 0, slice(1, 3), 3, slice(4, 4 + ASPECTS), slice(4 + ASPECTS, None)

MIN_CONFIDENCE = 0.02  # that is worth checking
LIKELY = 0.5  # and that is worth showing unchecked
MAX_DETECTIONS = 6
SAME_PLACE = 0.25  # spans between two cells' centres
SAME_ASPECT_SPANS = 0.17  # spans between two aspects' corners, as a root mean square
MAX_ASPECTS = 3  # for one place
MIN_SHARE = 0.02  # of the classes' probability, for a turn to be named


class DetectorScore(BaseModel, frozen=True, validate_by_name=True, serialize_by_alias=True):
    """On photos that the network did not learn from, pasted on other backgrounds."""

    photos: list[str]
    pasted: int
    found: int
    error_px: float | None  # the median over the nine points of those found, at the size of the photos
    rotation_error: Annotated[float | None, Field(alias="turn")]  # radians, likewise


class Subject(BaseModel, frozen=True):
    """What a network was trained for. It travels inside the ONNX file."""

    points: list[tuple[float, float, float]]  # the box's centre and then its corners, in the board's frame
    distance: float  # that it was taught from
    score: DetectorScore | None = None

    @property
    def diagonal(self) -> float:
        return float(np.linalg.norm(np.subtract(self.points[8], self.points[1])))

    def span(self, camera: Intrinsics, distance: float | None = None) -> float:
        """How many pixels the diagonal covers from so far off: by default, as far as in teaching."""
        return camera.focal * self.diagonal / (distance or self.distance)


@dataclass(frozen=True, eq=False)
class Detection:
    pixels: Array  # (9, 2) of the box's centre and corners
    confidence: float
    aspect: int  # the class
    camera_from_board: Pose
    competing: tuple[Pose, ...]  # other ways that the part may be turned in this place, the likelier first


@dataclass(frozen=True, eq=False)
class Vote:
    """What the cells round one place agree on, in the network's pixels."""

    confidence: float
    centre: Array  # (2,)
    span: float
    aspects: list[tuple[int, Array]]  # aspects with their corners (8, 2), the likeliest first


class Detector:
    def __init__(self, onnx: bytes) -> None:
        try:
            self._session = session_of(onnx)
            self.subject = Subject.model_validate_json(self._session.get_modelmeta().description)
        except Exception as error:  # ONNX Runtime's errors have no other base
            raise BadInput("The part's detector is damaged. Train it again.", PartCause.MODEL_DAMAGED) from error

    def detect(self, image: Image, camera: Intrinsics, distance: float | None = None) -> list[Detection]:
        """Surest first. It sees parts from 0.8 to 2 times `distance` away: by default, that of teaching."""
        small, shrink = _shrunk(image, self.subject.span(camera, distance) / SPAN)
        cells = self._session.run(None, {"pictures": small.transpose(2, 0, 1)[None].astype(np.float32)})[0][0]
        return [detection for vote in votes(cells) if (detection := as_detection(vote, shrink, self.subject, camera))]


def _shrunk(image: Image, shrink: float) -> tuple[Image, float]:
    """In colour, and padded to whole cells. Also gives the picture's pixels to each of its own."""
    small, factor = halved(image, shrink)
    scale = max(factor / shrink, 1 / min(small.shape[:2]))
    small = cv2.resize(small, None, fx=scale, fy=scale)
    small = cv2.cvtColor(small, cv2.COLOR_GRAY2BGR) if small.ndim == 2 else small
    below, beside = (max(-side % CELL, 2 * CELL - side) for side in small.shape[:2])
    return cv2.copyMakeBorder(small, 0, below, 0, beside, cv2.BORDER_REPLICATE), factor / scale


def votes(cells: Array, max_count: int = MAX_DETECTIONS) -> Iterator[Vote]:
    """From the network's (rows, columns, channels), surest first."""
    confidences = expit(cells[..., CONFIDENCE])
    rows, columns = np.nonzero(confidences > MIN_CONFIDENCE)
    cells, confidences = cells[rows, columns], confidences[rows, columns]
    centres = CELL * (np.column_stack([columns, rows]) + 0.5 + cells[:, CENTRE]) - 0.5
    spans = SPAN * np.exp(cells[:, SIZE].clip(-2, 2))
    for _ in range(max_count):
        if not confidences.any():
            return
        best = confidences.argmax()
        gaps = np.linalg.norm(centres - centres[best], axis=1) / spans[best]
        group = np.flatnonzero((gaps < SAME_PLACE) & (confidences > 0))
        weights = confidences[group] ** 2 / np.sum(confidences[group] ** 2)
        aspects = list(_likeliest_aspects(cells[group], weights))
        yield Vote(float(confidences[best]), weights @ centres[group], float(weights @ spans[group]), aspects)
        confidences[gaps < 1.5 * SAME_PLACE] = 0


def _likeliest_aspects(cells: Array, weights: Array) -> Iterator[tuple[int, Array]]:
    """Neighbouring aspects give nearly the same corners, and are merged."""
    shares = weights @ softmax(cells[:, CLASSES], axis=1)
    corners = (weights @ cells[:, CORNERS]).reshape(ASPECTS, 8, 2)
    for _ in range(MAX_ASPECTS):
        aspect = int(shares.argmax())
        alike = shares * (np.square(corners - corners[aspect]).sum(axis=2).mean(axis=1) < SAME_ASPECT_SPANS**2)
        yield aspect, np.tensordot(alike, corners, 1) / alike.sum()
        shares -= alike
        if shares.max() < MIN_SHARE:
            return


def as_detection(vote: Vote, shrink: float, subject: Subject, camera: Intrinsics) -> Detection | None:
    """PnP gives the turn. A doubtful network draws the corners inwards, so the distance comes from the span."""
    points, centre = np.array(subject.points), shrink * (vote.centre + 0.5) - 0.5
    nines = [centre + shrink * vote.span * np.vstack([[0, 0], corners]) for _, corners in vote.aspects]
    place = camera.rays(centre)[0] * camera.focal * subject.diagonal / (shrink * vote.span)
    poses = []
    for pixels in nines:
        rays = camera.rays(pixels)[:, :2].copy()
        if rays.std(axis=0).min() < 0.01 * subject.diagonal / place[2]:  # PnP refuses points that all but coincide
            break
        solved, rotvec, _ = cv2.solvePnP(points, rays, np.eye(3), None, flags=cv2.SOLVEPNP_SQPNP)
        if not solved:
            break
        poses.append(Pose.from_rotvec(rotvec, place) @ Pose.from_translation(-points[0]))
    return Detection(nines[0], vote.confidence, vote.aspects[0][0], poses[0], tuple(poses[1:])) if poses else None
