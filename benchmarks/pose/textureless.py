"""A plain part: training, finding beside SIFT, and tracking beside `rapid`: python -m benchmarks.pose.textureless"""

from __future__ import annotations

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from scipy.spatial import ConvexHull, HalfspaceIntersection

from benchmarks.pose.paper import SHARES, figures, methods, show
from benchmarks.pose.scenes import (
    BOARD,
    CAMERA,
    any_pose,
    error_of,
    found_pose,
    parts,
    teaching_photos,
    through_a_lens,
    video_poses,
    working_photo,
)
from benchmarks.pose.sift_peer import SiftPeer
from benchmarks.pose.textured import timed
from benchmarks.pose.trained import options, plain, trained
from core.arrays import Array, Image
from core.geometry import Pose
from core.parts import PartModel
from core.pose import Tracker
from core.rendering import CsgShape, RenderSettings, table
from core.rendering.csg import ConvexPrimitive

FACETS = 150  # that stand for a curved face
COLUMNS = [*(f"{share} d" for share in SHARES), "median / d", "median ms"]


def row(poses: list[Pose | None], seconds: Array, truths: list[Pose], part: CsgShape) -> list[str]:
    errors = np.array([error_of(pose, true, part) for pose, true in zip(poses, truths, strict=True)])
    return [*figures(errors), f"{1000 * np.median(seconds):.1f}"]


def finding(part: CsgShape, model: PartModel, peer: SiftPeer, count: int) -> None:
    rng, rows = np.random.default_rng(1), []
    for distance in (0.6, 0.8, 1.0):
        truths = [any_pose(part, distance, rng) for _ in range(count)]
        images = [working_photo(pose, [part], rng) for pose in truths]
        for title, way in (methods(model, CAMERA) | {"SIFT": peer.find}).items():
            poses, seconds = zip(*(timed(way, image) for image in images), strict=True)
            rows.append([f"{distance} m", title, *row(poses, seconds, truths, part)])
    show("Finding: % of photos whose ADD is within each bound", ["", "Method", *COLUMNS], rows)


def following(part: CsgShape, model: PartModel, count: int, python: Path | None) -> None:
    """`rapid` starts each frame where our tracker did. Its most exact setting is shown, and its fastest."""
    rng, truths, rows = np.random.default_rng(2), video_poses(part.box.centre, count + 1), []
    for title, busy in {"plain table, no shadows": False, "printed table, shadows": True}.items():
        ground, look = (
            table(2, cluttered=busy),
            RenderSettings((-0.5, 0.3, -0.8), 0.45, 0.35, blur=0, noise=0, shadows=busy),
        )
        first, *images = (through_a_lens(pose, [ground, part], rng, look) for pose in truths)
        tracker = Tracker({"part": model}, CAMERA)
        tracker.track(first)
        estimates, seconds = zip(*(timed(tracker.track, image) for image in images), strict=True)
        rows.append(
            [title, "default", *row([found_pose(seen, model) for [seen] in estimates], seconds, truths[1:], part)]
        )
        if python:
            part_from_board = model.frame.board_from_part.inverse()
            starts = [
                seen.start @ part_from_board if seen.start else before
                for [seen], before in zip(estimates, truths, strict=False)
            ]
            results = [row(*each, truths[1:], part) for each in rapid(python, part, images, starts)]
            rows.append([title, "rapid, most exact", *min(results, key=lambda each: float(each[-2]))])
            rows.append([title, "rapid, fastest", *min(results, key=lambda each: float(each[-1]))])
    show("Following: % of frames whose ADD is within each bound", ["", "Method", *COLUMNS], rows)


def rapid(python: Path, part: CsgShape, images: list[Image], starts: list[Pose]) -> list[tuple[list[Pose], Array]]:
    """Poses and seconds for each of its settings. It has no lens model, so it is given straightened pictures."""
    with TemporaryDirectory() as folder:
        task, result = Path(folder, "task.npz"), Path(folder, "result.npz")
        np.savez(
            task,
            images=[cv2.undistort(image, CAMERA.matrix, CAMERA.distortion) for image in images],
            starts=[start.matrix for start in starts],
            matrix=CAMERA.matrix,
            # It follows only the outer outline, which holes and hollows do not change.
            triangles=np.vstack([triangles_of(primitive) for primitive in part.primitives if not primitive.cuts]),
        )
        subprocess.run([python, "-I", Path(__file__).with_name("rapid_peer.py"), task, result], check=True)
        with np.load(result) as answer:
            poses = [[Pose.from_matrix(matrix) for matrix in matrices] for matrices in answer["poses"]]
            return list(zip(poses, answer["seconds"], strict=True))


def triangles_of(primitive: ConvexPrimitive) -> Array:
    """Corners (m, 3, 3), all wound the same way. A curved face becomes the planes that touch it."""
    inside, planes = np.append(primitive.corners.mean(axis=0), 1), primitive.planes
    if primitive.quadric.any():
        ways = np.pad(np.random.default_rng(0).normal(size=(FACETS, 3)), ((0, 0), (0, 1)))
        lengths = np.sqrt(-(inside @ primitive.quadric @ inside) / np.sum(ways @ primitive.quadric * ways, axis=1))
        planes = np.vstack([planes, (inside + lengths[:, None] * ways) @ primitive.quadric])
    hull = ConvexHull(HalfspaceIntersection(planes, inside[:3]).intersections)
    triangles = hull.points[hull.simplices]
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    inwards = np.sum(normals * hull.equations[:, :3], axis=1) < 0
    triangles[inwards] = triangles[inwards, ::-1]
    return triangles


def main() -> None:
    parser = options(__doc__, list(plain()))
    parser.add_argument("--rapid", type=Path, metavar="PYTHON", help="of an environment with OpenCV's contrib modules")
    chosen = parser.parse_args()
    # A plain part gives SIFT no points to store. Its time goes on the picture's own features, whatever it was taught.
    peer = SiftPeer(list(teaching_photos(parts()["box"], 12)), BOARD, CAMERA)
    for name, part, model in trained(chosen):
        print(f"\n{name}")
        finding(part, model, peer, chosen.photos)
        following(part, model, chosen.photos, chosen.rapid)


if __name__ == "__main__":
    main()
