"""The child process that trains P2HNet, and its parent's hold on it. Only the child imports PyTorch."""

from __future__ import annotations

import multiprocessing
import os
import signal
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Thread
from time import monotonic
from types import TracebackType
from typing import Self

import cv2

from core.errors import PegwrightError
from core.landmarks.cuttings import Cuttings
from core.landmarks.looks import Layout
from core.progress import Progress

LISTEN = 0.1  # seconds between looks at the cancel flag
DIED = "The training process ended early, perhaps for lack of memory. Close other programs and train again."


@dataclass(frozen=True)
class Point:
    """Of the learning curves."""

    step: int
    loss: float
    error_px: float  # the median over held-out landmarks


class Trainer:
    """Give it the held-out photos, then the others, then train. Leaving the `with` block kills the child."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would inherit the window's threads and locks
        self._pipe, other_end = context.Pipe()
        self._child = context.Process(target=_serve, args=(other_end,), name="training", daemon=True)
        self._child.start()
        other_end.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._child.kill()
        self._child.join()
        self._pipe.close()
        if isinstance(error, EOFError | ConnectionError):
            raise PegwrightError(DIED) from error

    def give(self, photos: Iterable[Cuttings]) -> None:
        for photo in photos:
            self._pipe.send(photo)
        self._pipe.send(None)

    def train(
        self,
        layout: Layout,
        start: Path | None,
        steps: int,
        seconds: float,
        progress: Progress,
        on_point: Callable[[Point], None],
    ) -> tuple[bytes, bytes]:
        """The network as ONNX, and its weights."""
        self._pipe.send((layout, start, steps, seconds))
        share, doing = 0.0, "Starting to train"
        while True:
            progress.report(share, doing)
            match self._pipe.recv() if self._pipe.poll(LISTEN) else None:
                case Point() as point:
                    on_point(point)
                case float(share), str(doing):
                    pass
                case bytes(network), bytes(weights):
                    return network, weights
                case str(fault):
                    raise PegwrightError(f"Training failed: {fault}")


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl+C too, and ends this process
    warnings.simplefilter("ignore", FutureWarning)
    Thread(target=_end_with_parent, daemon=True).start()
    cv2.setNumThreads(1)
    held_out, photos = (list(iter(pipe.recv, None)) for _ in range(2))
    layout, start, steps, seconds = pipe.recv()
    deadline = monotonic() + seconds
    try:
        from core.learning.p2hnet_training import exported, train_p2hnet

        progress = Progress(lambda share, doing: pipe.send((float(share), doing)))
        seconds = max(deadline - monotonic(), 1)
        network = train_p2hnet(
            photos, held_out, layout, start, steps, seconds, progress.stretch(0, 0.96), lambda *p: pipe.send(Point(*p))
        )
        progress.report(0.96, "Saving the network")
        pipe.send((exported(network, layout), network.weights()))
    except Exception as error:
        pipe.send(str(error) or type(error).__name__)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
