"""From labelled photos to a tested network. The training runs in a child process, so this one never loads PyTorch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.landmarks import (
    LabelledPhoto,
    LandmarkCrops,
    LandmarkLayout,
    LandmarkReport,
    NetworkFinder,
    SwapCheck,
    acceptance_test,
    check_labels,
    cut,
    diagonal_of,
    split,
    whole_instances,
)
from core.learning.process import CurvePoint, OnPoint, Taker, TrainingProcess, require_torch
from core.progress import Progress
from resources import RESOURCES

PRETRAINED = RESOURCES / "networks" / "p2hnet-pegs.npz"
MEASURED = 24  # photos that the layout is taken from
MAX_BYTES = 1_600_000_000  # of sources: about 3,000 photos
STEPS = 2000  # under five minutes on two cores that have neither bfloat16 nor AVX-512


@dataclass(frozen=True)
class TrainedNetwork:
    onnx: bytes
    weights: bytes  # for another training to start from
    report: LandmarkReport  # on the photos that were held out


def learn_landmarks(
    photos: Sequence[LabelledPhoto],
    names: Sequence[str],
    progress: Progress,
    on_point: OnPoint = lambda point: None,
    steps: int = STEPS,
    start: Path | None = PRETRAINED,
) -> TrainedNetwork:
    """From the weights in `start`, or from nothing. A busy computer takes longer, and gives as good a network."""
    check_labels(photos, names)
    require_torch()
    training, held_out = split(photos)
    training = [training[n] for n in np.random.default_rng(0).permutation(len(training))]
    layout = layout_of(training, names)
    swaps = SwapCheck(layout)

    def sources(some: Sequence[LabelledPhoto], max_bytes: int, progress: Progress) -> Iterator[LandmarkCrops]:
        size = instances = 0
        for labelled in progress.over(some, "Reading the photos"):
            cropped = cut(labelled, layout)
            for source in cropped.fine:
                swaps.add(labelled.photo.name, source)
            yield cropped
            size, instances = size + cropped.size, instances + len(cropped.fine)
            if instances and size > max_bytes:
                return

    with TrainingProcess(p2hnet_job) as trainer:
        trainer.give(sources(held_out, MAX_BYTES // 8, progress.stretch(0, 0.005)))
        trainer.give(sources(training, MAX_BYTES, progress.stretch(0.005, 0.02)))
        swaps.require_none()
        trainer.give([(layout, start, steps)])
        network, weights = trainer.result(progress.stretch(0.02, 0.99), on_point)
    report = acceptance_test(NetworkFinder(network), held_out, progress.stretch(0.99, 1))
    return TrainedNetwork(network, weights, report)


def layout_of(photos: Sequence[LabelledPhoto], names: Sequence[str]) -> LandmarkLayout:
    measured = [labelled for labelled in photos if len(whole_instances(labelled))][:MEASURED]
    instances = [whole_instances(labelled) for labelled in measured]
    diagonals = [diagonal_of(labelled.photo.load()) for labelled in measured]
    return LandmarkLayout.of(names, np.vstack(instances), np.repeat(diagonals, [len(some) for some in instances]))


def p2hnet_job(take: Taker, progress: Progress, on_point: OnPoint) -> tuple[bytes, bytes]:
    """Takes the held-out photos, the others and the settings. Gives the network as ONNX, and its weights."""
    held_out, photos, [(layout, start, steps)] = take(), take(), take()
    from core.learning.p2hnet.training import exported, train_p2hnet

    network = train_p2hnet(
        photos, held_out, layout, start, steps, progress.stretch(0, 0.96), lambda *p: on_point(CurvePoint(*p))
    )
    progress.report(0.96, "Saving the network")
    return exported(network, layout), network.weights()
