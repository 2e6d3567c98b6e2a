"""The workspace's log, which keeps to a fixed size, and the trace that a hard crash leaves."""

from __future__ import annotations

import faulthandler
import logging
import platform
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from importlib.metadata import version
from logging.handlers import QueueHandler, QueueListener, RotatingFileHandler
from pathlib import Path
from queue import SimpleQueue
from textwrap import shorten

import app
import core
from core.errors import GeneralCause, PegwrightError, Unexpected
from database.errors import disk_trouble_explained

LOG_FILE, CRASH_FILE = "pegwright.log", "crash.log"
MAX_FILE_BYTES, OLDER_FILES = 1_000_000, 4
MAX_SUMMARY_LETTERS = 160

log = logging.getLogger(__name__)


def program_title() -> str:
    return f"Pegwright {version('pegwright')}, Python {platform.python_version()}, {platform.platform()}"


def summary_of(error: BaseException) -> str:
    """In one short line, whatever a library has put in it."""
    return shorten(f"{type(error).__name__}: {error}", MAX_SUMMARY_LETTERS, placeholder="...").rstrip(":")


def unexpected(summary: str, folder: Path) -> Unexpected:
    return Unexpected(
        f"The program met an error ({summary}). The details are in {folder / LOG_FILE}, and the command "
        "`pegwright support` packs them up for sending.",
        GeneralCause.UNEXPECTED,
    )


@contextmanager
def logging_to(
    folder: Path, doing: str = "the window", foreseen: tuple[type[Exception], ...] = (), *, guest: bool = False
) -> Iterator[bool]:
    """Says whether the last program in this folder crashed. An error that ends this one comes out as `Unexpected`.

    A `guest` does not hold the workspace's lock. It only adds its errors, if it can, and rotates nothing.
    """
    with _queued_log(folder / LOG_FILE, guest), nullcontext(False) if guest else _crash_trace(folder) as crashed:
        log.info("Started %s: %s", doing, program_title())
        try:
            yield crashed
        except Exception as error:
            if isinstance(error, (PegwrightError, *foreseen)):
                log.info("Closed after %s", summary_of(error))
                raise
            log.exception("Unexpected error")
            raise unexpected(summary_of(error), folder) from error
        log.info("Closed")


@contextmanager
def _queued_log(path: Path, guest: bool) -> Iterator[None]:
    """Through a queue, so that the arm's thread never waits for the disk."""
    logging.raiseExceptions = False  # a full disk is told once, by whatever could not be saved
    rotate_at = 0 if guest else MAX_FILE_BYTES
    file = RotatingFileHandler(path, "a", rotate_at, OLDER_FILES, "utf-8", delay=True, errors="backslashreplace")
    file.setLevel(logging.ERROR if guest else logging.INFO)
    file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(threadName)s: %(message)s"))
    records: SimpleQueue[logging.LogRecord] = SimpleQueue()
    handler, writer = QueueHandler(records), QueueListener(records, file, respect_handler_level=True)
    ours = logging.getLogger(app.__name__), logging.getLogger(core.__name__)  # a vendor might log its login to the root
    for logger in ours:
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
    writer.start()
    try:
        yield
    finally:
        for logger in ours:
            logger.removeHandler(handler)
        writer.stop()
        with suppress(OSError):  # closing writes what a full disk has refused before
            file.close()


@contextmanager
def _crash_trace(folder: Path) -> Iterator[bool]:
    """The file is there for as long as the program runs. If a library aborts, every thread's stack goes into it."""
    path = folder / CRASH_FILE
    with disk_trouble_explained(folder):
        trace = path.read_text("utf-8", "replace") if path.exists() else None
        file = path.open("w")
    if trace:
        log.warning("The last program crashed:\n%s", trace)
    elif trace is not None:
        log.warning("The last program was killed, or the computer lost power")
    ours = not faulthandler.is_enabled()  # a developer may have asked for traces on the terminal
    if ours:
        faulthandler.enable(file)
    try:
        yield bool(trace)
    finally:
        if ours:
            faulthandler.disable()
        file.close()
        path.unlink(missing_ok=True)
