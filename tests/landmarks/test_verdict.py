from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from core.landmarks import LandmarkReport, Landmarks, acceptance_test
from core.progress import Progress


@pytest.mark.parametrize(
    ("errors", "false", "fault"),
    [
        ([0.4] * 7, 0, ""),
        ([0.4] * 5 + [None] * 2, 0, "5 of 7"),
        ([0.4] * 7, 1, "where none is labelled"),
        ([3.0] * 7, 0, "3.0 px off"),
    ],
)
def test_a_model_that_misses_invents_or_strays_fails(errors, false, fault):
    report = LandmarkReport(photos=[{"name": "1.png", "errors": errors, "false": false, "diagonal_px": 800}])
    assert (report.passed, fault in "".join(report.faults)) == (not fault, True)


@pytest.mark.parametrize("fooled", [False, True])
def test_a_model_that_is_right_on_every_photo_fails_if_a_marker_fools_it(label_photos, fooled):
    photos = label_photos(3)
    truth = {photo.photo.load().tobytes(): photo.instances[0] for photo in photos}
    markers = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_100))

    def find(image):
        if (pixels := truth.get(image.tobytes())) is not None:
            return [Landmarks(pixels, 1.0)]
        return [Landmarks(np.squeeze(one)[:2], 1.0) for one in markers.detectMarkers(image)[0]] if fooled else []

    report = acceptance_test(SimpleNamespace(find=find), photos, Progress())
    assert (report.found, report.false, report.passed) == (3, 0, not fooled)
