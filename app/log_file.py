"""The workspace's log, which keeps to a fixed size."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from logging.handlers import QueueHandler, QueueListener, RotatingFileHandler
from pathlib import Path
from queue import SimpleQueue

LOG_FILE = "pegwright.log"
LARGEST, OLDER_FILES = 1_000_000, 4  # bytes in each


@contextmanager
def logging_to(folder: Path) -> Iterator[None]:
    """Through a queue, so that the arm's thread never waits for the disk."""
    file = RotatingFileHandler(folder / LOG_FILE, "a", LARGEST, OLDER_FILES, "utf-8", delay=True)
    file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(threadName)s: %(message)s"))
    records: SimpleQueue[logging.LogRecord] = SimpleQueue()
    handler, writer = QueueHandler(records), QueueListener(records, file)
    ours = logging.getLogger("app")  # not the root: a vendor's library might write its login there
    ours.setLevel(logging.INFO)
    ours.addHandler(handler)
    writer.start()
    with closing(file):
        try:
            yield
        finally:
            ours.removeHandler(handler)
            writer.stop()
