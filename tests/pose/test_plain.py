"""Parts with no print: taught on a board, and found on a printed table in other light."""

import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from app.cli import cli
from core.calibration import Markers
from core.calibration.boards import STOCK_BOARDS
from core.errors import BadInput
from core.geometry import Pose, add_error
from core.parts import ROUND, PartModel, Symmetry, rotation_about
from core.pose import Picture, PoseState, Tracker, bounds_of
from core.pose.edges.locator import EdgeLocator
from core.pose.edges.refinement import THOROUGH, EdgeRefiner
from core.pose.edges.validation import rejection_of, rejection_of_search
from core.pose.patches.refinement import Fit
from core.progress import Progress
from core.reconstruction import middle_of, teach
from core.reconstruction.assessment import assess
from core.rendering import CsgShape, RenderSettings, board_sheet, bolt, camera_at, cuboid, dome, plastic, rod
from core.rendering import block as brick
from core.rendering.sample_parts import bracket
from database import Build, Workspace
from tests.late_loading import during_looks, in_a_new_process

BOARD = STOCK_BOARDS["charuco"]
ON_BOARD = Pose.from_translation(middle_of(BOARD))
UP = np.array([0.0, 0, -1])
DISTANCE = 0.42
BRACKET = bracket()
# A round knob with one small window in its side.
KNOB = CsgShape(
    (rod(0.08, 0.02), rod(0.045, 0.04), -rod(0.02, 0.05), -brick((0.02, 0.016, 0.01), (0.04, 0, -0.005))),
    plastic((60, 150, 210)),
)


def views_of(bench, shape, count=36, side=""):
    shape = shape.moved(ON_BOARD)
    poses = dome(count, DISTANCE, shape.box.centre)
    corners = np.array([(0.0, 0, 0), (0.2, 0, 0), (0, 0.2, 0), (0.2, 0.2, 0)])
    return [
        replace(
            view,
            photo=replace(view.photo, name=side + view.photo.name),
            markers=Markers(corners, bench.camera.project(view.camera_from_board.apply(corners)), np.zeros((0, 4, 2))),
        )
        for view in bench.studio.views(poses, [bench.plain, board_sheet(BOARD), shape])
    ]


def error(estimate, model, shape, camera_from_shape):
    """ADD over the diagonal, of the nearest pose that is equal by the model's symmetry."""
    true = camera_from_shape @ ON_BOARD.inverse()
    measured = estimate.camera_from_part @ model.frame.board_from_part.inverse()
    measured = model.symmetry.nearest(measured, true) if model.symmetry else measured
    return add_error(measured, true, ON_BOARD.apply(shape.corners)) / shape.box.diagonal


@pytest.fixture(scope="module")
def steel(bench):
    """Taught standing, and then lying on its wider end."""
    tipped = BRACKET.moved(Pose.from_rotvec((0, -np.pi / 2, 0)).inverse())
    tipped = tipped.moved(Pose.from_translation(-np.r_[tipped.box.centre[:2], tipped.box.high[2]]))
    return teach(views_of(bench, BRACKET), bench.camera, Progress(), views_of(bench, tipped, side="b"), BOARD)


@pytest.fixture(scope="module")
def tracker(bench, steel):
    return Tracker({"bracket": steel}, bench.camera)


@pytest.fixture(scope="module")
def knob(bench):
    return teach(views_of(bench, KNOB), bench.camera, Progress(), board=BOARD)


def test_a_bare_part_is_taught_by_its_edges_and_a_printed_one_is_not(steel, block):
    assert (steel.textureless, block.model.textureless) == (True, False)
    assert steel.verdict.good
    assert steel.frame.box.size == pytest.approx(BRACKET.box.size, abs=0.006)


@pytest.mark.parametrize(("shown", "found"), [(BRACKET, 3), (KNOB, 0)])
def test_its_verdict_rests_on_its_edges_and_not_on_the_untrained_scan(bench, steel, monkeypatch, shown, found):
    monkeypatch.setattr(EdgeLocator, "search", lambda *_: [])
    verdict = assess(steel, views_of(bench, shown, 3), Progress())
    assert (verdict.found, verdict.good) == (found, bool(found))


def test_no_look_at_it_compiles_loads_or_imports_anything(bench, steel, tmp_path):
    with (tmp_path / "model.npz").open("wb") as stream:
        steel.save(stream)
    photo = bench.photo(camera_at(0.5, 0.9, DISTANCE, BRACKET.box.centre, 0), BRACKET, depth=True)
    states, late = in_a_new_process(during_looks, tmp_path / "model.npz", bench.camera, photo.image, photo.depth)
    assert (states, late) == ([PoseState.FOUND] * 3 + [PoseState.LOST], set())


def test_the_tone_curve_of_a_linear_camera_is_noticed(steel):
    assert steel.edges.bend == 0


def test_it_is_found_at_any_roll_with_no_detector(bench, steel, tracker):
    poses = bench.poses(6, seed=1, distance=DISTANCE)
    seen = [(tracker.locate(bench.photo(pose, BRACKET).image)[0], pose) for pose in poses]
    errors = [error(estimate, steel, BRACKET, pose) for estimate, pose in seen if estimate.state == PoseState.FOUND]
    assert len(errors) >= 5
    assert max(errors) < 0.008


def test_its_underside_is_found_in_the_same_frame_and_never_taken_for_its_top(bench, steel, tracker):
    """From below, its plate alone fits as well turned over; or a little too near, with an edge taken for the next."""
    errors = []
    for azimuth, elevation in np.random.default_rng(0).uniform(-0.15, 0.15, (7, 2)) + np.array([np.pi / 2 + 0.5, -0.7]):
        pose = camera_at(azimuth, elevation, DISTANCE, BRACKET.box.centre)
        estimate = tracker.locate(bench.studio.photo(pose, [BRACKET], bench.lit_from_below).image)[0]
        errors += [error(estimate, steel, BRACKET, pose)] if estimate.state == PoseState.FOUND else []
    assert len(errors) >= 5
    assert max(errors) < 0.015


@pytest.mark.parametrize("others", [(), (cuboid((0.1, 0.06, 0.04), seed=3),), (bolt(),), (KNOB,)])
def test_nothing_else_is_called_found(bench, tracker, others):
    pose = bench.poses(1, seed=len(others) + 2, distance=DISTANCE)[0]
    assert tracker.locate(bench.photo(pose, *others).image)[0].state != PoseState.FOUND


def test_it_is_followed_while_a_quarter_of_it_is_covered(bench, steel):
    tracker, errors = Tracker({"bracket": steel}, bench.camera), []
    for frame in range(12):
        pose = camera_at(0.6 + 0.02 * frame, 0.9, DISTANCE, (0.002 * frame, 0, -0.02))
        image = bench.photo(pose, BRACKET, seed=frame).image
        if frame > 3:
            across = bench.camera.project(pose.apply(BRACKET.corners))[:, 0]
            image[:, int(across.max() - np.ptp(across) * (frame - 3) / 32) :] = (70, 110, 190)
        estimate = tracker.track(image)[0]
        errors.append(error(estimate, steel, BRACKET, pose) if estimate.state == PoseState.FOUND else np.inf)
    assert max(errors) < 0.01


def test_a_stored_plain_part_gives_the_same_pose(bench, steel, tracker, tmp_path):
    with (tmp_path / "part.npz").open("wb") as stream:
        steel.save(stream)
    image = bench.photo(camera_at(0.6, 0.9, DISTANCE), BRACKET).image
    again = Tracker({"bracket": PartModel.load(tmp_path / "part.npz")}, bench.camera).locate(image)[0]
    assert again.camera_from_part.matrix == pytest.approx(tracker.locate(image)[0].camera_from_part.matrix)


def test_patches_join_the_fit_and_tighten_it(bench, steel):
    """The label is taught apart from the bracket, so that neither needs teaching again."""
    label = cuboid((0.05, 0.04, 0.02), seed=5).moved(Pose.from_translation((0.1, 0, 0)))
    printed = bench.teach(label.moved(ON_BOARD)).model
    both = replace(
        steel, points=printed.points, normals=printed.normals, keyframes=printed.keyframes, reach=printed.reach
    )
    pose = camera_at(0.6, 0.9, DISTANCE, (0.03, 0, -0.02))
    picture, true = Picture(bench.photo(pose, BRACKET, label).image, bench.camera), pose @ ON_BOARD.inverse()
    start = Pose.from_translation((0.0005, -0.0005, 0.002)) @ true
    alone, joint = (EdgeRefiner(model).refine(picture, start, THOROUGH) for model in (steel, both))
    assert bounds_of(joint)[0] < 0.9 * bounds_of(alone)[0]
    assert add_error(joint.camera_from_board, true, steel.points) < 0.003 * BRACKET.box.diagonal


def test_a_few_square_corners_are_not_enough():
    orientations, pixels = np.repeat([0, 9, 4], [60, 60, 20]), np.zeros((140, 2))
    fit = Fit(Pose.identity(), 1e-12 * np.eye(6), np.zeros((140, 3)), np.ones(140, bool), 0.0, orientations)
    assert not rejection_of(fit, pixels, 0.1, placed=False)
    assert rejection_of(replace(fit, inliers=orientations != 4), pixels, 0.1, placed=True) == "low_confidence"


@pytest.mark.parametrize(("sigma", "sure"), [(2e-5, True), (1e-4, False)])
def test_a_part_that_is_mostly_hidden_needs_a_tight_fit(sigma, sure):
    pixels = np.column_stack([np.arange(300.0), np.zeros(300)])
    fit = Fit(Pose.identity(), sigma**2 * np.eye(6), np.zeros((300, 3)), pixels[:, 0] < 108, 0.0, np.arange(300) % 18)
    assert (not rejection_of(fit, pixels, 0.1, placed=False)) == sure


@pytest.mark.parametrize(("outlier_ratio", "sure"), [(0.1, True), (0.23, False)])
def test_a_loose_fit_with_edges_beside_their_places_is_a_near_miss(outlier_ratio, sure):
    pixels = np.column_stack([np.arange(300.0), np.zeros(300)])
    fit = Fit(
        Pose.identity(), 2e-8 * np.eye(6), np.zeros((300, 3)), pixels[:, 0] < 150, outlier_ratio, np.arange(300) % 18
    )
    assert (not rejection_of_search(fit, pixels[fit.inliers], 0.1, symmetric=False)) == sure


def test_a_round_part_is_reported_with_a_steady_rotation_about_its_axis(bench, knob):
    model = replace(knob, symmetry=Symmetry(UP, ON_BOARD.apply(KNOB.box.centre), ROUND))
    tracker, pose, reported = Tracker({"knob": model}, bench.camera), camera_at(2.0, 0.8, DISTANCE), []
    for frame in range(6):
        spun = KNOB.moved(rotation_about(UP, np.zeros(3), 0.1 * frame))
        estimate = tracker.track(bench.photo(pose, spun, seed=frame).image)[0]
        assert estimate.state == PoseState.FOUND
        assert error(estimate, model, KNOB, pose) < 0.015
        reported.append(estimate.camera_from_part)
    assert max((reported[0].inverse() @ each).angle for each in reported) < np.radians(1)


def test_the_command_line_confirms_a_symmetry(knob, block, tmp_path):
    with Workspace(tmp_path) as workspace:
        for name, model in ("knob", knob), ("block", block.model):
            workspace.parts.add_built(name, [], Build(model, None, np.zeros((8, 8, 3), np.uint8), {}, {}))

    def symmetry(*words):
        done = CliRunner().invoke(cli, ["--workspace", str(tmp_path), "symmetry", *words], catch_exceptions=False)
        return [json.loads(done.stdout)[field] for field in ("folds", "confirmed")]

    assert symmetry("knob") == [1, False]
    assert symmetry("knob", "--folds", "0") == symmetry("knob") == [ROUND, True]
    with pytest.raises(BadInput, match="needs no symmetry"):
        symmetry("block", "--confirm")


def test_the_window_and_not_the_taught_shadow_tells_the_knobs_sides_apart(knob):
    assert (knob.symmetry, knob.proposed.folds, knob.proposed.nearly.folds) == (None, 1, ROUND)
    x, y, _ = ON_BOARD.inverse().apply(knob.edges.symmetry_breaking).T
    assert len(x) > 15
    assert np.all((x > 0.028) & (np.abs(y) < 0.01))


@pytest.mark.parametrize(("turn", "state"), [(0.2, PoseState.FOUND), (np.pi, PoseState.UNCERTAIN)])
def test_a_nearly_round_part_is_uncertain_while_its_window_is_hidden(bench, knob, turn, state):
    pose = camera_at(turn, 0.6, DISTANCE)
    image = bench.studio.photo(pose, [bench.cluttered, KNOB], RenderSettings(towards_lamp=(0.6, 0.5, -0.6))).image
    estimate = Tracker({"knob": knob}, bench.camera).locate(image)[0]
    assert estimate.state == state
    assert state == PoseState.UNCERTAIN or error(estimate, knob, KNOB, pose) < 0.02


@pytest.mark.parametrize("turn", [-0.5, 0.2])
def test_a_window_that_the_light_does_not_show_leaves_the_spin_in_doubt(bench, knob, turn):
    image = bench.photo(camera_at(turn, 0.6, DISTANCE), KNOB).image
    assert Tracker({"knob": knob}, bench.camera).locate(image)[0].state == PoseState.UNCERTAIN


def test_a_knob_spun_under_the_teaching_lamp_is_not_placed_by_its_shadow(bench, knob):
    spun = KNOB.moved(rotation_about(UP, np.zeros(3), np.pi))
    image = bench.studio.photo(camera_at(0.3, 0.7, DISTANCE), [bench.cluttered, spun]).image
    assert Tracker({"knob": knob}, bench.camera).locate(image)[0].state == PoseState.UNCERTAIN
