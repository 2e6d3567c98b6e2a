"""Kills real processes at work, and checks what is left: `python -m benchmarks.workspace.kills [--seed S] [WORK ...]`.

Each works in a copy of the sample workspace, and gets SIGKILL. Half of the moments are drawn from the time that
the work takes. Since little of that time is spent saving, the others are drawn from its writes: each opening, renaming
and removal of a file, and each statement and commit. A process that outruns its kill is not counted. It needs Linux.
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
import shutil
import signal
import sqlite3
import sys
import tempfile
from collections import Counter
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from random import Random
from time import monotonic, sleep
from typing import TYPE_CHECKING

import psutil

if TYPE_CHECKING:
    from benchmarks.workspace.kill_work import Work

FILE_EVENTS = "open", "os.rename", "os.remove", "os.mkdir", "shutil.rmtree"
ORPHANS_TIMEOUT_S = 60


def victim(work: Work, room: Path, fatal_write: int | None) -> None:
    from sqlalchemy import Engine, event

    os.setsid()  # so that its children can be found once it has gone
    os.environ["TMPDIR"] = tempfile.tempdir = str(room / "temp")
    sys.stdout, sys.stderr = ((room / name).open("w", buffering=1) for name in ("finished", "said"))
    writes = count()

    def write(*_: object) -> None:
        if next(writes) == fatal_write:
            os.kill(os.getpid(), signal.SIGKILL)

    def on_file(name: str, arguments: tuple) -> None:
        reads = name == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if name in FILE_EVENTS and not reads and str(arguments[0]).startswith(str(room / "workspace")):
            write()

    def on_statement(connection: object, cursor: object, statement: str, *_: object) -> None:
        if not statement.lstrip().startswith(("SELECT", "PRAGMA")) and statement != "BEGIN":
            write()

    sys.addaudithook(on_file)
    event.listen(Engine, "after_cursor_execute", on_statement)
    event.listen(Engine, "commit", write)
    work.do(room / "workspace")
    (room / "writes").write_text(str(next(writes)))


def attempt(work: Work, base: Path, room: Path, seconds: float | None = None, write: int | None = None) -> bool:
    """Whether it was killed before its end."""
    shutil.rmtree(room, ignore_errors=True)
    shutil.copytree(base, room / "workspace")
    (room / "temp").mkdir()
    (room / "finished").touch()
    # A fork, since a fresh Python would spend most of its life importing.
    (process := multiprocessing.get_context("fork").Process(target=victim, args=(work, room, write))).start()
    process.join(seconds)
    process.kill()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL), (room / "said").read_text()
    due = monotonic() + ORPHANS_TIMEOUT_S
    while orphans := children_of(process.pid):
        assert monotonic() < due, f"These outlived their parent: {orphans}"
        sleep(0.1)
    return not (room / "writes").exists()


def children_of(session: int) -> list[int]:
    alive = []
    for pid in psutil.pids():
        with suppress(ProcessLookupError, psutil.NoSuchProcess):
            if os.getsid(pid) == session and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                alive.append(pid)
    return alive


def check(work: Work, room: Path, earlier: dict[str, list[tuple]]) -> Counter[str]:
    from database import Workspace
    from database.folder import SCRATCH, restore_waits
    from database.store import NAME, read_intact
    from tests.database.samples import contents

    folder, told = room / "workspace", len((room / "finished").read_text().splitlines())
    littered = set(folder.rglob("*"))
    with Workspace(folder) as workspace:
        assert told <= (finished := work.finished(workspace)) <= told + 1, f"{told} were finished, {finished} are there"
    with closing(sqlite3.connect(folder / "catalog.sqlite")) as catalog:
        assert catalog.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert not catalog.execute("PRAGMA foreign_key_check").fetchall()
    rows, files = contents(folder)
    for table in earlier.keys() - {*work.changes, "sqlite_sequence"}:
        assert set(earlier[table]) <= set(rows[table]), f"Rows of {table} were lost"
    values = (value for table in rows.values() for row in table for value in row if isinstance(value, str))
    assert {value for value in values if NAME.fullmatch(value)} == set(files), "The store differs from the catalog"
    assert all(read_intact(folder / "store" / name) for name in files)
    # PyTorch makes one empty folder for its cache, kill or no kill.
    temporary = [path for path in (room / "temp").rglob("*") if not path.name.startswith("torchinductor_")]
    left = [*folder.rglob(SCRATCH), *temporary]
    assert not left, f"Left over: {left}"
    assert not restore_waits(folder)
    cleared = [path for path in littered if not path.exists() and not path.name.startswith(("catalog", "lock"))]
    return Counter({"kills": 1, "pieces kept": told, "with leftovers": bool(cleared)})


def kills_of(work: Work, scratch: Path, rng: Random) -> Counter[str]:
    from database import Workspace
    from tests.database.samples import as_format, contents, copy_of_sample

    base, room, tally = copy_of_sample(scratch / "base"), scratch / "room", Counter[str]()
    if work.revision:
        as_format(base, work.revision)
    else:
        Workspace(base).close()  # into the present format
    began = monotonic()
    attempt(work, base, room)
    seconds, writes = monotonic() - began, int((room / "writes").read_text())
    check(work, room, {})
    earlier = contents(room / "workspace" if work.revision else base)[0]  # as an undisturbed migration leaves it
    while tally["kills"] < work.share:
        moment = {"write": rng.randrange(writes)} if tally["kills"] % 2 else {"seconds": rng.uniform(0, seconds)}
        if attempt(work, base, room, **moment):
            try:
                tally += check(work, room, earlier)
            except Exception as error:
                tally.update(["kills", "harmful"])
                print(f"At {moment}: {error!r}", file=sys.stderr)
    return tally


def main() -> None:
    # Not at the top: a training process imports this file again, and would be slowed by them.
    import cv2

    from benchmarks.workspace import kill_work
    from tests.database.samples import copy_of_sample

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", nargs="*", default=list(kill_work.WORK), help=", ".join(kill_work.WORK))
    parser.add_argument("--seed", type=int, default=0)
    options, harmful = parser.parse_args(), 0
    cv2.setNumThreads(0)  # its threads would not survive a fork
    with tempfile.TemporaryDirectory() as folder:
        kill_work.warm_up(copy_of_sample(Path(folder) / "warm"))
        print("| Work | Kills | Harmful | Finished pieces, all checked | Kills with leftovers |\n|---|---|---|---|---|")
        for name in options.work:
            tally = kills_of(kill_work.WORK[name], Path(folder) / name, Random(f"{options.seed} {name}"))
            figures = (tally[key] for key in ("kills", "harmful", "pieces kept", "with leftovers"))
            print(f"| {name} | {' | '.join(map(str, figures))} |", flush=True)
            harmful += tally["harmful"]
    sys.exit(bool(harmful))


if __name__ == "__main__":
    main()
