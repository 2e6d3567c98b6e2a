"""Studio parts, taught and with their detectors trained: what the benchmarks of the detector start from."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.landmarks.p2hnet import PeakMemory
from benchmarks.pose.scenes import MIDDLE, parts, taught, teaching_photos
from benchmarks.pose.textured import timed
from core.files import written_whole
from core.geometry import Pose
from core.imaging import Photo
from core.learning.yolo6d import STEPS, learn_detector
from core.parts import PartModel
from core.progress import Progress
from core.rendering import CsgShape, TexturedSolid, sample_parts

QUICK_STEPS = 1500


def plain() -> dict[str, CsgShape]:
    """Standing in the middle of the board."""
    shapes = {"bracket": sample_parts.bracket(), "housing": sample_parts.housing(), "figure": sample_parts.figure()}
    return {name: shape.moved(Pose.from_translation(MIDDLE)) for name, shape in shapes.items()}


def options(description: str | None, names: Sequence[str]) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument("--parts", nargs="+", choices=names, default=names[:1])
    parser.add_argument("--steps", type=int, default=QUICK_STEPS, help=f"of training; the product takes {STEPS}")
    parser.add_argument("--photos", type=int, default=20, help="of each part at each distance")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the trained models for the next run")
    return parser


def trained(chosen: Namespace) -> Iterator[tuple[str, TexturedSolid | CsgShape, PartModel]]:
    shapes = parts() | plain()
    for name in chosen.parts:
        kept = chosen.keep and chosen.keep / f"{name}-{chosen.steps}.npz"
        model = PartModel.load(kept) if kept and kept.exists() else taught_and_trained(shapes[name], chosen.steps)
        if kept:
            with written_whole(kept) as stream:
                model.save(stream)
        yield name, shapes[name], model


def taught_and_trained(part: TexturedSolid | CsgShape, steps: int) -> PartModel:
    images = list(teaching_photos(part))
    photos, memory = [Photo(str(number), image.view) for number, image in enumerate(images)], PeakMemory()
    model, teaching = timed(taught, images)
    detector, training = timed(learn_detector, model, photos, Progress(memory), lambda point: None, steps)
    print(
        f"Taught in {teaching:.0f} s. Trained for {steps} steps in {training:.0f} s, within {memory.peak / 1e9:.2f} GB."
    )
    return replace(model, detector=detector)
