"""The paper's baseline: ORB features matched to a labelled photo, and its landmarks carried over by a homography."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from core.arrays import Array, Image
from core.errors import BadInput
from core.imaging import grey
from core.landmarks.causes import LandmarkCause
from core.landmarks.checks import whole_instances
from core.landmarks.finder import Landmarks
from core.landmarks.labels import LabelledPhoto
from core.landmarks.stages import SINGLE_LANDMARK_SPAN_RATIO, as_pixels, diagonal_of

REFERENCES = 5
FEATURES = 1500
RADIUS_SPANS = 0.8  # from an instance's middle, within which features are taken to be its own
MIN_INLIERS, SURE_INLIERS = 20, 60
MAX_REPROJECTION_ERROR_PX = 3.0
MIN_SIDE_PX = 64  # ORB has no room for a feature in a picture with a shorter side


@dataclass(frozen=True, eq=False)
class _Reference:
    landmarks: Array  # (n, 2)
    pixels: Array  # (m, 2) of its features
    descriptors: Array


def references_among(photos: Sequence[LabelledPhoto]) -> list[LabelledPhoto]:
    """A few, spread over those that show every landmark."""
    usable = [labelled for labelled in photos if len(whole_instances(labelled))]
    if not usable:
        raise BadInput(
            "The ORB baseline needs a photo in which every landmark is marked. Label one.", LandmarkCause.TOO_FEW_LABELS
        )
    return [usable[n] for n in np.unique(np.linspace(0, len(usable) - 1, REFERENCES).round().astype(int))]


class OrbFinder:
    """Finds one instance at most."""

    def __init__(self, photos: Sequence[LabelledPhoto]) -> None:
        self._references = [_reference(labelled) for labelled in references_among(photos)]

    def find(self, image: Image) -> list[Landmarks]:
        pixels, descriptors = _features(image)
        matcher, best_count, found = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True), MIN_INLIERS - 1, []
        for reference in self._references:
            if min(len(pixels), len(reference.pixels)) <= best_count:
                continue
            matches = matcher.match(reference.descriptors, descriptors)
            if len(matches) <= best_count:
                continue
            there, here = np.transpose([(match.queryIdx, match.trainIdx) for match in matches])
            homography, inliers = cv2.findHomography(
                reference.pixels[there], pixels[here], cv2.USAC_MAGSAC, MAX_REPROJECTION_ERROR_PX
            )
            if homography is not None and inliers.sum() > best_count and np.linalg.det(homography[:2, :2]) > 0:
                best_count, landmarks = (
                    int(inliers.sum()),
                    cv2.perspectiveTransform(reference.landmarks[None], homography)[0],
                )
                inside = np.all((landmarks >= 0) & (landmarks < image.shape[1::-1]))
                found = [Landmarks(landmarks, min(best_count / SURE_INLIERS, 1.0))] if inside else []
        return found


def _reference(labelled: LabelledPhoto) -> _Reference:
    image, points = labelled.photo.load(), whole_instances(labelled)[0]
    span = np.abs(points[:, None] - points).max() or SINGLE_LANDMARK_SPAN_RATIO * diagonal_of(image)
    middle, mask = points.mean(), np.zeros(image.shape[:2], np.uint8)
    cv2.circle(mask, (round(middle.real), round(middle.imag)), round(RADIUS_SPANS * span), 255, cv2.FILLED)
    return _Reference(as_pixels(points), *_features(image, mask))


def _features(image: Image, mask: Image | None = None) -> tuple[Array, Array]:
    if min(image.shape[:2]) < MIN_SIDE_PX:
        return np.empty((0, 2)), np.empty((0, 32), np.uint8)
    keypoints, descriptors = cv2.ORB.create(FEATURES).detectAndCompute(grey(image), mask)
    return np.array([keypoint.pt for keypoint in keypoints]).reshape(-1, 2), descriptors
