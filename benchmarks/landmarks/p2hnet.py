"""P2HNet: from four clicks to a network, the paper's transfer study, and the pace of the synthetic set.

python -m benchmarks.landmarks.p2hnet clicks [--connector rj45] [--steps N]
python -m benchmarks.landmarks.p2hnet transfer [FOLDER] [--steps N] [--jobs N]  # FOLDER: LabelMe or COCO photos
python -m benchmarks.landmarks.p2hnet synthetic
"""

import argparse
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from itertools import product
from math import inf
from pathlib import Path
from time import perf_counter

import numpy as np
import psutil

from app.runtime.inline import run_inline
from benchmarks.landmarks.scenes import studio_photos
from core.calibration import View
from core.imaging import Photo, read_image
from core.landmarks import (
    LabelledPhoto,
    LandmarkFinder,
    LandmarkReport,
    NetworkFinder,
    OrbFinder,
    propagate_labels,
    score,
    split,
)
from core.landmarks.formats import read_labelled
from core.learning.p2hnet import STEPS, learn_landmarks
from core.learning.p2hnet.job import PRETRAINED
from core.motion.viewing import socket_sweep
from core.progress import Progress
from core.sim import CONNECTORS, Cell
from core.sim.datasets import peg_pictures, socket_pictures

CLICK_NOISE_PX = 0.5  # pixels: the standard deviation of a click
CLICKED = 33, 47  # two near views of the sweep
PAPERS_PHOTOS = 420
TEST_PHOTOS = 200
SHARES = {"all": 1, "half": 2, "a quarter": 4}


def clicks(args: argparse.Namespace) -> None:
    """Train on one sweep in the cell's own light, and test under other light, among clutter, on other backgrounds."""
    landmarks = CONNECTORS[args.connector].landmarks
    names = [f"landmark {n}" for n in range(len(landmarks))]
    with closing(Cell()) as cell:
        cell.scenario.connector = args.connector
        calibrated, sweep = cell.calibrated, socket_sweep(cell.calibrated, cell.calibrated.socket_spot)
        run_inline(cell, sweep)
        points = cell.scenario.base_from_socket.apply(landmarks)
    poses = [(base_from_tool @ calibrated.tool_from_camera).inverse() for base_from_tool in sweep.taken_from]
    views = [View(Photo(f"{n}.png", sweep.photos[n].copy), pose) for n, pose in enumerate(poses)]
    true = np.array([calibrated.camera.project(pose.apply(points)) for pose in poses])
    slips = np.random.default_rng(args.seed).normal(0, CLICK_NOISE_PX, true.shape)
    photos = [LabelledPhoto(views[n].photo, (true[n] + slips[n])[None], poses[n]) for n in CLICKED]
    others = [n for n in range(len(views)) if n not in CLICKED]
    markings = propagate_labels(photos, [views[n] for n in others], calibrated.camera, names, Progress())
    usable = {n: marking.instances for n, marking in zip(others, markings, strict=True) if marking.usable}
    photos += [LabelledPhoto(views[n].photo, instances, poses[n]) for n, instances in usable.items()]
    errors = np.concatenate([np.linalg.norm(instances - true[n], axis=2).ravel() for n, instances in usable.items()])
    print(f"{args.connector}: {len(photos)} photos labelled, a median of {np.nanmedian(errors):.2f} px from the truth")

    memory, began = PeakMemory(), perf_counter()
    finder = trained(photos, names, args.steps, PRETRAINED, Progress(memory))
    print(f"training: {perf_counter() - began:.0f} s, and {memory.peak / 1e9:.2f} GB at most in all its processes")
    test = socket_pictures(TEST_PHOTOS, args.seed + 1, Progress(), args.connector, repainted=False, turned=0.2)
    for title, rival in (("P2HNet", finder), ("ORB", OrbFinder(photos))):
        print(f"{title}: {summary(score(rival, test, Progress()))}; {frame_ms(rival, test):.1f} ms a frame")


def transfer(args: argparse.Namespace) -> None:
    """Every training gets the same number of steps and the same test photos."""
    if args.folder:
        found = read_labelled(args.folder, "", (), Progress())
        names, labelled = found.names, [photo for photo in found.photos if photo.instances is not None]
        loads = (partial(read_image, Path(photo.name), photo.read()) for photo in labelled)
        photos, test = split(
            [LabelledPhoto(Photo(p.name, load), p.instances) for p, load in zip(labelled, loads, strict=True)]
        )
    else:
        names, photos = ("left", "right"), studio_photos(PAPERS_PHOTOS, args.seed, CLICK_NOISE_PX)
        test = studio_photos(TEST_PHOTOS, args.seed + 1)

    def trial(share: str, start: Path | None) -> LandmarkReport:
        finder = trained(photos[:: SHARES[share]], names, args.steps, start, Progress())
        return score(finder, test, Progress())

    trials, reports = list(product(SHARES, (None, PRETRAINED))), {}
    with ThreadPoolExecutor(args.jobs) as pool:
        for (share, start), report in zip(trials, pool.map(trial, *zip(*trials, strict=True)), strict=True):
            reports[share, start] = report
            print(f"{share} of {len(photos)} photos, {'with' if start else 'no'} pre-training: {summary(report)}")
    few, many = reports["a quarter", PRETRAINED], reports["all", None]
    matches = (few.median or inf) <= (many.median or inf) and few.share_within(2) >= many.share_within(2)
    print(f"pre-training on a quarter {'matches' if matches else 'FALLS SHORT OF'} none on all")
    print(f"ORB: {summary(score(OrbFinder(photos), test, Progress()))}")


def synthetic(args: argparse.Namespace) -> None:
    began = perf_counter()
    photos = peg_pictures(3000, args.seed, Progress())
    print(f"{len(photos)} labelled pictures of pegs and holes in {perf_counter() - began:.0f} s")


class PeakMemory:
    """A listener to progress, which is told ten times a second."""

    peak = 0

    def __call__(self, share: float, doing: str) -> None:
        parent = psutil.Process()
        with suppress(psutil.NoSuchProcess):
            self.peak = max(self.peak, sum(one.memory_info().rss for one in (parent, *parent.children())))


def trained(
    photos: Sequence[LabelledPhoto], names: Sequence[str], steps: int, start: Path | None, progress: Progress
) -> NetworkFinder:
    return NetworkFinder(learn_landmarks(photos, names, progress, steps=steps, start=start).onnx)


def summary(report: LandmarkReport) -> str:
    median = f"{report.median:.2f} px" if report.found else "none"
    within = f"{100 * report.share_within(2):.1f} % within 2 px"
    return f"found {report.found} of {report.instances}, median {median}, {within}, {report.false} false"


def frame_ms(finder: LandmarkFinder, photos: Sequence[LabelledPhoto]) -> float:
    seconds = []
    for labelled in photos:
        image = labelled.photo.load()
        began = perf_counter()
        finder.find(image)
        seconds.append(perf_counter() - began)
    return 1000 * float(np.median(seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    studies = parser.add_subparsers(required=True)
    parsers = {study: studies.add_parser(study.__name__) for study in (clicks, transfer, synthetic)}
    parsers[clicks].add_argument("--connector", choices=CONNECTORS, default="rj45")
    parsers[clicks].add_argument("--steps", type=int, default=STEPS)
    parsers[transfer].add_argument("folder", type=Path, nargs="?")
    parsers[transfer].add_argument("--steps", type=int, default=350, help="by default about the paper's 15 epochs")
    parsers[transfer].add_argument("--jobs", type=int, default=1, help="trainings at once, each on two cores")
    for study, own in parsers.items():
        own.set_defaults(study=study)
    args = parser.parse_args()
    args.study(args)


if __name__ == "__main__":
    main()
