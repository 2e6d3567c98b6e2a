import numpy as np

from core.geometry import Pose
from core.rendering import camera_at


def test_tracking_follows_a_quick_camera_and_does_not_drift(bench, block):
    """Hundreds of frames, so that an error which feeds on itself would show."""
    poses = [
        camera_at(
            0.04 * n, 0.9 + 0.3 * np.sin(n / 12), 0.45 + 0.05 * np.sin(n / 9), (0.04 * np.sin(n / 8), 0, 0), n / 50
        )
        for n in range(40)
    ]
    frames = [(pose, bench.photo(pose, block.solid, seed=n).image) for n, pose in enumerate(poses)]
    tracker = bench.tracker(part=block)
    for pose, image in (frames + frames[::-1]) * 6:
        [seen] = tracker.track(image)
        assert seen.state == "found"
        assert block.error(seen, pose) < 0.0025


def test_a_lost_part_is_found_again_unaided(bench, block):
    tracker, (here, there) = bench.tracker(part=block), bench.poses(2, seed=1)
    assert tracker.track(bench.photo(here, block.solid).image)[0].state == "found"
    empty, back = bench.photo(here).image, bench.photo(there, block.solid).image
    assert [tracker.track(empty)[0].state for _ in range(3)] == ["lost"] * 3
    estimates = [tracker.track(back)[0] for _ in range(4)]
    assert block.error(estimates[-1], there) < 0.0025


def test_a_jump_costs_no_frame(bench, block):
    tracker = bench.tracker(part=block)
    for pose in bench.poses(5, seed=2):
        assert block.error(tracker.track(bench.photo(pose, block.solid).image)[0], pose) < 0.0025


def test_copies_and_other_parts_keep_their_identities(bench, block, tin):
    tracker = bench.tracker(copies=2, block=block, tin=tin)
    camera_from_board = camera_at(0.3, 1.0, 0.6)
    identities = set()
    for n in range(28):
        orbit = Pose.from_rotvec((0, 0, 0.03 * n))
        places = [orbit @ Pose.from_rotvec((0, 0, side), (0, 0.1 * side, 0)) for side in (-1, 1)]
        shown = [1] if 10 <= n < 13 else [0, 1]  # one copy is taken away for a while
        solids = [block.solid.moved(places[copy]) for copy in shown]
        estimates = tracker.track(bench.photo(camera_from_board, tin.solid, *solids, seed=n).image)
        blocks = [seen for seen in estimates if seen.part == "block" and seen.state == "found"]
        for seen in blocks:
            errors = [block.error(seen, camera_from_board @ place) for place in places]
            assert min(errors) < 0.01
            identities.add((int(np.argmin(errors)), seen.identity))
        assert [seen.state for seen in estimates if seen.part == "tin"] == ["found"]
        assert len(blocks) == len(shown) or 13 <= n < 25
    assert len(identities) == len({identity for _, identity in identities}) == 2
