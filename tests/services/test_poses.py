import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from app.services.exports import write_csv
from app.services.parts import live_session
from app.services.parts.accuracy import Accuracy
from app.services.parts.live import Followed, Seen
from app.services.parts.pose_log import PoseLog, fixed_axis_angles
from core.calibration.lens import read_camera
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.imaging import Frame
from core.pose import PoseEstimate, PoseState

PICTURE = np.zeros((6, 8, 3), np.uint8)
angles = st.floats(-np.pi, np.pi) | st.sampled_from([0, np.pi / 2, -np.pi / 2, np.pi])


@given(st.tuples(angles, angles, angles))
def test_the_angles_on_the_screen_give_the_rotation_back(turns):
    rotation = Rotation.from_euler("xyz", turns).as_matrix()
    again = Rotation.from_euler("xyz", fixed_axis_angles(Pose(rotation, np.zeros(3)))).as_matrix()
    assert np.allclose(again, rotation, atol=1e-6)


def test_plots_have_a_gap_wherever_the_part_was_not_found():
    log = PoseLog()
    for time, state in enumerate([PoseState.FOUND, PoseState.FOUND, PoseState.UNCERTAIN, PoseState.FOUND]):
        pose = Pose.from_translation((time / 1000, 0, 1))
        log.add(
            Frame(PICTURE, time),
            [PoseEstimate("cup", state, pose), PoseEstimate("cup", PoseState.FOUND, pose, identity=1)],
        )
    seconds, figures = log.recent("cup", 0, 2)
    assert seconds.tolist() == [-2, -1, 0]
    assert np.allclose(figures[:, 0], [1, np.nan, 3], equal_nan=True)


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    write_csv(tmp_path / "a.csv", [["=1+1", "-x", "@SUM(A1)", 'a,"b"', "Zoë", -1.5, None, "x;=1+1"]])
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as stream:
        assert list(csv.reader(stream)) == [["'=1+1", "'-x", "'@SUM(A1)", 'a,"b"', "Zoë", "-1.5", "", "x;'=1+1"]]
    with pytest.raises(BadInput, match="cannot be written"):
        write_csv(tmp_path / "a.csv" / "b.csv", [])


def test_the_report_counts_each_frame_where_it_belongs(with_demo, workspace):
    part = Followed.load(workspace, workspace.parts.named("Demo carton"))
    accuracy, camera_from_board = Accuracy("carton", part), Pose.from_translation((0, 0, 0.5))

    def seen(share, state=PoseState.FOUND, board=camera_from_board):
        off = Pose.from_translation((share * accuracy.diagonal, 0, 0))
        pose = off @ camera_from_board @ part.model.frame.board_from_part
        return Seen([PoseEstimate("carton", state, pose)], {"carton": board} if board else {})

    for share in (0.001, 0.004, 0.009, 0.05):
        accuracy.score(seen(share))
    for other in (seen(0, PoseState.UNCERTAIN), seen(0, board=None), seen(0, board=part.taught_from[3])):
        accuracy.score(other)
    median = f"{9 * accuracy.diagonal:.3f} mm"
    assert list(accuracy.report().values()) == ["5", "80.0 %", "60.0 %", "40.0 %", "20.0 %", median, "1", "1"]


def test_a_recording_keeps_its_calibration_and_ends_when_it_is_full(tmp_path, monkeypatch):
    monkeypatch.setattr(live_session, "MAX_FRAMES", 3)
    camera = Intrinsics((8, 6), Intrinsics.pinhole((8, 6), 9.25).matrix, np.array([0.1, -0.2, 0, 0.01, 0]))
    taping = live_session.Recording(tmp_path, camera)
    for _ in range(5):
        taping.add(PICTURE)
    taping.write()
    assert len(list(tmp_path.glob("*.jpg"))) == 3
    again = read_camera(tmp_path / "camera.yml")
    assert again.size == camera.size
    assert np.array_equal(again.matrix, camera.matrix)
    assert np.array_equal(again.distortion, camera.distortion)
