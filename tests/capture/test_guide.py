from functools import cache

import cv2
import numpy as np
import pytest

from core.calibration.boards import STOCK_BOARDS
from core.geometry import Pose
from core.reconstruction import (
    Dome,
    Flag,
    Shutter,
    ViewQuality,
    direction_of,
    even_targets,
    judge_view,
    middle_of,
    way_to,
)
from core.rendering import board_sheet, camera_at
from tests.calibration.scenes import CAMERA, DISTANCE, bare_table, loose_code, part_at, shift_mm, shot

MIDDLE = np.zeros(3)
NOTHING_TAKEN = Dome(even_targets(), np.zeros((0, 3)))


@cache
def picture(kind):
    middle = middle_of(STOCK_BOARDS[kind])
    return shot(camera_at(1.2, 1.1, DISTANCE, middle), [bare_table(), board_sheet(STOCK_BOARDS[kind]), part_at(middle)])


def flags(image, kind):
    return judge_view(image, STOCK_BOARDS[kind], CAMERA).flags


@pytest.mark.parametrize("kind", ["charuco", "grid", "qr"])
def test_each_fault_raises_its_own_flag(kind):
    image = picture(kind)
    spot = cv2.GaussianBlur(cv2.circle(np.zeros_like(image), (480, 340), 60, 255, -1), (0, 0), 3)
    assert flags(image, kind) == ()
    assert flags(image // 4, kind) == ()
    assert flags(cv2.add(image, spot), kind) == (Flag.GLARE,)
    assert flags(np.full_like(image, 90), kind) == (Flag.MARKERS,)
    for smeared in cv2.GaussianBlur(image, (0, 0), 2), cv2.blur(image, (8, 1)):
        seen = judge_view(smeared, STOCK_BOARDS[kind], CAMERA)
        assert (Flag.BLUR if seen.markers else Flag.MARKERS) in seen.flags


def test_blur_is_flagged_while_the_markers_can_still_be_read():
    assert flags(cv2.GaussianBlur(picture("charuco"), (0, 0), 1.9), "charuco") == (Flag.BLUR,)


def test_loose_codes_keep_one_frame_from_picture_to_picture():
    board = STOCK_BOARDS["loose-markers"]
    codes = [loose_code(board, str(n), Pose.from_translation((0.1 * n, 0.06 * (n % 2), 0))) for n in range(6)]
    for spot in np.array([[0.08, 0.05, 0], [0.25, 0.05, 0], [0.45, 0.05, 0]]):
        pose = camera_at(np.pi / 2, 1.1, 0.4, spot)
        seen = judge_view(shot(pose, [bare_table(), *codes]), board, CAMERA)
        assert np.linalg.norm(shift_mm(seen.camera_from_board, pose, spot)) < 2
        board = seen.board
    assert len(board.layout) == 6


def test_following_the_next_view_covers_the_dome_in_short_moves():
    dome, present, moves = NOTHING_TAKEN, None, []
    while (target := dome.next_target(present)) is not None:
        assert dome.is_new(dome.targets[target])
        moves += [] if present is None else [np.degrees(np.arccos(present @ dome.targets[target]))]
        present = dome.targets[target]
        dome = Dome(dome.targets, np.vstack([dome.taken, present]))
    assert dome.covered.all()
    assert len(dome.taken) == 48
    assert np.median(moves) < 20


@pytest.mark.parametrize(("turn", "rise", "words"), [(0, 20, "20° up"), (-20, 0, "right"), (20, -15, "left and down")])
def test_the_way_is_told_as_the_holder_sees_it(turn, rise, words):
    here, there = (camera_at(np.radians(90 + t), np.radians(40 + r), 1) for t, r in ((0, 0), (turn, rise)))
    assert words in way_to(direction_of(there, MIDDLE), here, MIDDLE)


def firings(turn_at, dome=NOTHING_TAKEN, flags=(), seconds=0.7):
    shutter = Shutter()
    glances = (
        (t, ViewQuality(None, None, camera_at(turn_at(t), 0.8, 0.5), flags)) for t in np.arange(0, seconds, 1 / 30)
    )
    return [time for time, seen in glances if shutter.fires(time, seen, dome, MIDDLE)]


def test_the_shutter_waits_for_a_still_view_and_forgives_a_tremor():
    assert firings(lambda time: 0.002 * np.sin(50 * time)) == pytest.approx([0.4], abs=0.04)
    assert firings(lambda time: min(time, 1) / 3, seconds=1.6) == pytest.approx([1.4], abs=0.08)


def test_the_shutter_holds_for_a_moving_flagged_or_known_view():
    known = Dome(even_targets(), direction_of(camera_at(0.1, 0.8, 0.5), MIDDLE)[None])
    assert not firings(lambda time: 0.15 * time, seconds=3)
    assert not firings(lambda time: 0, flags=(Flag.GLARE,))
    assert not firings(lambda time: 0, dome=known)
