"""The pose paper's Tables 1 to 4, 6 and 7 for YOLO6D, its chain and our default: python -m benchmarks.pose.paper"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np
from rich.console import Console
from rich.table import Table

from benchmarks.pose.scenes import CAMERA, any_pose, error_of, found_pose, parts, working_photo
from benchmarks.pose.textured import timed
from benchmarks.pose.trained import options, trained
from core.arrays import Array, Image
from core.geometry import Intrinsics, Pose
from core.parts import PartModel
from core.pose import Detector, PaperChain, Tracker
from core.pose.paper_chain import USUAL, Sizes, whole_pixel_offsets
from core.pose.patches.matcher import Matcher
from core.rendering import TexturedSolid

SHARES = (0.1, 0.01, 0.005, 0.0025)  # of d
DISTANCES = (0.6, 0.8, 1.0)
PATCH_SIZES = (USUAL, Sizes(64, 24), Sizes(48, 24), Sizes(32, 16))
SMALL = (640, 480)
TIMED_SIZES, BATCHES, REPEATS = (*PATCH_SIZES[::-1], Sizes(96, 48)), (4, 8, 16), 50
TITLES = {
    1: "at 0.6 m",
    2: "by the size of window and template",
    3: "by the size of the picture",
    4: "by distance",
}

Method = Callable[[Image], Pose | None]  # gives camera_from_board


def methods(model: PartModel, camera: Intrinsics, sizes: Sizes = USUAL) -> dict[str, Method]:
    """YOLO6D and the chain have no check, so any pose of theirs is scored. Ours counts only when it is `found`."""
    detector, tracker = Detector(model.detector), Tracker({"part": model}, camera)
    return {
        "YOLO6D": lambda image: next((each.camera_from_board for each in detector.detect(image, camera)), None),
        "paper's chain": chain(model, camera, sizes),
        "default": lambda image: found_pose(tracker.locate(image)[0], model),
    }


def chain(model: PartModel, camera: Intrinsics, sizes: Sizes) -> Method:
    paper, part_from_board = PaperChain("part", model, camera, sizes), model.frame.board_from_part.inverse()
    return lambda image: (pose := paper.locate(image).camera_from_part) and pose @ part_from_board


def small_camera() -> Intrinsics:
    across, down = np.divide(SMALL, CAMERA.size)
    resize = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
    return Intrinsics(SMALL, resize @ CAMERA.matrix, CAMERA.distortion)


class Results:
    def __init__(self) -> None:
        self.rows: dict[int, list[list[str]]] = defaultdict(list)  # by the table's number
        self.seconds: dict[str, list[float]] = defaultdict(list)  # for each small picture, by method

    def measure(self, name: str, part: TexturedSolid, model: PartModel, count: int) -> None:
        rng, full = np.random.default_rng(1), methods(model, CAMERA)

        def add(tables: dict[int, str], ways: dict[str, Method], images: Sequence[Image]) -> None:
            for title, way in ways.items():
                errors = np.array([error_of(way(image), pose, part) for image, pose in zip(images, poses, strict=True)])
                for number, case in tables.items():
                    self.rows[number].append([name, case, title, *figures(errors)])

        for distance in DISTANCES:
            poses = [any_pose(part, distance, rng) for _ in range(count)]
            images = [working_photo(pose, [part], rng) for pose in poses]
            if distance != DISTANCES[0]:
                add({4: f"{distance} m"}, full, images)
                continue
            add({1: "", 2: "64, 32", 3: "1292 x 964", 4: f"{distance} m"}, full, images)
            for sizes in PATCH_SIZES[1:]:  # only the chain has these sizes
                add({2: f"{sizes.window}, {sizes.template}"}, {"paper's chain": chain(model, CAMERA, sizes)}, images)
            images = [cv2.resize(image, SMALL, interpolation=cv2.INTER_CUBIC) for image in images]
            add({3: "640 x 480"}, methods(model, small_camera(), PATCH_SIZES[-1]), images)
            for title, way in methods(model, small_camera(), replace(PATCH_SIZES[-1], patches=8)).items():
                self.seconds[title] += [timed(way, image)[1] for image in images]


def figures(errors: Array) -> list[str]:
    return [*(f"{100 * np.mean(errors < share):.1f}" for share in SHARES), f"{np.median(errors):.4f}"]


def matching_times() -> list[list[str]]:
    matcher, rng = Matcher(), np.random.default_rng(0)

    def ms(batch: int, sizes: Sizes) -> str:
        pairs = [list(rng.integers(256, size=(batch, n, n), dtype=np.uint8)) for n in (sizes.window, sizes.template)]
        return f"{1000 * np.median([timed(whole_pixel_offsets, matcher, *pairs)[1] for _ in range(REPEATS)]):.2f}"

    return [[str(batch), *(ms(batch, sizes) for sizes in TIMED_SIZES)] for batch in BATCHES]


def show(title: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    table = Table(*columns, box=None)
    for row in rows:
        table.add_row(*row)
    Console(width=120).print(f"\n{title}", table, highlight=False)


def main() -> None:
    chosen, results = options(__doc__, list(parts())).parse_args(), Results()
    for name, part, model in trained(chosen):
        results.measure(name, part, model, chosen.photos)
    columns = ["Part", "", "Method", *(f"{share} d" for share in SHARES), "median / d"]
    for number, title in TITLES.items():
        show(f"Table {number}: % of photos whose ADD is within each bound, {title}", columns, results.rows[number])
    sizes = [f"{each.window}, {each.template}" for each in TIMED_SIZES]
    show("Table 6: M_R_Net's ms, by the size of window and template", ["Batch", *sizes], matching_times())
    rates = [[title, f"{1 / np.median(seconds):.0f}"] for title, seconds in results.seconds.items()]
    show("Table 7: pictures a second at 640 x 480, each searched afresh", ["Method", "FPS"], rates)


if __name__ == "__main__":
    main()
