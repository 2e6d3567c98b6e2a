import cv2
import numpy as np
import pytest

from benchmarks.pose.matching import PAPER, pairs_of, share_right
from core.geometry import Intrinsics
from core.imaging import grey
from core.pose.patches import OFFSETS
from core.pose.patches.matcher import Matcher, peaks
from core.rendering import Studio, dome, stepped_box, table


@pytest.fixture(scope="module")
def matcher():
    return Matcher()


@pytest.fixture(scope="module")
def spots():
    """Corners of a part that the network has never seen."""
    studio, part, spots = Studio(Intrinsics.pinhole((480, 400), 1600)), stepped_box((0.12, 0.08, 0.06), seed=7), []
    ground = table(seed=8, cluttered=False)
    for pose in dome(4, 0.6, part.box.centre):
        image = studio.photo(pose, [ground, part]).image
        corners = cv2.goodFeaturesToTrack(grey(image)[48:-48, 48:-48], 75, 0.01, 10, blockSize=5).reshape(-1, 2)
        spots += [(image, corner + 48 + shift) for corner, shift in zip(corners, np.linspace(0, 1, 75), strict=True)]
    return spots


def test_offsets_are_finer_than_a_pixel_and_unbiased(matcher, spots):
    windows, templates, truth = pairs_of(spots, "None", np.random.default_rng(0))
    offsets, confidences = matcher.match(windows, templates)
    assert np.median(np.linalg.norm(offsets - truth, axis=1)) < 0.2
    assert np.abs((offsets - truth).mean(axis=0)).max() < 0.06
    assert np.median(confidences) > 0.9


@pytest.mark.parametrize("disturbance", PAPER)
def test_the_shipped_network_matches_as_often_as_the_paper(matcher, spots, disturbance):
    pairs = pairs_of(spots, disturbance, np.random.default_rng(1))
    assert share_right(lambda *patches: matcher.match(*patches)[0], pairs) >= PAPER[disturbance][2]


def test_a_template_that_is_not_in_the_window_gets_no_confidence(matcher, spots):
    windows, templates, _ = pairs_of(spots, "None", np.random.default_rng(2))
    _, confidences = matcher.match(windows, np.roll(templates, 110, axis=0))
    assert np.mean(confidences > 0.5) < 0.03


def test_blank_patches_give_finite_offsets_and_no_confidence(matcher):
    offsets, confidences = matcher.match(np.full((1, 64, 64), 255, np.uint8), np.zeros((1, 32, 32), np.float32))
    assert np.isfinite(offsets).all()
    assert confidences[0] < 0.1


def test_no_pairs_give_no_matches(matcher):
    offsets, confidences = matcher.match(np.zeros((0, 64, 64)), np.zeros((0, 32, 32)))
    assert (offsets.shape, confidences.shape) == ((0, 2), (0,))


def test_a_peak_at_the_edge_of_the_map_is_not_pulled_by_the_opposite_edge():
    scores = np.full((1, len(OFFSETS), len(OFFSETS)), -100.0)
    scores[0, 4:6, 0], scores[0, 4, -1] = 0, -0.1
    offsets, confidences = peaks(scores)
    np.testing.assert_allclose(offsets, [[OFFSETS[0], OFFSETS[4:6].mean()]], atol=1e-6)
    np.testing.assert_allclose(confidences, [0.5])
