"""A robot whose base lies elsewhere, and whose pendant writes poses as a KUKA's does."""

import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from app.api import open_workspace
from app.link.link import Link
from app.services.line import LinkSettings
from core.calibration import CalibrationCause
from core.calibration.hand_eye.conventions import EVERY
from core.geometry import Pose
from core.imaging import Frame
from core.rendering import Studio, board_sheet
from core.sim import DEFAULT_CELL, Cell
from tests.calibration.samples import facing_poses
from tests.link.clients import Terminal
from tests.link.test_text import SAMPLE
from tests.waiting import PATIENCE

ELSEWHERE = Pose.from_rotvec((0, 0, 0.7), (0.2, -0.5, 0.1))


def kuka(pose):
    numbers = *(1000 * pose.translation), *Rotation.from_matrix(pose.rotation).as_euler("ZYX", degrees=True)
    return ",".join(f"{number:.4f}" for number in numbers)


def from_kuka(numbers):
    return Pose(Rotation.from_euler("ZYX", numbers[3:], degrees=True).as_matrix(), np.array(numbers[:3]) / 1000)


def test_each_convention_reads_what_it_writes():
    poses = ELSEWHERE, Pose.from_rotvec((np.pi, 0, 0)), Pose.from_rotvec((0, np.pi / 2, 0))
    for convention, pose in product(EVERY, poses):
        (read,) = convention.poses(np.array([convention.numbers(pose)]))
        np.testing.assert_allclose(read.matrix, pose.matrix, atol=1e-7)


def test_a_pose_that_cannot_be_right_is_refused(ask):
    assert [ask(line) for line in ("FIND,0,0,0,0,0,0", "CONVENTION,zyx,inch,deg", "NEXT")] == [[1020], [1007], [1021]]
    assert ask("CONVENTION,wxyz,m,rad") == [0]
    for pose in "0,0,0,1,0,0", "0,0,0,2,0,0,0", "400,0,300,1,0,0,0", "nan,0,0,1,0,0,0", "a,0,0,1,0,0,0":
        assert ask(f"FIND,{pose}") == [1007]
    assert (ask("FIND,0.4,0,0.3,1,0,0,0"), ask("PART,Nothing"), ask("PART,Nothing,x")) == ([103], [920], [103])


def test_the_grasp_comes_back_in_the_robots_base_and_convention(with_demo, monkeypatch):
    cell = Cell()
    monkeypatch.setattr("app.runtime.cell_devices.Cell", lambda spec: cell)
    with (
        open_workspace(with_demo) as api,
        closing(Link(api, LinkSettings(text="127.0.0.1:0"))) as link,
        closing(Terminal(link.addresses["text"])) as ask,
    ):
        part = api.catalog.parts.named("Demo carton")
        assert (ask("CONVENTION,zyx,mm,deg"), ask("PART,Demo carton")) == ([0], [803])  # it has no grasp
        frame, part_from_tool = api.catalog.parts.model(part.id).frame, Pose.from_rotvec((np.pi, 0, 0), (0.01, 0, 0.03))
        api.parts.set_frame(part, replace(frame, grasps={"top": part_from_tool}))
        assert ask("PART,Demo carton,2,top") == [0]

        flange = ELSEWHERE @ api.station.status().base_from_tool
        camera_from_part = cell.truth.camera_from_board() @ frame.board_from_part
        true = flange @ DEFAULT_CELL.calibrated.tool_from_camera @ camera_from_part @ part_from_tool
        status, left, bound_mm, ms, *grasp = ask(f"FIND,{kuka(flange)}")
        assert (status, left, ask("NEXT")) == (0, 0, [1021]) and 0 < bound_mm < 5 and ms > 0
        assert from_kuka(grasp).near(true, (0.001, np.radians(1)))

        numbers = map(str, (*flange.translation, *flange.rotvec))
        words = [sys.executable, SAMPLE, *link.addresses["text"].split(":"), "grasp", "Demo carton", *numbers]
        grasp = [*map(float, subprocess.run(words, capture_output=True, timeout=PATIENCE).stdout.split())]
        assert Pose.from_rotvec(grasp[3:], grasp[:3]).near(true, (0.001, np.radians(1)))

        cell.scenario.lens_covered = True
        assert (ask("FIND,p[0.4, 0, 0.3, 3.14, 0, 0]"), ask("NEXT")) == ([750], [1021])


def test_the_robots_program_calibrates_hand_eye_while_the_line_is_in_control(api, ask, monkeypatch):
    board, flange_from_camera = api.station.board, Pose.from_rotvec((0.1, 0, 0.4), (0.05, 0.02, 0.08))
    studio, sheet, before = Studio(DEFAULT_CELL.calibrated.camera), board_sheet(board), api.station.setup.version
    assert (ask("CONVENTION,zyx,mm,deg"), ask("HANDEYE_BEGIN")) == ([0], [0])
    for count, pose in enumerate(facing_poses(10, np.random.default_rng(2), (0.3, 0.3, 0.5), board, aside=0.1), 1):
        frame = Frame(studio.photo(pose, [sheet], seed=count).image, 0)
        monkeypatch.setattr(api.station.vision, "still", lambda since, frame=frame: frame)
        assert ask(f"HANDEYE_POSE,{kuka(ELSEWHERE @ (flange_from_camera @ pose).inverse())}") == [0, count]
    api.line.take_back()
    assert (ask("HANDEYE_SOLVE"), api.station.setup.version) == ([840], before)
    api.line.hand_over()
    status, mm, _ = ask("HANDEYE_SOLVE")
    assert status == 0 and mm < 1
    assert (saved := api.station.setup.calibration.hand_eye).near(flange_from_camera, (0.0005, np.radians(0.1)))

    assert (
        ask(f"HANDEYE_POSE,{kuka(Pose.from_translation((0.02, 0, 0)) @ ELSEWHERE @ (saved @ pose).inverse())}")[0] == 0
    )
    assert ask("HANDEYE_SOLVE")[0] == CalibrationCause.VERDICT_FAILED
    assert api.station.setup.calibration.hand_eye is saved
