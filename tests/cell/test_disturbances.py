import cv2
import numpy as np
import pytest

from app.runtime.inline import run_inline
from core.geometry import Pose
from core.motion import PERIOD_S, Travel
from core.sim import DEFAULT_CELL, Disturbances
from core.sim.disturbances import PositionError

ABOVE = DEFAULT_CELL.fixture.base_from_socket @ Pose.from_translation((0, 0, -0.1))


def sizes(drawn):
    fixture, grasp, camera = drawn.fixture, drawn.tool_from_plug, drawn.hand_eye
    turns = [
        np.hypot(*fixture.rotvec[:2]),
        fixture.rotvec[2],
        np.hypot(*grasp.rotvec[:2]),
        grasp.rotvec[2],
        camera.angle,
    ]
    return np.abs([*np.degrees(turns), *(1000 * pose.distance for pose in (fixture, grasp, camera))])


@pytest.mark.parametrize("scale", [1, 3])
def test_the_draws_fill_their_stated_ranges(scale):
    rng, stated = np.random.default_rng(0), scale * np.array([0.5, 5, 0.2, 1, 0.3, 2, 0.5, 1])
    draws = [Disturbances.draw(rng, scale) for _ in range(200)]
    largest = np.max([sizes(drawn) for drawn in draws], axis=0)
    assert np.all((largest > 0.97 * stated) & (largest < 1.0001 * stated))
    assert np.percentile([drawn.friction for drawn in draws], [0, 100]) == pytest.approx([0.2, 0.5], abs=0.01)
    assert sizes(Disturbances.draw(rng, scale, at_limits=True)) == pytest.approx(stated)


def test_the_arm_repeats_to_a_tenth_of_a_millimetre_and_no_better():
    error = PositionError(np.random.default_rng(0), 0.0001)
    errors = np.array([error.at(np.array([0.1 * (n % 2), 0, 0])) for n in range(60)])[::2]
    assert np.linalg.norm(errors, axis=1).max() == pytest.approx(0.0001)
    assert errors.std(axis=0).min() > 0.00003


def test_motion_smears_the_table_but_not_the_plug(cell):
    def sharpness(image, rows):
        return np.abs(cv2.Sobel(cv2.blur(image, (1, 5))[rows], cv2.CV_32F, 1, 0)).max()

    cell.reset(np.random.default_rng(0), start=ABOVE)
    still, moving = cell.camera.read().image, []
    travel = Travel(cell.calibrated, ABOVE @ Pose.from_translation((0.06, 0, 0)))
    run_inline(
        cell, travel, lambda frame_result: abs(cell.now() - 0.35) < PERIOD_S / 2 and moving.append(cell.camera.read())
    )
    assert sharpness(moving[0].image, np.s_[200:330]) < 0.75 * sharpness(still, np.s_[200:330])
    assert sharpness(moving[0].image, np.s_[10:40]) > 0.85 * sharpness(still, np.s_[10:40])


def test_an_untidy_cell_has_clutter_and_changing_light_and_a_tidy_one_gets_rid_of_them(cell):
    def frames(disturbances):
        cell.reset(np.random.default_rng(1), disturbances, start=ABOVE)
        return [(cell.wait(0.3), cell.camera.read().image)[1] for _ in range(5)]

    before, untidy, after = map(frames, (Disturbances(), Disturbances(untidy=True), Disturbances()))
    assert np.ptp([image.mean() for image in untidy]) > 10 > 1 > np.ptp([image.mean() for image in before])
    assert cv2.Canny(untidy[0], 60, 120).mean() > 2 * cv2.Canny(before[0], 60, 120).mean()
    assert np.array_equal(before[0], after[0])
