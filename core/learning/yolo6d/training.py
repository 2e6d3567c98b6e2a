"""Training YOLO6D for one part, from its cut-outs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from core.arrays import Array
from core.geometry import Intrinsics, Pose
from core.learning.process import CurvePoint, OnPoint
from core.learning.training import DEVICE, as_onnx, as_pictures, drawn_ahead, train
from core.learning.yolo6d.cutouts import Cutout
from core.learning.yolo6d.network import Yolo6D, yolo6d_loss
from core.learning.yolo6d.pictures import SIDE, SLOTS, Clutter, Pictures
from core.learning.yolo6d.targets import Truth
from core.pose import DetectorScore, Subject, Vote, as_detection, votes
from core.progress import Progress

BATCH = 6  # pictures, of about seven parts each
RATE = 8e-3
VIEWS, GROUNDS = 1200, 500  # that are drawn beforehand, at the most
VALIDATE_EVERY = 200  # steps
HELD_OUT_PICTURES = 24
NEAR_ENOUGH = 0.15  # spans from the true centre, for a part to count as found
SURE = 0.3  # the confidence likewise


def train_yolo6d(
    cutouts: Sequence[Cutout],
    held_out: Sequence[Cutout],
    subject: Subject,
    symmetries: Array,
    span: float,
    steps: int,
    progress: Progress,
    on_point: OnPoint,
) -> tuple[Yolo6D, DetectorScore]:
    """`symmetries` (t, 3, 3) leave the part as it was. `span` is its size in the photos, for errors in their pixels."""
    torch.manual_seed(0)
    torch.set_num_threads(1)  # the other core draws the pictures
    rng = np.random.default_rng(0)
    progress.report(0, "Drawing backgrounds")
    clutter = Clutter(cutouts, min(GROUNDS, steps // 5 + 4), rng)
    pictures = Pictures(cutouts, min(VIEWS, steps) // len(cutouts), clutter, rng)
    truth = Truth(subject, symmetries, pictures.rotations)
    test = _Test(held_out, Clutter(cutouts, 12, rng), subject, truth, symmetries, span, rng)
    network, losses = Yolo6D(truth.corners(truth.aspects)), []

    def batch() -> tuple[Tensor, Tensor]:
        images, pasted = zip(*(pictures.draw() for _ in range(BATCH)), strict=True)
        return as_pictures(images), torch.from_numpy(truth.rows(pasted, SIDE))

    def watch(step: int, loss: float) -> None:
        losses.append(loss)
        if step % VALIDATE_EVERY == 0:
            on_point(CurvePoint(step, float(np.mean(losses)), test.score(network).error_px or np.nan))
            network.train()
            losses.clear()

    train(network, drawn_ahead(batch), yolo6d_loss, steps, progress.stretch(0.02, 1), RATE, watch=watch)
    score = test.score(network.to(DEVICE))
    return network.cpu(), score


def exported(network: Yolo6D, subject: Subject) -> bytes:
    return as_onnx(network, {"pictures": torch.zeros(1, 3, SIDE, SIDE)}, (2, 3), subject.model_dump_json())


class _Test:
    """The held-out photos' cut-outs, pasted and covered as in training, on grounds of their own."""

    def __init__(
        self,
        cutouts: Sequence[Cutout],
        clutter: Clutter,
        subject: Subject,
        truth: Truth,
        symmetries: Array,
        span: float,
        rng: np.random.Generator,
    ) -> None:
        pictures = Pictures(cutouts, 0, clutter, rng)
        self._images, self._pasted = zip(*(pictures.draw() for _ in range(HELD_OUT_PICTURES)), strict=True)
        self._names = [cutout.name for cutout in cutouts]
        self._subject, self._truth, self._symmetries, self._span = subject, truth, symmetries, span

    def score(self, network: Yolo6D) -> DetectorScore:
        with torch.no_grad():
            answers = network.eval()(as_pictures(self._images)).cpu().numpy()
        errors = []
        for cells, pasted in zip(answers, self._pasted, strict=True):
            sure = [vote for vote in votes(cells, SLOTS**2) if vote.confidence > SURE]
            for centre, span, rotation in zip(pasted.centres, pasted.spans, pasted.rotations, strict=True):
                near = (vote for vote in sure if np.linalg.norm(vote.centre - centre) < NEAR_ENOUGH * span)
                if (vote := next(near, None)) and (error := self._error(vote, centre, span, rotation)):
                    errors.append(error)
        error_px, rotation_error = np.median(errors, axis=0).tolist() if errors else (None, None)
        pasted_count = sum(len(pasted.spans) for pasted in self._pasted)
        return DetectorScore(
            photos=self._names, pasted=pasted_count, found=len(errors), error_px=error_px, rotation_error=rotation_error
        )

    def _error(self, vote: Vote, centre: Array, span: float, rotation: Array) -> tuple[float, float] | None:
        """Of the nine points and of the turn, from the nearest equal pose."""
        focal = span * self._subject.distance / self._subject.diagonal
        aimed = Intrinsics((SIDE, SIDE), np.array([[focal, 0, centre[0]], [0, focal, centre[1]], [0, 0, 1]]))
        if not (detection := as_detection(vote, 1, self._subject, aimed)):
            return None
        equals = rotation @ self._symmetries
        nearest = equals[np.sum(equals * detection.camera_from_board.rotation, axis=(1, 2)).argmax()]
        pixels = centre + span * np.vstack([[0, 0], self._truth.corners(nearest)])
        error_px = np.linalg.norm(detection.pixels - pixels, axis=1).mean() * self._span / span
        return error_px, Pose(nearest.T @ detection.camera_from_board.rotation, np.zeros(3)).angle
