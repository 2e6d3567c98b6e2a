"""From a taught part's photos to its detector. A child process trains it, so this one never loads PyTorch."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.errors import BadInput
from core.geometry import evenly
from core.imaging import Photo
from core.learning.process import OnPoint, Taker, TrainingProcess, require_torch
from core.learning.yolo6d.cutouts import cut_out, subject_of
from core.parts import PartCause, PartModel
from core.progress import Progress

STEPS = 8500  # a fixed number, so that the result does not depend on what else the PC is doing
MIN_PHOTOS, MAX_PHOTOS = 4, 144
HELD_OUT = slice(MIN_PHOTOS - 1, None, 12)


def learn_detector(
    model: PartModel,
    photos: Sequence[Photo],
    progress: Progress,
    on_point: OnPoint = lambda point: None,
    steps: int = STEPS,
) -> bytes:
    """The network as ONNX, from those of the `photos` that the model was built from."""
    require_torch()
    subject = subject_of(model)
    placed = evenly([photo for photo in photos if photo.name in model.views], MAX_PHOTOS)
    cut = progress.stretch(0, 0.01).map(lambda photo: cut_out(photo, model, subject), placed, "Cutting out the part")
    cutouts = [cutout for cutout in cut if cutout]
    if len(cutouts) < MIN_PHOTOS:
        raise BadInput(
            f"Training needs {MIN_PHOTOS} of the photos that the part was built from, and it has {len(cutouts)}. "
            "Take more, and build it again.",
            PartCause.TOO_FEW_PHOTOS,
        )
    held_out = cutouts[HELD_OUT]
    symmetries = np.array([each.rotation for each in model.symmetry.rotations()]) if model.symmetry else np.eye(3)[None]
    with TrainingProcess(_job) as process:
        process.give(cutout for cutout in cutouts if cutout not in held_out)
        process.give(held_out)
        process.give([(subject, symmetries, subject.span(model.camera), steps)])
        return process.result(progress.stretch(0.01, 1), on_point)


def _job(take: Taker, progress: Progress, on_point: OnPoint) -> bytes:
    cutouts, held_out, [(subject, symmetries, span, steps)] = take(), take(), take()
    from core.learning.yolo6d.training import exported, train_yolo6d

    network, score = train_yolo6d(
        cutouts, held_out, subject, symmetries, span, steps, progress.stretch(0, 0.97), on_point
    )
    progress.report(0.97, "Saving the network")
    return exported(network, subject.model_copy(update={"score": score}))
