from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from core.errors import BadInput
from core.geometry import Box, Pose
from core.learning.yolo6d import learn_detector
from core.learning.yolo6d.cutouts import CUT_SPAN, SIDE, cut_out, subject_of, tilted
from core.learning.yolo6d.targets import NEAREST, Pasted, Truth, rolls
from core.parts import PartFrame, Symmetry
from core.pose import ASPECTS, CENTRE, CLASSES, CONFIDENCE, CORNERS, SIZE, Detector, as_detection, votes
from core.progress import Progress
from tests.detector.scenes import ANGLE, CAMERA, angle

NO_TURNS = np.eye(3)[None]


@pytest.fixture(scope="module")
def cutouts():
    model, photos = angle()
    return [cut_out(photo, model, subject_of(model)) for photo in photos[::4]]


def greenness(pixels):
    return pixels[..., 1].astype(int) - pixels[..., 0]


def test_a_cut_out_holds_the_part_and_none_of_the_board_and_its_ground_the_reverse(cutouts):
    for cutout in cutouts:
        assert np.mean(greenness(cutout.image[cutout.mask > 0]) > 60) < 0.002
        assert np.mean(cutout.mask > 0) > 0.15
        assert np.mean(greenness(cutout.ground) > 60) > 0.995


def test_a_tilted_cut_out_has_the_outline_of_the_part_seen_from_there(cutouts):
    model, cutout = angle()[0], cutouts[2]
    subject = subject_of(model)
    image, rotation = tilted(cutout, np.array([0.12, -0.18]))
    pose = Pose(rotation, np.array([0, 0, subject.distance])) @ Pose.from_translation(np.negative(subject.points[0]))
    true = model.solid.mask(CAMERA.pinhole((SIDE, SIDE), CUT_SPAN * subject.distance / subject.diagonal), pose)
    assert np.sum((image[..., 3] > 127) != true) < 0.4 * np.sum((cutout.mask > 0) != true)


def test_the_box_stays_tight_however_the_technician_drags_the_frame():
    model = angle()[0]
    frame = PartFrame(Pose.from_translation((1, 2, 3)) @ model.frame.board_from_part, Box(-np.ones(3), np.ones(3)))
    assert np.allclose(subject_of(replace(model, frame=frame)).points, subject_of(model).points)
    assert subject_of(model).diagonal == pytest.approx(ANGLE.box.diagonal, rel=0.03)


def perfect_cells(rows, side):
    cells = np.zeros(((side // 16) ** 2, CORNERS.start + 16 * ASPECTS))
    cells[:, CONFIDENCE] = cells[:, CLASSES] = -20
    for row in rows:
        cell, (aspects, shares, corners) = cells[int(row[0])], np.split(row[5:], [NEAREST, 2 * NEAREST])
        cell[CONFIDENCE], cell[CENTRE], cell[SIZE] = 4 * row[1], row[2:4], row[4]
        cell[CLASSES][aspects.astype(int)] = np.log(shares)
        cell[CORNERS].reshape(ASPECTS, 16)[aspects.astype(int)] = corners.reshape(NEAREST, 16)
    return cells.reshape(side // 16, side // 16, -1)


def test_what_the_network_is_taught_to_say_is_read_back_as_the_pose(cutouts):
    subject = subject_of(angle()[0])
    truth = Truth(subject, NO_TURNS, np.array([cutout.rotation for cutout in cutouts]))
    rotation, span = rolls(np.array([2.0])) @ cutouts[1].rotation, subject.span(CAMERA) / 2.5
    middle = (np.array(CAMERA.size) / 2.5 - 1) / 2
    [vote] = votes(perfect_cells(truth.rows([Pasted(middle[None], np.array([span]), rotation)], 160), 160))
    detection = as_detection(vote, 2.5, subject, CAMERA)
    assert detection.camera_from_board.apply(subject.points[0]) == pytest.approx([0, 0, subject.distance], abs=1e-4)
    assert np.abs(detection.camera_from_board.rotation - rotation).max() < 0.005
    assert detection.pixels == pytest.approx(CAMERA.project(detection.camera_from_board.apply(subject.points)), abs=0.5)
    assert not detection.competing


@pytest.mark.parametrize(("folds", "flips"), [(3, False), (6, True), (0, False)])
def test_equal_poses_of_a_symmetric_part_get_one_answer(folds, flips):
    symmetry = Symmetry(np.array([0, 0, 1.0]), np.array([0.004, 0, -0.02]), folds, flips)
    subject, turns = subject_of(replace(angle()[0], symmetry=symmetry)), symmetry.rotations()
    assert np.allclose(turns[1].apply(subject.points[0]), subject.points[0])
    seen = Rotation.random(8, rng=1).as_matrix()
    truth = Truth(subject, np.array([turn.rotation for turn in turns]), seen)

    def rows(turn):
        return truth.rows([Pasted(np.array([[70.0, 50]]), np.array([60.0]), seen[:1] @ turn.rotation)], 160)

    assert np.allclose(rows(turns[0]), rows(turns[-1]), atol=1e-4)
    assert not np.allclose(rows(turns[0]), rows(Pose.from_rotvec((0.5, 0, 0))), atol=0.01)


def test_too_few_photos_a_photo_of_another_size_and_a_damaged_detector_are_refused():
    model, photos = angle()
    with pytest.raises(BadInput, match="it has 3"):
        learn_detector(model, photos[:3], Progress())
    with pytest.raises(BadInput, match="200 x 150"):
        learn_detector(model, [replace(photos[0], load=lambda: cv2.pyrDown(photos[0].load()))], Progress())
    with pytest.raises(BadInput, match="Train it again"):
        Detector(b"no network")
