"""The child process that trains a network, and its parent's hold on it. Only the child imports PyTorch."""

from __future__ import annotations

import multiprocessing
import os
import signal
import traceback
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from multiprocessing.connection import Connection
from threading import RLock, Thread
from types import TracebackType
from typing import Any, Generic, Self, TypeVar

import cv2
from tqdm import tqdm

from core.errors import BadInput, PegwrightError
from core.learning.causes import TrainingCause
from core.progress import Progress

Result = TypeVar("Result")
LISTEN = 0.1  # seconds between looks at the cancel flag
DIED = "The training process ended early, perhaps for lack of memory. Close other programs and train again."


@dataclass(frozen=True)
class CurvePoint:
    """Of the learning curves."""

    step: int
    loss: float
    error_px: float  # the median over held-out points


Taker = Callable[[], list[Any]]  # gives what the parent gave, one `give` a call
OnPoint = Callable[[CurvePoint], None]


class TrainingProcess(Generic[Result]):
    """Runs `job`, a function at the top of a module. Leaving the `with` block kills the child."""

    def __init__(self, job: Callable[[Taker, Progress, OnPoint], Result]) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would inherit the window's threads and locks
        self._pipe, other_end = context.Pipe()
        self._child = context.Process(target=_serve, args=(job, other_end), name="training", daemon=True)
        self._child.start()
        other_end.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._child.kill()
        self._child.join()
        self._pipe.close()
        if isinstance(error, EOFError | ConnectionError):
            raise PegwrightError(DIED, TrainingCause.TRAINING_FAILED) from error

    def give(self, items: Iterable[object]) -> None:
        """One at a time, so that this process never holds them all."""
        for item in items:
            self._pipe.send(item)
        self._pipe.send(None)

    def result(self, progress: Progress, on_point: OnPoint) -> Result:
        share, doing = 0.0, "Starting to train"
        while True:
            progress.report(share, doing)
            match self._pipe.recv() if self._pipe.poll(LISTEN) else None:
                case CurvePoint() as point:
                    on_point(point)
                case float(share), str(doing):
                    pass
                case [result]:
                    return result
                case Exception() as error:
                    raise error


def _serve(job: Callable[[Taker, Progress, OnPoint], object], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl+C too, and ends this process
    warnings.simplefilter("ignore", FutureWarning)
    Thread(target=_end_with_parent, daemon=True).start()
    cv2.setNumThreads(1)
    tqdm.set_lock(RLock())  # PyTorch's bars would make a semaphore, which Python complains of once this is killed
    progress = Progress(lambda share, doing: pipe.send((float(share), doing)))
    try:
        pipe.send([job(lambda: list(iter(pipe.recv, None)), progress, pipe.send)])
    except PegwrightError as error:
        pipe.send(PegwrightError(f"Training failed: {error}", error.cause))
    except MemoryError:
        pipe.send(PegwrightError(DIED, TrainingCause.TRAINING_FAILED))
    except Exception as error:  # a library's own kind might not unpickle, and would lose its traceback if it did
        fault = RuntimeError(f"Training failed: {error!r}")
        fault.add_note(traceback.format_exc())
        pipe.send(fault)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def require_torch() -> None:
    if not all(find_spec(package) for package in ("torch", "onnxscript")):
        raise BadInput(
            "Training needs PyTorch. In Pegwright's source folder, run: pip install '.[train]'",
            TrainingCause.NOT_INSTALLED,
        )
