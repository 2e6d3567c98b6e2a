"""From labelled photos to a tested network. The training runs in a child process, so this one never loads PyTorch."""

from __future__ import annotations

import errno
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

import numpy as np

from core.errors import BadInput
from core.files import written_whole
from core.landmarks import (
    LabelledPhoto,
    LandmarkCrops,
    LandmarkLayout,
    LandmarkReport,
    NetworkFinder,
    SwapCheck,
    check_labels,
    cut,
    diagonal_of,
    score,
    split,
    whole_instances,
)
from core.learning.process import CurvePoint, OnPoint, Taker, TrainingProcess, require_torch
from core.progress import Progress
from resources import RESOURCES

PRETRAINED = RESOURCES / "networks" / "p2hnet-pegs.npz"
MEASURED = 24  # photos that the layout is taken from
MAX_BYTES = 1_600_000_000  # of cuttings: about 3,000 photos
READING, ENOUGH = 0.2, 48  # the most of the time that may go on opening photos, once so many instances are in
FINISHING = 15.0  # seconds kept for the export and the test


@dataclass(frozen=True)
class Budget:
    """Training ends when either is spent. More steps than these gain little."""

    seconds: float = 235.0  # for all of `learn_landmarks`
    steps: int = 5000


USUAL_BUDGET = Budget()


def learn_landmarks(
    photos: Sequence[LabelledPhoto],
    names: Sequence[str],
    path: Path,
    progress: Progress,
    on_point: Callable[[CurvePoint], None] = lambda point: None,
    budget: Budget = USUAL_BUDGET,
    start: Path | None = PRETRAINED,
) -> LandmarkReport:
    """Train from the weights in `start`, or from nothing, and report on the photos that were held out.

    `path` is written last and whole: as weights for another training if it ends in .npz, and otherwise as ONNX.
    """
    began = monotonic()
    check_labels(photos, names)
    require_torch()
    training, held_out = split(photos)
    training = [training[n] for n in np.random.default_rng(0).permutation(len(training))]
    layout = layout_of(training, names)
    swaps = SwapCheck(layout)

    def cuttings(some: Sequence[LabelledPhoto], most_bytes: int, progress: Progress) -> Iterator[LandmarkCrops]:
        size = instances = 0
        for labelled in progress.over(some, "Reading the photos"):
            pieces = cut(labelled, layout)
            for cutting in pieces.close:
                swaps.add(labelled.photo.name, cutting)
            yield pieces
            size, instances = size + pieces.size, instances + len(pieces.close)
            late = instances >= ENOUGH and monotonic() - began > READING * budget.seconds
            if late or (instances and size > most_bytes):
                return

    with TrainingProcess(p2hnet_job) as trainer:
        trainer.give(cuttings(held_out, MAX_BYTES // 8, progress.stretch(0, 0.005)))
        trainer.give(cuttings(training, MAX_BYTES, progress.stretch(0.005, 0.02)))
        swaps.require_none()
        seconds = budget.seconds - FINISHING - (monotonic() - began)
        trainer.give([(layout, start, budget.steps, seconds)])
        network, weights = trainer.result(progress.stretch(0.02, 0.99), on_point)
    report = score(NetworkFinder(network), held_out, progress.stretch(0.99, 1))
    try:
        with written_whole(path) as stream:
            stream.write(weights if path.suffix.lower() == ".npz" else network)
    except OSError as error:
        cause = "The disk is full" if error.errno == errno.ENOSPC else f"{path.parent}: {error.strerror}"
        raise BadInput(f"{cause}, so the new network was not saved. Make room for it and train again.") from error
    return report


def layout_of(photos: Sequence[LabelledPhoto], names: Sequence[str]) -> LandmarkLayout:
    measured = [labelled for labelled in photos if len(whole_instances(labelled))][:MEASURED]
    instances = [whole_instances(labelled) for labelled in measured]
    diagonals = [diagonal_of(labelled.photo.load()) for labelled in measured]
    return LandmarkLayout.of(names, np.vstack(instances), np.repeat(diagonals, [len(some) for some in instances]))


def p2hnet_job(take: Taker, progress: Progress, on_point: OnPoint) -> tuple[bytes, bytes]:
    """Takes the held-out photos, the others and the settings. Gives the network as ONNX, and its weights."""
    held_out, photos, [(layout, start, steps, seconds)] = take(), take(), take()
    deadline = monotonic() + seconds
    from core.learning.p2hnet.training import exported, train_p2hnet

    seconds = max(deadline - monotonic(), 1)
    network = train_p2hnet(
        photos, held_out, layout, start, steps, seconds, progress.stretch(0, 0.96), lambda *p: on_point(CurvePoint(*p))
    )
    progress.report(0.96, "Saving the network")
    return exported(network, layout), network.weights()
