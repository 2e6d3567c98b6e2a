from dataclasses import replace

import numpy as np
import pytest

from core.calibration import View
from core.errors import BadInput, Cancelled
from core.files import read_arrays
from core.geometry import Pose, add_error
from core.imaging import Photo
from core.parts import PartModel
from core.pose import Tracker
from core.progress import Progress
from core.reconstruction import teach
from core.rendering import camera_at, cuboid, dome


def nearest_faces(points, solid):
    """Each point's distance to the nearest face's plane, and that face's normal."""
    normals = np.array([face.normal for face in solid.faces])
    apart = np.abs(points @ normals.T - [face.normal @ face.corners[0] for face in solid.faces])
    return apart.min(axis=1), normals[apart.argmin(axis=1)]


def test_patches_lie_on_the_part_and_face_outwards(block):
    apart, normals = nearest_faces(block.model.points, block.solid)
    assert len(apart) > 400
    assert np.median(apart) < 0.0001
    assert block.solid.box.contains(block.model.points, 0.004).all()
    assert np.median(np.sum(normals * block.model.normals, axis=1)) > np.cos(np.radians(6))


def test_the_proposed_box_fits_and_stands_on_the_table(block):
    frame = block.model.frame
    assert frame.box.size == pytest.approx([0.11, 0.07, 0.05], abs=0.006)
    assert frame.board_from_part.rotation[:, 2] == pytest.approx([0, 0, -1], abs=0.01)
    assert frame.board_from_part.translation == pytest.approx([0, 0, 0], abs=0.003)


def test_the_verdict_comes_from_photos_held_out(block):
    verdict = block.model.verdict
    assert verdict.good
    assert verdict.found == verdict.tested == 4
    assert verdict.translation_error < 0.0002
    assert verdict.rotation_error < np.radians(0.1)
    assert verdict.nearest < 0.25 and verdict.farthest > 0.85
    assert verdict.advice == ()


def test_near_copies_of_a_photo_are_no_test_of_it(bench, block):
    views = bench.views(block.solid, 16)
    copies = [replace(view, photo=Photo(f"copy-{view.photo.name}", view.photo.load)) for view in views]
    model = teach(views + copies, bench.camera, Progress())
    assert (len(model.keyframes), model.verdict.tested) == (16, 2)


def test_the_verdict_names_a_side_that_was_not_photographed(bench, block):
    views = [view for view in bench.views(block.solid, 40) if view.camera_from_board.inverse().translation[0] < 0.1]
    assert any("gap between" in line for line in teach(views, bench.camera, Progress()).verdict.advice)


def test_a_printed_table_and_a_neighbour_stay_out_of_the_model(bench, block):
    neighbour = cuboid((0.04, 0.04, 0.03), seed=5).moved(Pose.from_translation((0, 0.1, 0)))
    views = bench.studio.views(dome(32, 0.45, block.solid.box.centre), [bench.cluttered, block.solid, neighbour])
    assert block.solid.box.contains(teach(views, bench.camera, Progress()).points, 0.004).all()


def test_adjustment_corrects_the_poses_that_a_robot_gave(bench, block):
    rng, views = np.random.default_rng(3), bench.views(block.solid)
    shaken = [
        replace(
            view, camera_from_board=view.camera_from_board @ Pose.from_rotvec(*rng.normal(0, [[1e-3], [1e-4]], (2, 3)))
        )
        for view in views
    ]
    model = teach(shaken, bench.camera, Progress())

    def error(poses):
        return np.median(
            [add_error(p, v.camera_from_board, block.solid.corners) for p, v in zip(poses, views, strict=True)]
        )

    assert error(model.views[view.photo.name] for view in views) < 0.5 * error(v.camera_from_board for v in shaken)


def test_a_part_turned_over_is_found_from_below(bench):
    solid = cuboid((0.09, 0.07, 0.06), seed=21)
    over = Pose.from_rotvec((0, 0, 0.7), (0.01, 0.02, 0)) @ Pose.from_rotvec((np.pi, 0, 0), (0, 0, -0.06))
    turned = [replace(v, photo=Photo(f"under-{v.photo.name}", v.photo.load)) for v in bench.views(solid.moved(over))]
    model = teach(bench.views(solid), bench.camera, Progress(), turned)
    assert model.frame.box.size == pytest.approx([0.09, 0.07, 0.06], abs=0.006)
    tracker = Tracker({"box": model}, bench.camera)
    for lying in (Pose.identity(), over):
        pose = camera_at(1.0, np.radians(65), 0.45, solid.box.centre)
        [seen] = tracker.locate(bench.photo(pose, solid.moved(lying)).image)
        assert seen.state == "found"
        measured = seen.camera_from_part @ model.frame.board_from_part.inverse()
        assert add_error(measured, pose @ lying, solid.corners) < 0.0025 * solid.box.diagonal


def test_another_part_cannot_be_joined_on_as_the_other_side(bench, block, tin):
    with pytest.raises(BadInput, match="could not be joined"):
        teach(bench.views(block.solid, 24), bench.camera, Progress(), bench.views(tin.solid, 24))


def test_photos_that_cannot_teach_say_why(bench, block):
    views = bench.views(block.solid, 12)
    with pytest.raises(BadInput, match="Only 3 photos"):
        teach(views[:3], bench.camera, Progress())
    with pytest.raises(BadInput, match="same direction"):
        teach(views[:1] * 12, bench.camera, Progress())
    with pytest.raises(BadInput, match="nothing stands out from the background"):
        teach(bench.studio.views(dome(12, 0.45), [bench.plain]), bench.camera, Progress())
    black = Photo("black", lambda: np.zeros((600, 800), np.uint8))
    with pytest.raises(BadInput, match="nothing stands out from the background"):
        teach([View(black, view.camera_from_board) for view in views], bench.camera, Progress())


def test_photos_of_two_parts_are_told_apart_and_a_few_photos_earn_no_good_verdict(bench, block, tin):
    own = bench.views(block.solid, 13, elevations=(1.0, 1.3))
    other = bench.views(tin.solid, 12, elevations=(1.1, 1.2))
    other = [replace(view, photo=replace(view.photo, name=f"tin {number}")) for number, view in enumerate(other)]
    with pytest.raises(BadInput, match=r"two different parts.*tin \d+, tin \d+, tin \d"):
        teach(own + other, bench.camera, Progress())
    verdict = teach(own + other[:1], bench.camera, Progress()).verdict
    assert (verdict.good, verdict.tested) == (False, 2)
    assert "too few photos" in verdict.advice[0]
    assert "do not match tin 0:" in verdict.advice[1]


@pytest.mark.parametrize(
    "harm",
    [
        lambda arrays: {"reach": arrays["reach"][1:]},
        lambda arrays: {"points": arrays["points"] * np.nan},
        lambda arrays: {"shot.0": arrays["shot.0"][1:]},
        lambda arrays: {"index.starts": arrays["index.starts"][::-1]},
        lambda arrays: {"index.codes": arrays["index.codes"][:, 1:]},
        lambda arrays: {"header": np.frombuffer(b"[1]", np.uint8)},
        lambda arrays: {"shades": np.array([print], object)},
    ],
)
def test_a_model_whose_arrays_do_not_fit_together_is_refused(block, tmp_path, harm):
    with (path := tmp_path / "model.npz").open("wb") as stream:
        block.model.save(stream)
    arrays = read_arrays(path)
    np.savez(path, **arrays | harm(arrays))
    with pytest.raises(BadInput, match="damaged"):
        PartModel.load(path)


def test_teaching_can_be_cancelled(bench, block):
    progress = Progress(lambda share, doing: share > 0.1 and progress.cancel.set())
    with pytest.raises(Cancelled):
        teach(bench.views(block.solid, 12), bench.camera, progress)


def test_a_saved_model_gives_the_same_pose(bench, block, tmp_path):
    path = tmp_path / "model.npz"
    with path.open("wb") as stream:
        block.model.save(stream)
    loaded = PartModel.load(path)
    image = bench.photo(bench.poses(1, seed=0)[0], block.solid).image
    before, after = (Tracker({"part": model}, bench.camera).locate(image)[0] for model in (block.model, loaded))
    assert after.camera_from_part.matrix == pytest.approx(before.camera_from_part.matrix, abs=1e-7)
    assert loaded.verdict == block.model.verdict

    path.write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(BadInput, match="damaged"):
        PartModel.load(path)
