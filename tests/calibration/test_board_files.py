import json
from contextlib import suppress
from functools import partial

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.calibration import read_poses
from core.calibration.boards import STOCK_BOARDS, board_from, board_json, board_picture, read_board
from core.calibration.boards.kinds import dictionary_named
from core.calibration.lens import read_camera
from core.errors import BadInput
from core.geometry import Pose

CHARUCO = {"type": "charuco", "squares": [5, 4], "square_mm": 40, "marker_mm": 28, "dictionary": "DICT_5X5_100"}
GRID = {"type": "grid", "markers": [2, 1], "marker_mm": 35, "gap_mm": 5, "dictionary": "DICT_5X5_100", "ids": [7, 3]}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


@pytest.mark.parametrize("board", STOCK_BOARDS.values(), ids=STOCK_BOARDS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_board_reads_back(tmp_path, board, encoding):
    (tmp_path / "b.json").write_text(board_json(board), encoding)
    assert read_board(tmp_path / "b.json") == board


def test_a_board_type_may_be_spelt_in_any_case():
    assert board_from(CHARUCO | {"type": "ChArUco "}, "b.json") == board_from(CHARUCO, "b.json")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CHARUCO | {"type": "dots"}, "dots"),
        (CHARUCO | {"marker_mm": 41}, "less than square_mm"),
        (CHARUCO | {"square_mm": 0.04}, "square_mm"),
        (CHARUCO | {"squares": [20, 20]}, "ends at 99"),
        (CHARUCO | {"dictionary": "DICT_9X9"}, "DICT_4X4_50"),
        (CHARUCO | {"legasy": True}, "legasy"),
        (GRID | {"ids": [7, 7]}, "different"),
        ({"type": "qr", "size_mm": 70, "codes": {"a": [0, 0], "b": [50, 0]}}, "overlap"),
        ({"type": "qr", "size_mm": float("nan"), "codes": {"a": [0, 0]}}, "size_mm"),
        ([1], "board"),
    ],
)
def test_a_wrong_board_file_names_its_fault(tmp_path, content, cause):
    (tmp_path / "b.json").write_text(json.dumps(content))
    with pytest.raises(BadInput, match=f"b.json.*{cause}"):
        read_board(tmp_path / "b.json")


@settings(max_examples=150)
@given(st.sampled_from(list(STOCK_BOARDS.values())), st.integers(0, 9), JSON)
def test_any_value_in_a_board_file_is_taken_or_refused(board, place, value):
    fields = board.model_dump(mode="json")
    with suppress(BadInput):
        changed = board_from(fields | {list(fields)[place % len(fields)]: value}, "b.json")
        assert board_from(json.loads(board_json(changed)), "b.json") == changed


@pytest.mark.parametrize("legacy", [False, True])
def test_a_charuco_board_is_drawn_as_opencv_draws_it(legacy):
    theirs = cv2.aruco.CharucoBoard((5, 4), 40, 28, dictionary_named("DICT_5X5_100"))
    theirs.setLegacyPattern(legacy)
    ours = board_picture(board_from(CHARUCO | {"legacy": legacy}, ""), 1000)
    assert np.array_equal(ours, theirs.generateImage((200, 160)))


def test_a_grid_is_drawn_as_opencv_draws_it():
    theirs = cv2.aruco.GridBoard((2, 1), 35, 5, dictionary_named("DICT_5X5_100"), np.array([7, 3]))
    assert np.array_equal(board_picture(board_from(GRID, ""), 1000), theirs.generateImage((75, 35)))


@pytest.mark.parametrize(
    ("kind", "target"),
    [
        ("aprilgrid", "'aprilgrid' #gridtype\ntagCols: 6\ntagRows: 6\ntagSize: 0.03\ntagSpacing: 0.3"),
        ("chessboard", "checkerboard\ntargetCols: 9\ntargetRows: 6\nrowSpacingMeters: 0.024\ncolSpacingMeters: 0.024"),
        ("circles", "circlegrid\ntargetCols: 4\ntargetRows: 11\nspacingMeters: 0.02\nasymmetricGrid: True"),
    ],
)
def test_kalibrs_target_files_are_board_files(tmp_path, kind, target):
    (tmp_path / "target.yaml").write_text(f"target_type: {target}")
    assert read_board(tmp_path / "target.yaml") == STOCK_BOARDS[kind]


def test_an_aprilgrid_counts_its_tags_from_the_bottom_left_and_upside_down():
    picture = board_picture(STOCK_BOARDS["aprilgrid"], 1000)
    tag = cv2.aruco.generateImageMarker(dictionary_named("DICT_APRILTAG_36h11"), 1, 30, borderBits=2)
    assert np.array_equal(picture[-39:-9, 48:78], tag[::-1, ::-1]) and not picture[:9, :9].any()


@pytest.mark.parametrize("board", STOCK_BOARDS.values(), ids=STOCK_BOARDS)
def test_a_board_that_was_printed_smaller_is_smaller_throughout(board):
    assert board.scaled(0.94).extent == pytest.approx(0.94 * board.extent)
    assert board.scaled(0.94).gauge[1] == pytest.approx(0.94 * board.gauge[1])


@pytest.mark.parametrize("reader", [read_board, read_camera, partial(read_poses, photos=["a.jpg"])])
@pytest.mark.parametrize("content", [b"", b"\xff\xd8\xff\x00\x10JFIF", b"cam0:\n  model: pinhole", b"[" * 4000, None])
def test_another_kind_of_file_is_refused_by_name(tmp_path, reader, content):
    if content is not None:
        (tmp_path / "other").write_bytes(content)
    with pytest.raises(BadInput, match="other"):
        reader(tmp_path / "other")


def test_poses_read_back_even_when_rounded(tmp_path):
    pose = Pose.from_rotvec((0.3, -1, 2), (0.1, 0.2, 0.6))
    (tmp_path / "p.json").write_text(json.dumps({"a.jpg": pose.matrix.round(5).tolist()}))
    assert read_poses(tmp_path / "p.json", ["a.jpg"])["a.jpg"].matrix == pytest.approx(pose.matrix, abs=1e-4)


def test_poses_in_millimetres_are_refused(tmp_path):
    (tmp_path / "p.json").write_text(json.dumps({"a.jpg": Pose.from_translation((0, 0, 600)).matrix.tolist()}))
    with pytest.raises(BadInput, match=r"a\.jpg 600 m away.*in metres"):
        read_poses(tmp_path / "p.json", ["a.jpg"])


@pytest.mark.parametrize(
    "matrix", [np.diag([2, 2, 2, 1]).tolist(), np.diag([1, 1, -1, 1]).tolist(), [[1], []], {}, "x"]
)
def test_what_is_not_rigid_is_no_pose(tmp_path, matrix):
    (tmp_path / "p.json").write_text(json.dumps({"a.jpg": matrix}))
    with pytest.raises(BadInput, match=r"a\.jpg"):
        read_poses(tmp_path / "p.json", ["a.jpg"])
