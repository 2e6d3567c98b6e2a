from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from core.errors import BadInput
from core.imaging import Photo
from core.landmarks import LabelledPhoto, LandmarkReport, Landmarks, NetworkFinder, OrbFinder, score, shipped_network
from core.progress import Progress
from core.sim.datasets import socket_pictures

NOTHING = (
    np.random.default_rng(0).integers(0, 256, (301, 403, 3), np.uint8),
    np.zeros((480, 640, 3), np.uint8),
    np.full((9, 9, 3), 255, np.uint8),
    np.zeros((1, 3000, 3), np.uint8),
)


@pytest.fixture(scope="module")
def finder():
    return NetworkFinder(shipped_network("db25"))


@pytest.fixture(scope="module")
def sockets():
    return socket_pictures(80, 77, Progress())


@pytest.fixture(scope="module")
def socket(sockets):
    """A picture and its landmarks, which are well inside it and clear of the plug."""
    clear = next(one for one in sockets if len(one.instances) and (np.abs(one.instances - (320, 300)) < 130).all())
    return clear.photo.load(), clear.instances[0]


def moved(socket, turn, to, size=(640, 480), scale=1.0):
    image, pixels = socket
    warp = cv2.getRotationMatrix2D(pixels.mean(axis=0), turn, scale)
    warp[:, 2] += to - pixels.mean(axis=0)
    return cv2.warpAffine(image, warp, size), cv2.transform(pixels[None], warp)[0]


def test_varied_pictures_that_the_shipped_network_never_saw(finder, sockets):
    report = score(finder, sockets, Progress())
    assert report.found >= 0.9 * report.instances > 20
    assert report.median < 0.5
    assert report.false == 0


@pytest.mark.parametrize("turn", range(0, 360, 40))
def test_any_yaw(finder, socket, turn):
    image, pixels = moved(socket, turn, (320, 240))
    (found,) = finder.find(image)
    assert found.pixels == pytest.approx(pixels, abs=1)
    assert 0.5 < found.confidence <= 1


@pytest.mark.parametrize("size", [(401, 303), (480, 640), (1920, 1080), (4001, 3001)])
def test_any_size_of_picture(finder, socket, size):
    scale = np.hypot(*size) / 800
    image, pixels = moved(socket, 20, np.divide(size, 2), size, scale)
    (found,) = finder.find(image)
    assert found.pixels == pytest.approx(pixels, abs=max(scale, 1))
    for heatmap, (x, y) in zip(finder.heatmaps(image), pixels.astype(int), strict=True):
        stretched = cv2.resize(heatmap, size)
        assert stretched[y, x] > 0.1 > 20 * stretched.mean()


def overlaid(socket, turn, aside):
    """With a copy of the socket on top, so many spans along and across."""
    image, first = moved(socket, 0, (320, 240))
    along = complex(*(first[1] - first[0]))
    other, second = moved(socket, turn, np.add((320, 240), ((aside * along).real, (aside * along).imag)))
    mask = cv2.line(np.zeros(image.shape[:2], np.uint8), *second.astype(int).tolist(), 1, int(0.5 * abs(along)))
    return LabelledPhoto(Photo("both", cv2.copyTo(other, mask, image).copy), np.array([first, second]))


@pytest.mark.parametrize(("turn", "aside"), [(0, 0.5j), (180, 0.6j), (0, 1.4), (90, 0.9)])
def test_two_sockets_that_touch(finder, socket, turn, aside):
    report = score(finder, [overlaid(socket, turn, aside)], Progress())
    assert (report.share_within(1.5), report.false) == (1, 0)


@pytest.mark.parametrize("turn", [60, 90, 120, 270])
def test_crossed_sockets_do_not_trade_landmarks(finder, socket, turn):
    """The lower one is half hidden, and may be missed."""
    (photo,) = score(finder, [overlaid(socket, turn, 0)], Progress()).photos
    assert photo.errors[1] < 1.5
    assert photo.false == 0


def test_a_covered_landmark_gives_nothing(finder, socket):
    image, pixels = socket
    assert finder.find(cv2.circle(image.copy(), pixels[0].astype(int).tolist(), 18, (200, 120, 60), -1)) == []


def test_nothing_in_view_gives_nothing(finder, label_photos):
    for rival in (finder, OrbFinder(label_photos(3))):
        assert [rival.find(image) for image in NOTHING] == [[]] * len(NOTHING)


@pytest.mark.parametrize(
    "content", [None, b"", b"not a network", shipped_network("db25").read_bytes()[:5000]], ids=list("abcd")
)
def test_a_damaged_network_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "network.onnx").write_bytes(content)
    with pytest.raises(BadInput, match="missing or damaged"):
        NetworkFinder(tmp_path / "network.onnx")


def test_orb_carries_landmarks_over_from_its_references(label_photos):
    report = score(OrbFinder(label_photos(8, landmarks=3)), label_photos(10, landmarks=3, seed=1), Progress())
    assert report.share_within(3) >= 0.9
    assert report.false == 0


def test_orb_needs_one_whole_instance(label_photos):
    with pytest.raises(BadInput, match="every landmark"):
        OrbFinder([replace(photo, instances=photo.instances * [[1], [np.nan]]) for photo in label_photos(2)])


def test_the_score_tells_found_missed_and_false_apart():
    whole, half_hidden = np.array([[100.0, 100], [200, 100]]), np.array([[300, 300], [np.nan, np.nan]])
    answers = [np.add(whole, [[0, 1], [3, 4]]), np.array([[301, 300], [400, 300]]), whole[::-1]]
    finder = SimpleNamespace(find=lambda image: [Landmarks(pixels, 1.0) for pixels in answers])
    photo = LabelledPhoto(Photo("one", NOTHING[1].copy), np.array([half_hidden, whole, whole + 50]))
    report = LandmarkReport.model_validate_json(score(finder, [photo], Progress()).model_dump_json())
    assert report.photos[0].errors == (5, None)
    assert (report.instances, report.found, report.false, report.median) == (2, 1, 1, 5)
    assert (report.share_within(4), report.share_within(5)) == (0, 0.5)
