"""The command line, on photos that the studio draws with exact truth."""

import json
import os
import re
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from platformdirs import user_cache_path

from core.calibration.boards import CharucoBoard
from core.calibration.lens import save_camera
from core.geometry import Intrinsics, Pose, add_error
from core.jobs.steps import Locate
from core.rendering import Studio, board_sheet, camera_at, cuboid, dome, table
from database import Workspace
from tests.files.test_sources import filmed

CAMERA = Intrinsics.pinhole((640, 480), 700)
BOARD = CharucoBoard(squares=(11, 8), square_mm=28, marker_mm=21, dictionary="DICT_5X5_100")
PART = cuboid((0.10, 0.07, 0.05), seed=1).moved(Pose.from_translation((0.154, 0.112, 0)))
MIDDLE = 0.154, 0.112, -0.025
TESTS = {f"{n + 8}.png": camera_at(1 + 0.02 * n, 0.9, 0.42, MIDDLE, roll=0.5) for n in range(3)}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, studio = tmp_path_factory.mktemp("photos"), Studio(CAMERA)
    for name in ("teach", "test", "empty", "blank", "broken"):
        (folder / name).mkdir()
    poses = {f"{n:02}.JPG": pose for n, pose in enumerate(dome(24, 0.4, MIDDLE))}
    scene, elsewhere = [table(2), board_sheet(BOARD), PART], table(3)
    for name, pose in poses.items():
        cv2.imwrite(str(folder / "teach" / name), studio.photo(pose, scene).image)
    for name, pose in TESTS.items():
        cv2.imwrite(str(folder / "test" / name), studio.photo(pose, [elsewhere, PART]).image)
    cv2.imwrite(str(folder / "test" / "absent.png"), studio.photo(pose, [elsewhere]).image)
    cv2.imwrite(str(folder / "blank" / "wall.png"), np.full((480, 640, 3), 200, np.uint8))
    (folder / "test" / "notes.txt").write_text("not a photo")
    (folder / "test" / "._8.png").write_text("what macOS leaves")
    (folder / "broken" / "01.jpg").write_bytes((folder / "teach" / "01.JPG").read_bytes()[:2000])
    shutil.copy(folder / "broken" / "01.jpg", folder / "teach" / "cut.jpg")
    (folder / "board.json").write_text(BOARD.model_dump_json())
    (folder / "poses.json").write_text(json.dumps({name: pose.matrix.tolist() for name, pose in poses.items()}))
    save_camera(folder / "camera.yml", CAMERA)
    save_camera(folder / "large.yml", Intrinsics.pinhole((1280, 960), 1400))
    save_camera(folder / "long.yml", Intrinsics.pinhole(CAMERA.size, 1.03 * CAMERA.focal))
    return folder


@pytest.fixture
def pegwright(pegwright, files, monkeypatch):
    monkeypatch.chdir(files)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    return lambda line: pegwright(*line.split())


def assert_located(done, taught):
    board_from_part = Pose.from_matrix(taught.rows[0]["board_from_part"])
    assert [(row["image"], row["state"]) for row in done.rows] == [
        *((n, "found") for n in TESTS),
        ("absent.png", "lost"),
    ]
    for row, true in zip(done.rows, TESTS.values(), strict=False):
        measured = Pose.from_matrix(row["camera_from_part"]) @ board_from_part.inverse()
        assert add_error(measured, true, PART.box.corners) < 0.01 * PART.box.diagonal
        assert 0 < row["shift_bound_mm"] < 2
    assert all(row["ms"] > 0 for row in done.rows)
    assert (done.rows[-1]["camera_from_part"], done.rows[-1]["shift_bound_mm"]) == (None, None)


def test_a_part_taught_on_a_board_is_located_tracked_and_refined(pegwright, files, tmp_path):
    taught = pegwright("teach box teach --board board.json --camera camera.yml")
    assert (taught.status, len(taught.rows)) == (0, 1)
    assert "test photos" in taught.said and "cut.jpg was set aside" in taught.said
    size = re.search(r"Size: (\S+) x (\S+) x (\S+) mm", taught.said).groups()
    assert list(map(float, size)) == pytest.approx([100, 70, 50], abs=6)
    assert_located(pegwright("locate box test"), taught)
    assert_located(pegwright("locate box test --camera camera.yml --track"), taught)
    rough = Pose.from_rotvec((0, 0.03, 0), (0.002, 0, 0.004)).inverse()
    part_in_board = Pose.from_matrix(taught.rows[0]["board_from_part"])
    starts = {name: (pose @ part_in_board @ rough).matrix.tolist() for name, pose in TESTS.items()}
    (tmp_path / "starts.json").write_text(json.dumps(starts))
    assert_located(pegwright(f"locate box test --start {tmp_path / 'starts.json'}"), taught)
    with Workspace(tmp_path / "workspace"):
        assert_other_footage_is_located(pegwright, taught, files, tmp_path)


def assert_other_footage_is_located(pegwright, taught, files, folder):
    """Beside an open workspace: a video, and then a folder of another camera with one photo damaged."""
    images = [cv2.imread(str(files / "test" / name), cv2.IMREAD_GRAYSCALE) for name in (*TESTS, "absent.png")]
    done = pegwright(f"locate box {filmed(folder / 'upside-down.mp4', images, quarters=2)}")
    assert [row["image"] for row in done.rows] == [f"upside-down-{n:05}.jpg" for n in (1, 2, 3, 4)]
    rows = [row | {"image": name} for row, name in zip(done.rows, (*TESTS, "absent.png"), strict=True)]
    assert_located(done._replace(rows=rows), taught)

    (cropped := folder / "cropped").mkdir()
    save_camera(cropped / "camera.yml", CAMERA.resampled((600, 480), np.array([[1, 0, -40], [0, 1, 0], [0, 0, 1]])))
    for name, image in zip(TESTS, images, strict=False):
        cv2.imwrite(str(cropped / name), image[:, 40:])
    (cropped / "absent.png").write_bytes((cropped / "8.png").read_bytes()[:2000])
    assert_located(done := pegwright(f"locate box {cropped}"), taught)
    assert done.rows[-1]["reason"] == "unreadable" and "absent.png was set aside" in done.said


def test_teaching_again_from_poses_or_with_no_calibration_keeps_the_earlier_part(pegwright, tmp_path):
    first = pegwright("teach box teach --poses poses.json --camera camera.yml")
    assert_located(pegwright("locate box test"), first)
    with Workspace(tmp_path / "workspace") as workspace:
        workspace.jobs.create("Sorting", [Locate(part=workspace.parts.named("box").id)])
    again = pegwright("teach box teach --board board.json")
    assert "The job 'Sorting' still uses 'box earlier'" in again.said
    assert "kept, with its photos, as 'box earlier'" in again.said
    assert_located(pegwright("locate box test"), again)
    assert [(row["part"], row["photos"]) for row in pegwright("parts").rows] == [("box earlier", 24), ("box", 24)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("teach cup empty --board board.json", "There are no photos in empty"),
        ("teach cup nowhere --board board.json", "The folder nowhere cannot be read"),
        ("teach cup broken --board board.json --camera camera.yml", "01.jpg: it is cut short"),
        ("teach cup teach --board board.json --camera long.yml", "% from its 721"),
        ("teach cup teach --poses poses.json --camera long.yml", "a focal length of about"),
        ("teach cup blank --board board.json --camera camera.yml", "No photo shows the board"),
        ("teach cup teach --board board.json --camera large.yml", "calibration is for 1280 x 960"),
        ("teach cup teach --poses poses.json --camera large.yml", "calibration is for 1280 x 960"),
        ("teach cup teach --poses poses.json", "cannot calibrate the camera"),
        ("teach cup test --poses poses.json --camera camera.yml", "names none of the photos"),
        ("teach cup teach --board camera.yml", "camera.yml"),
        ("teach cup teach", "either --board FILE or --poses FILE"),
        ("teach cup teach --board board.json --poses poses.json", "either --board FILE or --poses FILE"),
        ("locate mug test", "no part named 'mug'"),
        ("locate unbuilt test", "has not been built"),
        ("locate cup empty", "There are no photos in empty"),
        ("locate cup test --camera large.yml", "calibration is for 1280 x 960"),
        ("locate cup test --start poses.json", "names none of the photos"),
    ],
)
def test_bad_input_gets_its_cause_and_a_remedy_and_changes_nothing(with_demo, pegwright, line, cause):
    with Workspace(with_demo) as workspace:
        workspace.parts.rename(workspace.parts.named("Demo carton").id, "cup")
        workspace.parts.create("unbuilt")
    before = pegwright("parts").rows, set((with_demo / "store").iterdir())
    done = pegwright(line)
    assert (done.status, done.rows, set((with_demo / "store").iterdir())) == (2, [], before[1])
    assert cause in done.said
    assert ". " in done.said  # a second sentence, which is the remedy
    assert pegwright("parts").rows == before[0]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
def test_with_no_display_the_demo_runs_and_says_why(pegwright, tmp_path):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        os.environ.pop(name, None)
    done = pegwright("")
    assert done.status == 0
    assert "no display" in done.said
    teach, track, insert = done.rows
    assert (teach["good"], track["found"], insert["seated"]) == (True, track["frames"], insert["trials"])
    assert track["median_error_mm"] < 0.5
    pictures = {path.name for path in (tmp_path / "workspace" / "demo").iterdir()}
    assert pictures == {"found.png", "tracked.png", "socket-found.png", "socket-aligned.png", "cell.png"}


def test_numba_caches_in_the_users_folder_unless_told_otherwise():
    from core.geometry import dot

    folder = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("pegwright", appauthor=False)
    assert dot.stats.cache_path.startswith(str(folder))


@pytest.mark.parametrize(
    ("module", "unwanted"), [("main", {"numpy", "sqlalchemy", "PySide6"}), ("app.ui.desktop", {"torch", "alembic"})]
)
def test_heavy_libraries_stay_off_the_paths_that_must_be_quick(module, unwanted):
    line = [sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"]
    loaded = subprocess.run(line, capture_output=True, text=True, check=True).stdout.split()
    assert module in loaded
    assert not unwanted & set(loaded)
