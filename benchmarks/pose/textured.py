"""The pose engine beside SIFT and Lucas-Kanade, on the same rendered photos: python -m benchmarks.pose.textured"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from time import perf_counter
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from benchmarks.pose.scenes import (
    BOARD,
    CAMERA,
    DISTANCE,
    any_pose,
    error_of,
    found_pose,
    parts,
    taught,
    teaching_photos,
    video_poses,
    working_photo,
)
from benchmarks.pose.sift_peer import SiftPeer
from core.geometry import Pose, pose_error
from core.parts import PartModel
from core.pose import Picture, Tracker
from core.pose.patches import PatchLocator
from core.pose.patches.matcher import Matcher
from core.rendering import TexturedSolid

Result = TypeVar("Result")
PHOTOS, FRAMES = 20, 90
ROUGHNESS = (1, 2, 3)  # times a detector's error: 3 degrees, 0.012 d sideways and 0.08 d in depth, on each axis
REPRINTED = (0.3, 0.5, 0.7, 1.0)

Rows = defaultdict[str, list[tuple[float, ...]]]


def timed(work: Callable[..., Result], *arguments: object) -> tuple[Result, float]:
    began = perf_counter()
    return work(*arguments), perf_counter() - began


def compare(
    part: TexturedSolid, model: PartModel, peer: SiftPeer, rng: Generator, rows: Rows, bounds: list[tuple]
) -> None:
    tracker, frame = Tracker({"part": model}, CAMERA), model.frame
    sets = {f"{far} m": [any_pose(part, far, rng) for _ in range(PHOTOS)] for far in (0.3, 0.6, 0.8, 1.0, 1.2)}
    for name, poses in (sets | {"video": video_poses(part.box.centre, FRAMES)}).items():
        images = [working_photo(pose, [part], rng) for pose in poses]
        ours, theirs = (tracker.track, peer.track) if name == "video" else (tracker.locate, peer.find)
        peer.find(images[0])
        results = [timed(ours, image) for image in images], [timed(theirs, image) for image in images]
        for pose, ([seen], seconds), (peer_pose, peer_seconds) in zip(poses, *results, strict=True):
            measured = found_pose(seen, model)
            rows[name].append((error_of(measured, pose, part), error_of(peer_pose, pose, part), seconds, peer_seconds))
            if measured:
                shift, turn = pose_error(measured, pose, frame.board_from_part.apply(frame.box.centre))
                bounds.append((shift <= seen.translation_bound, turn <= seen.rotation_bound))


def from_rough_poses(part: TexturedSolid, model: PartModel, rng: Generator, rows: Rows) -> None:
    """Refinement alone: a failure is not rescued by a search."""
    locators = PatchLocator("part", model, Matcher()), PatchLocator("part", model, None)
    about = Pose.from_translation(part.box.centre)
    for _ in range(PHOTOS):
        pose = any_pose(part, DISTANCE, rng)
        picture = Picture(working_photo(pose, [part], rng), CAMERA)
        for times in ROUGHNESS:
            shift = Pose.from_translation(rng.normal(0, [0.012, 0.012, 0.08]) * times * part.box.diagonal)
            rough = shift @ pose @ about @ Pose.from_rotvec(rng.normal(0, np.radians(3 * times), 3)) @ about.inverse()
            results, seconds = zip(*(timed(each.from_rough, picture, rough) for each in locators), strict=True)
            sure = [each.fit.camera_from_board if each and not each.rejection else None for each in results]
            rows[f"{times} x"].append((*(error_of(each, pose, part) for each in sure), *seconds))


def impostors(part: TexturedSolid, model: PartModel, rng: Generator, rows: Rows) -> None:
    tracker = Tracker({"part": model}, CAMERA)
    scenes = {f"{share:.0%} of each face reprinted": [part.look_alike(7, share)] for share in REPRINTED}
    for name, solids in (scenes | {"mirror image": [part.mirrored()], "empty table": []}).items():
        for _ in range(PHOTOS):
            [seen], seconds = timed(tracker.locate, working_photo(any_pose(part, DISTANCE, rng), solids, rng))
            rows[name].append((found_pose(seen, model) is not None, seconds))


def print_errors(title: str, rows: Rows) -> None:
    print(f"\n{title}\n           % within 0.0025 d  % within 0.005 d       median ADD / d          median ms   ratio")
    for name, results in rows.items():
        errors, ms = np.array(results)[:, :2], 1000 * np.median(results, axis=0)[2:]
        shares = "".join(
            f"{share:9.1f}" for bound in (0.0025, 0.005) for share in 100 * np.mean(errors < bound, axis=0)
        )
        medians = "".join(f"{median:11.5f}" for median in np.median(errors, axis=0))
        print(f"{name:10}{shares}{medians}{ms[0]:9.2f}{ms[1]:9.2f}{ms[1] / ms[0]:8.1f}")


def main() -> None:
    rng, bounds, teaching = np.random.default_rng(1), [], []
    side_by_side, rough, others = (defaultdict(list) for _ in range(3))
    for part in parts().values():
        images = list(teaching_photos(part))
        (model, seconds), (peer, peer_seconds) = timed(taught, images), timed(SiftPeer, images, BOARD, CAMERA)
        teaching.append((seconds, peer_seconds))
        compare(part, model, peer, rng, side_by_side, bounds)
        from_rough_poses(part, model, rng, rough)
        impostors(part, model, rng, others)
    ours, theirs = np.median(teaching, axis=0)
    print(f"Teaching from 48 photos: {ours:.1f} s, SIFT {theirs:.1f} s, ratio {theirs / ours:.1f}")
    print_errors("Each pair: Pegwright, then SIFT (in video, Lucas-Kanade)", side_by_side)
    print_errors("From a rough pose. Each pair: with M_R_Net, then without", rough)
    print("\nThe 95 % bounds held in {:.1%} (shift) and {:.1%} (turn) of frames\n".format(*np.mean(bounds, axis=0)))
    for name, results in others.items():
        found, seconds = np.transpose(results)
        print(f"{name}: called found in {found.sum():.0f} of {len(found)}, median {1000 * np.median(seconds):.0f} ms")


if __name__ == "__main__":
    main()
