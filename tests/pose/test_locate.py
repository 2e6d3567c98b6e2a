from dataclasses import replace

import cv2
import numpy as np
import pytest

from core.errors import BadInput
from core.geometry import Intrinsics, Pose, pose_error
from core.pose import Picture, Tracker
from core.pose.patches import PatchLocator
from core.pose.patches.matcher import Matcher
from core.rendering import Studio, TexturedSolid, camera_at, cuboid, stepped_box

HALF_TURN = Pose.from_rotvec((0, 0, np.pi))


def cover(camera_from_board, across, width=0.12):
    """A card between the camera and the part, with its middle `across` metres off the part's."""
    card = cuboid((width, 0.2, 0.002), seed=99)
    middle = camera_from_board.apply((0, 0, -0.025)) * 0.75 + (across, 0, 0)
    return card.moved(camera_from_board.inverse() @ Pose.from_translation(middle))


@pytest.mark.parametrize(("times", "bound"), [(0.5, 0.0025), (1, 0.0025), (2, 0.01)])
def test_a_part_is_found_at_any_roll_from_half_to_twice_the_taught_distance(bench, block, tin, times, bound):
    for taught in (block, tin):
        tracker = bench.tracker(part=taught)
        for seed, pose in enumerate(bench.poses(6, seed=1, distance=times * bench.distance)):
            [seen] = tracker.locate(bench.photo(pose, taught.solid, seed=seed).image)
            assert seen.state == "found", seen.explanation
            assert taught.error(seen, pose) < bound


@pytest.mark.parametrize("camera", [Intrinsics.pinhole((640, 480), 620), Intrinsics.pinhole((1920, 1080), 2400)])
def test_another_camera_finds_it(bench, block, camera):
    tracker, studio = Tracker({"part": block.model}, camera), Studio(camera)
    for pose in bench.poses(3, seed=2):
        [seen] = tracker.locate(bench.photo(pose, block.solid, studio=studio).image)
        assert seen.state == "found"
        assert block.error(seen, pose) < 0.004


def test_a_picture_of_another_size_is_refused(bench, block):
    with pytest.raises(BadInput, match="calibration is for 800 x 600"):
        bench.tracker(part=block).locate(np.zeros((480, 640, 3), np.uint8))


def test_the_fits_own_bounds_hold_in_90_to_99_percent_of_frames(bench, block, tin):
    held = []
    for taught in (block, tin):
        tracker, frame = Tracker({"part": replace(taught.model, verdict=None)}, bench.camera), taught.model.frame
        for distance in (0.35, 0.45, 0.6, 0.75):
            for seed, pose in enumerate(bench.poses(25, seed=int(distance * 100), distance=distance)):
                [seen] = tracker.locate(bench.photo(pose, taught.solid, seed=seed).image)
                shift, turn = pose_error(seen.camera_from_part, pose @ frame.board_from_part, frame.box.centre)
                held.append((shift <= seen.translation_bound, turn <= seen.rotation_bound))
    assert np.mean(held, axis=0) == pytest.approx([0.945, 0.945], abs=0.045)


def test_the_bounds_cover_an_error_of_the_lens_that_the_fit_cannot_see(bench, block):
    camera = replace(bench.camera, matrix=bench.camera.matrix @ np.diag([1.003, 1.003, 1]))
    frame, poses = block.model.frame, bench.poses(8, seed=3)
    images = [bench.photo(pose, block.solid).image for pose in poses]

    def errors_and_bounds(model):
        tracker = Tracker({"part": model}, camera)
        for pose, [seen] in zip(poses, map(tracker.locate, images), strict=True):
            error = pose_error(seen.camera_from_part, pose @ frame.board_from_part, frame.box.centre)[0]
            yield error, seen.translation_bound

    errors, bounds = np.transpose(list(errors_and_bounds(block.model)))
    assert np.all(errors > bounds)
    verdict = replace(block.model.verdict, translation_error=np.median(errors[:3]))  # as its held-out photos would show
    assert all(error < bound for error, bound in errors_and_bounds(replace(block.model, verdict=verdict)))


def test_m_r_net_closes_a_gap_that_alignment_cannot(bench, block):
    plain, bridged = PatchLocator("part", block.model, None), PatchLocator("part", block.model, Matcher())
    rng, found = np.random.default_rng(4), np.zeros(2)
    for pose in bench.poses(10, seed=4):
        picture, way = Picture(bench.photo(pose, block.solid).image, bench.camera), rng.uniform(0, 2 * np.pi)
        rough = Pose.from_translation((0.01 * np.cos(way), 0.01 * np.sin(way), 0.01)) @ pose
        candidates = [locator.from_rough(picture, rough) for locator in (plain, bridged)]
        found += [bool(each and not each.rejection and each.lies_at("part", pose)) for each in candidates]
    assert found[1] >= 9 and found[0] <= 6


def test_a_start_that_is_far_out_does_no_harm(bench, block):
    [pose] = bench.poses(1, seed=5)
    image = bench.photo(pose, block.solid).image
    for start in (
        pose @ HALF_TURN,
        Pose.from_translation((0, 0, -1)),
        Pose.identity(),
        Pose.from_translation((9, 0, 1)),
    ):
        [seen] = bench.tracker(part=block).locate(image, starts={"part": start})
        assert block.error(seen, pose) < 0.0025


def test_a_third_hidden_is_still_found(bench, block):
    tracker = bench.tracker(part=block)
    for pose in bench.poses(8, seed=6):
        [seen] = tracker.locate(bench.photo(pose, block.solid, cover(pose, 0.07)).image)
        assert seen.state == "found", seen.explanation
        assert seen.coverage < 0.9
        assert block.error(seen, pose) < 0.005


def with_disc(bench, image, camera_from_board, point, radius):
    x, y = np.round(bench.camera.project(camera_from_board.apply(point))[0]).astype(int).tolist()
    return cv2.circle(image, (x, y), radius, (150, 60, 110), cv2.FILLED, cv2.LINE_AA)


def test_a_ball_in_front_of_several_faces_is_occlusion_though_the_outline_is_whole(bench, block):
    pose = camera_at(0.8, 0.9, bench.distance, block.solid.box.centre)
    image = with_disc(bench, bench.photo(pose, block.solid).image, pose, block.solid.box.centre, 55)
    [seen] = bench.tracker(part=block).locate(image)
    assert (seen.state, seen.coverage < 0.8) == ("found", True)


def test_a_round_sticker_on_a_flat_face_is_a_mismatch(bench, tin):
    top = (0, 0, -0.08)
    pose = camera_at(0.8, np.radians(80), bench.distance, top)
    [seen] = bench.tracker(part=tin).locate(with_disc(bench, bench.photo(pose, tin.solid).image, pose, top, 45))
    assert seen.rejection == "mismatch"


@pytest.mark.parametrize("scene", ["empty", "covered", "mirrored", "other print", "partly reprinted"])
def test_found_is_never_said_of_what_is_not_the_part(bench, block, scene):
    tracker = bench.tracker(part=block)
    for seed, pose in enumerate(bench.poses(30, seed=7)):
        solids = {
            "empty": lambda: [],
            "covered": lambda: [block.solid, cover(pose, 0.03)],  # noqa: B023
            "mirrored": lambda: [block.solid.mirrored()],
            "other print": lambda: [stepped_box((0.11, 0.07, 0.05), seed=13 + seed % 3)],  # noqa: B023
            "partly reprinted": lambda: [block.solid.look_alike(seed, changed=(0.3, 0.5)[seed % 2])],  # noqa: B023
        }[scene]()
        assert tracker.locate(bench.photo(pose, *solids, seed=seed).image)[0].state != "found"


@pytest.mark.parametrize("shade", [0, 128, 255])
def test_a_blank_picture_is_lost(bench, block, shade):
    [seen] = bench.tracker(part=block).locate(np.full((600, 800, 3), shade, np.uint8))
    assert (seen.state, seen.camera_from_part) == ("lost", None)


def test_two_taught_look_alikes_are_told_apart(bench, block):
    twin = bench.teach(block.solid.look_alike(3, changed=0.2))
    for pose in bench.poses(4, seed=8):
        image = bench.photo(pose, twin.solid).image
        for look in ("locate", "track"):
            estimates = getattr(bench.tracker(block=block, twin=twin), look)(image)
            assert {seen.part: seen.state for seen in estimates} == {"block": "lost", "twin": "found"}

    # A second twin is no block either, though only one twin is asked for.
    pair = [twin.solid.moved(Pose.from_translation((0, aside, 0))) for aside in (-0.06, 0.06)]
    tracker, image = bench.tracker(block=block, twin=twin), bench.photo(camera_at(0, 1.2, 0.5), *pair).image
    for estimates in (tracker.locate(image), *(tracker.track(image) for _ in range(5))):
        assert [seen.part for seen in estimates if seen.state == "found"] == ["twin"]


def test_a_part_that_looks_the_same_both_ways_round_is_uncertain(bench):
    half = cuboid((0.05, 0.07, 0.05), seed=31).moved(Pose.from_translation((0.025, 0, 0)))
    symmetric = bench.teach(TexturedSolid(half.faces + half.moved(HALF_TURN).faces))
    assert not symmetric.model.verdict.good
    assert "same from several sides" in symmetric.model.verdict.advice[0]
    tracker = bench.tracker(part=symmetric)
    for pose in bench.poses(5, seed=9):
        image = bench.photo(pose, symmetric.solid).image
        assert [tracker.locate(image)[0].state, *(tracker.track(image)[0].state for _ in range(2))] == ["uncertain"] * 3


def test_depth_exposes_a_larger_copy(bench, block):
    larger = TexturedSolid(
        tuple(
            replace(f, corners=f.corners * 1.1, origin=f.origin * 1.1, steps=f.steps * 1.1) for f in block.solid.faces
        )
    )
    tracker, [pose] = bench.tracker(part=block), bench.poses(1, seed=10)
    frame = bench.photo(pose, larger, depth=True)
    [seen] = tracker.locate(frame.image, frame.depth)
    assert seen.state == "uncertain"
    assert seen.rejection == "depth_mismatch"


def test_depth_tightens_a_distant_flat_face_and_is_never_required(bench, tin):
    tracker, errors = bench.tracker(part=tin), []
    for turn in range(6):
        pose = camera_at(turn, np.radians(87), 0.8, tin.solid.box.centre)
        frame = bench.photo(pose, tin.solid, seed=turn, depth=True)
        without, tightened, blind = (tracker.locate(frame.image, d)[0] for d in (None, frame.depth, 0 * frame.depth))
        assert tightened.state == "found"
        assert tightened.rotation_bound < without.rotation_bound == blind.rotation_bound
        errors.append([tin.error(seen, pose) for seen in (tightened, without)])
    with_depth, without_depth = np.mean(errors, axis=0)
    assert with_depth < 0.9 * without_depth
