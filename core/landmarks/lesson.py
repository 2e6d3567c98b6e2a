"""From labelled photos to a tested network. The training runs in a child process, so this one never loads PyTorch."""

from __future__ import annotations

import errno
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from time import monotonic

import numpy as np

from core.errors import BadInput
from core.files import written_whole
from core.landmarks.checks import SwapCheck, check_labels, split, whole_instances
from core.landmarks.cuttings import Cuttings, cut
from core.landmarks.labels import LabelledPhoto
from core.landmarks.looks import Layout, diagonal_of
from core.landmarks.network import NetworkFinder
from core.landmarks.scoring import Report, score
from core.learning.p2hnet_process import p2hnet_job
from core.learning.process import Point, TrainingProcess
from core.progress import Progress
from resources import RESOURCES

PRETRAINED = RESOURCES / "networks" / "p2hnet-pegs.npz"
MEASURED = 24  # photos that the layout is taken from
MOST_BYTES = 1_600_000_000  # of cuttings: about 3,000 photos
READING, ENOUGH = 0.2, 48  # the most of the time that may go on opening photos, once so many instances are in
FINISHING = 15.0  # seconds kept for the export and the test


@dataclass(frozen=True)
class Budget:
    """Training ends when either is spent. More steps than these gain little."""

    seconds: float = 235.0  # for all of `learn`
    steps: int = 5000


USUAL = Budget()


def learn(
    photos: Sequence[LabelledPhoto],
    names: Sequence[str],
    path: Path,
    progress: Progress,
    on_point: Callable[[Point], None] = lambda point: None,
    budget: Budget = USUAL,
    start: Path | None = PRETRAINED,
) -> Report:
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

    def cuttings(some: Sequence[LabelledPhoto], most_bytes: int, progress: Progress) -> Iterator[Cuttings]:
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
        trainer.give(cuttings(held_out, MOST_BYTES // 8, progress.stretch(0, 0.005)))
        trainer.give(cuttings(training, MOST_BYTES, progress.stretch(0.005, 0.02)))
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


def require_torch() -> None:
    if not all(find_spec(package) for package in ("torch", "onnxscript")):
        raise BadInput("Training needs PyTorch. In Pegwright's source folder, run: pip install '.[train]'")


def layout_of(photos: Sequence[LabelledPhoto], names: Sequence[str]) -> Layout:
    measured = [labelled for labelled in photos if len(whole_instances(labelled))][:MEASURED]
    instances = [whole_instances(labelled) for labelled in measured]
    diagonals = [diagonal_of(labelled.photo.load()) for labelled in measured]
    return Layout.of(names, np.vstack(instances), np.repeat(diagonals, [len(some) for some in instances]))
