import json

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from app.cli import cli
from core.calibration import Mount
from core.calibration.boards import board_json
from core.calibration.hand_eye import USUAL_HEADER
from core.calibration.lens import read_camera, save_camera
from core.errors import BadInput
from core.geometry import Pose
from core.rendering import board_sheet
from tests.calibration.samples import BESIDE, BOARD, facing_poses, flange_for, mm_and_degrees
from tests.calibration.scenes import CAMERA, bare_table, shot


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A fixed camera's photos of a chessboard on the arm. The pose of 2.png is 5 mm out, and 8.png has none."""
    made, rows, solids = tmp_path_factory.mktemp("fixed"), [USUAL_HEADER], [bare_table(), board_sheet(BOARD)]
    for number, pose in enumerate(facing_poses(9, np.random.default_rng(4))):
        cv2.imwrite(str(made / f"{number}.png"), shot(pose, solids, number))
        flange = flange_for(pose, BESIDE, Mount.FIXED)
        rows.append(",".join(map(str, [f"{number}.png", *flange.translation + 0.003 * (number == 2), *flange.rotvec])))
    (made / "robot.csv").write_text("\n".join(rows[:-1]))
    (made / "board.json").write_text(board_json(BOARD))
    save_camera(made / "camera.yml", CAMERA)
    return made


def calibrate(folder, what, *options):
    words = "--workspace", folder / "workspace", "calibrate", what, folder, "--board", folder / "board.json", *options
    result = CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0
    return json.loads(result.stdout), result.stderr


def hand_eye(folder, *options):
    return calibrate(
        folder, "hand-eye", "--camera", folder / "camera.yml", "--robot-poses", folder / "robot.csv", *options
    )


def test_the_lens_is_printed_and_written(folder, tmp_path):
    row, said = calibrate(folder, "camera", "--ros", tmp_path / "ros.yaml", "--drop", "0.png")
    assert row["camera_matrix"] == pytest.approx(CAMERA.matrix, abs=1) and len(row["held_out_px"]) == 8
    assert read_camera(tmp_path / "ros.yaml").distortion.tolist() == row["distortion"] and "Validation error" in said


def test_a_lens_that_has_failed_overwrites_no_file(folder, tmp_path, monkeypatch):
    (tmp_path / "good.yml").write_text("the good one")
    monkeypatch.setattr("core.calibration.lens.fit.MAX_UNCOVERED_PERCENT", 5)
    row, said = calibrate(folder, "camera", "--opencv", tmp_path / "good.yml")
    assert row["verdict"] == "fail" and "left as it was" in said
    assert (tmp_path / "good.yml").read_text() == "the good one"


def test_a_failed_hand_eye_is_still_printed_and_passes_without_the_photo_that_it_names(folder):
    row, said = hand_eye(folder, "--mount", "fixed")
    assert row["verdict"] == "fail" and "2.png" in row["advice"][0] and "8.png was set aside" in said
    row, _ = hand_eye(folder, "--mount", "Fixed", "--drop", "2.png")
    assert row["verdict"] == "pass" and mm_and_degrees(Pose.from_matrix(row["base_from_camera"]), BESIDE)[0] < 0.2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["wrist"], "fit a fixed camera"),
        (["fixed", "--lengths", "mm"], "with m and rad"),
        (["fixed", "--drop", "x"], "names none of the photos: it has 'x'"),
    ],
)
def test_what_does_not_fit_is_refused(folder, options, cause):
    with pytest.raises(BadInput, match=cause):
        hand_eye(folder, "--mount", *options)
