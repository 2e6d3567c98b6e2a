"""The geometry that the finder and the training share, on ideal maps."""

import cmath

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.imaging import Photo
from core.landmarks import (
    COARSE_SPAN_PX,
    CROP_PX,
    MIDDLE,
    STRIDE,
    LabelledPhoto,
    LandmarkLayout,
    as_pixels,
    crop,
    cut,
    placed,
)
from core.landmarks.network import paired, peaks
from core.learning.p2hnet.crops import Crops

seeded = settings(max_examples=40)
PAIR, TRIANGLE = np.array([-0.5, 0.5]), np.array([-0.5, 0.5, 0.2 + 0.4j])


def blobs(size, points, sigma):
    """A picture with a spot of one colour at each point."""
    grid = np.arange(size[0]) + 1j * np.arange(size[1])[:, None]
    image = np.zeros((*grid.shape, 3))
    for channel, point in enumerate(points):
        image[..., channel] = 255 * np.exp(-(np.abs(grid - point) ** 2) / (2 * sigma**2))
    return image.round().astype(np.uint8)


def centroid(channel):
    rows, columns = np.indices(channel.shape)
    return np.average(columns + 1j * rows, weights=channel)


def logit(heat):
    heat = heat.clip(1e-6, 1 - 1e-6)
    return np.log(heat / (1 - heat)).astype(np.float32)


def ideal_peaks(shape, instances):
    """`instances` are middles with similarities."""
    grid, found = STRIDE * (np.arange(80) + 1j * np.arange(60)[:, None]), []
    for corner in shape:
        heats = np.array([np.exp(-(np.abs(grid - at - similarity * corner) ** 2) / 8) for at, similarity in instances])
        similarities = np.array([similarity for _, similarity in instances])[heats.argmax(axis=0)] / COARSE_SPAN_PX
        found.append(peaks(logit(heats.max(axis=0)), similarities.real, similarities.imag))
    return found


@seeded
@given(st.floats(0.5, 5), st.floats(-np.pi, np.pi), st.complex_numbers(max_magnitude=12))
def test_a_crop_shows_each_point_where_it_says(size, turn, offset):
    point, step = 260.3 + 255.6j, cmath.rect(size, turn)
    seen = centroid(crop(blobs((521, 511), [point], 3 * size), point - step * offset, step)[..., 0])
    assert abs(seen - MIDDLE - offset) < 0.03


@seeded
@given(st.floats(30, 900), st.floats(-np.pi, np.pi))
def test_the_stance_is_the_span_and_yaw_whichever_landmarks_show(span, yaw):
    layout = LandmarkLayout.of("abc", (100j * TRIANGLE + 300)[None], np.array([800.0]))
    points = cmath.rect(span, yaw) * TRIANGLE + (40 - 7j)
    assert layout.similarity(points) == pytest.approx(cmath.rect(span, yaw))
    assert layout.similarity(points * [np.nan, 1, 1]) == pytest.approx(cmath.rect(span, yaw))
    assert cmath.isnan(layout.similarity(points * [np.nan, np.nan, 1]))


@pytest.mark.parametrize("shape", [PAIR, TRIANGLE])
@pytest.mark.parametrize(
    "instances",
    [
        [(80 + 60j, 32), (80 + 60j, 32j)],  # crossed
        [(80 + 56j, 32), (80 + 64j, 32)],  # side by side
        [(80 + 56j, 32), (80 + 64j, -32)],  # head to tail
        [(40 + 60j, 32), (76 + 60j, 32), (112 + 60j, 32)],  # in a row, so that the nearest peak is the wrong one
        [(80 + 60j, 20), (80 + 70j, 50)],
    ],
)
def test_peaks_are_paired_with_their_own_instance(shape, instances):
    found = [points for points, _ in paired(ideal_peaks(shape, instances), shape)]
    assert len(found) == len(instances)
    for middle, similarity in instances:
        assert min(np.abs(points - middle - similarity * shape).max() for points in found) < 0.3


@pytest.mark.parametrize("landmarks", [1, 2, 3])
def test_the_truth_of_a_training_crop_is_read_back_as_the_place_of_its_landmark(landmarks, monkeypatch):
    """Through halving, source, turning and skewing, from a large photo."""
    monkeypatch.setattr("core.learning.augmentation.KINDS", 1)
    monkeypatch.setattr("core.learning.p2hnet.crops.BACKDROPS", 1)
    monkeypatch.setattr("core.learning.augmentation.Lights.relit", lambda self, image: image)
    for overlay in ("_swap_background", "_lay_over", "_cover"):
        monkeypatch.setattr(Crops, overlay, lambda *_: None)
    points = (600.4 + 500.7j + (250 + 180j) * TRIANGLE)[:landmarks]
    image = blobs((1201, 1003), points, 6 if landmarks > 1 else 3)
    layout = LandmarkLayout.of("abc"[:landmarks], points[None], np.array([np.hypot(1201, 1003)]))
    crops = Crops([cut(LabelledPhoto(Photo("", image.copy), as_pixels(points[None])), layout)], layout, seed=0)
    checked = set()
    for picture, truth in (crops.fine_crop() for _ in range(60)):
        for landmark in range(landmarks):
            shift, height = placed(logit(truth[0, landmark]), *truth[1:, landmark])
            if height > 0.8 and abs(shift) < CROP_PX / 4:
                spot = picture[..., landmark] * (picture.min(axis=2) < 20)  # less the grey beyond the source
                near = np.abs(np.arange(CROP_PX) + 1j * np.arange(CROP_PX)[:, None] - MIDDLE - shift) < 12
                assert abs(centroid(spot * near) - MIDDLE - shift) < 0.15
                checked.add(landmark)
    assert len(checked) == landmarks
