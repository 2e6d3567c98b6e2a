import numpy as np
import pytest

from core.learning.yolo6d import learn_detector
from core.pose import LIKELY, Detector
from core.progress import Progress
from core.rendering import camera_at, table
from tests.detector.scenes import ANGLE, CAMERA, DISTANCE, GREEN_BOARD, angle, photo

pytest.importorskip("torch")


def test_a_short_training_finds_the_part_on_another_table_and_not_the_board():
    """One test, so that two workers do not both train."""
    points = []
    detector = Detector(learn_detector(*angle(), Progress(), points.append, steps=420))
    assert points[-1].loss < 0.7 * points[0].loss
    assert detector.subject.score.photos == ["3.png", "15.png"]
    assert detector.subject.score.found > 0.6 * detector.subject.score.pasted

    rng, centre, ground, near = np.random.default_rng(0), detector.subject.points[0], table(5, cluttered=False), 0
    for _ in range(10):
        turn, roll, far = *rng.uniform(0, 7, 2), rng.uniform(1, 1.6) * DISTANCE
        pose = camera_at(turn, rng.uniform(0.6, 1.3), far, rng.uniform(-0.04, 0.04, 3) * (1, 1, 0), roll)
        surest = detector.detect(photo(pose, ground, ANGLE), CAMERA)[0]
        miss = np.linalg.norm(surest.pixels[0] - CAMERA.project(pose.apply(centre))) / detector.subject.span(
            CAMERA, far
        )
        near += miss < 0.15 and abs(surest.camera_from_board.apply(centre)[2] / pose.apply(centre)[2] - 1) < 0.25
    assert near >= 8
    assert all(each.confidence < LIKELY for each in detector.detect(photo(pose, GREEN_BOARD), CAMERA))
    for odd in (np.zeros((1, 1, 3), np.uint8), np.zeros((300, 400), np.uint8)):
        assert all(each.confidence < LIKELY for each in detector.detect(odd, CAMERA))
