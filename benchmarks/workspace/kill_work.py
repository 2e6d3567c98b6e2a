"""What `benchmarks.workspace.kills` interrupts. Each kind of work prints a line for each piece that it has finished."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing, redirect_stdout, suppress
from dataclasses import dataclass
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from app.api import open_workspace
from app.cli import cli
from app.services.archives import ArchiveInfo
from app.services.connectors.models import finder_of
from app.services.restoring import Restorer
from core.landmarks import Marking
from core.progress import Progress
from core.reconstruction import judge_view
from core.sim import Cell
from database import Selection, Side, Workspace
from database.folder import earlier_work
from database.history import CUT_OFF

SILENT = Progress()
PHOTOS, CLICKS, CYCLES, TRAINING_STEPS = 6, 60, 2, 20


@dataclass(frozen=True)
class Work:
    share: int  # of 200 kills; the archives' come on top
    do: Callable[[Path], object]  # in a copy of the sample workspace
    finished: Callable[[Workspace], int]  # how many pieces it holds; fails on one that is not whole
    changes: tuple[str, ...] = ()  # the tables whose earlier rows may change
    revision: str = ""  # the older format that it starts from


@cache
def frame() -> tuple:
    """Drawn in another process: the renderer's threads would not survive a fork, and a run would wait for them."""
    with get_context("fork").Pool(1) as pool:
        return pool.apply(_drawn)


def _drawn() -> tuple:
    with closing(Cell()) as cell:
        return cell.camera.read().image, cell.board, cell.calibrated.camera


def warm_up(folder: Path) -> None:
    """Loads the libraries and the compiled loops once, for every process that is forked afterwards."""
    with redirect_stdout(None):
        for work in (capture, build, move):
            work(folder)


def capture(folder: Path) -> None:
    image, board, camera = frame()
    with open_workspace(folder) as api:
        part = api.parts.create("New")
        for _ in range(PHOTOS):
            api.parts.add_photo(part, Side.FIRST, image, judge_view(image, board, camera), camera)
            print("photo")


def captured(workspace: Workspace) -> int:
    views = [view for part in workspace.parts.all()[1:] for view in workspace.parts.views(part.id)]
    assert all(np.array_equal(view.photo.load(), frame()[0]) for view in views)
    return len(views)


def build(folder: Path) -> None:
    with open_workspace(folder) as api:
        api.parts.build(api.catalog.parts.named("Carton"))
        print("build")


def built(workspace: Workspace) -> int:
    part = workspace.parts.named("Carton")
    assert part.photos == 12 and len(workspace.parts.model(part.id).points)
    return part.build - 1


def label(folder: Path) -> None:
    """Each click moves the landmarks of every photo, so that half of one would show."""
    with open_workspace(folder) as api:
        labelling = api.connectors.labelling(api.catalog.connectors.named("Socket").id)
        for click in range(1, CLICKS + 1):
            labelling.mark(dict.fromkeys(labelling.photos, Marking.of(np.full((1, 2, 2), -float(click)))))
            print("click")


def labelled(workspace: Workspace) -> int:
    photos = workspace.connectors.album(workspace.connectors.named("Socket").id)[1]
    (clicks,) = {max(0, -round(photo.marking.pixels.min())) for photo in photos}
    return clicks


def training(folder: Path) -> None:
    with open_workspace(folder) as api:
        api.connectors.train(api.catalog.connectors.named("Socket").id, SILENT, steps=TRAINING_STEPS)
        print("network")


def trained(workspace: Workspace) -> int:
    return len([finder_of(model) for model in workspace.connectors.models(workspace.connectors.named("Socket").id)]) - 1


def migrate(folder: Path) -> None:
    with Workspace(folder):
        print("format")


def migrated(workspace: Workspace) -> int:
    backups = map(ArchiveInfo.read, (workspace.folder / "backups").iterdir())
    assert {(backup.manifest.revision, len(backup.gaps)) for backup in backups} == {("0001", 0)}
    return 1


def run(folder: Path) -> None:
    with suppress(SystemExit):
        cli(["--workspace", str(folder), "run", "Insert", "--cycles", str(CYCLES)])


def cycles_run(workspace: Workspace) -> int:
    new = workspace.history.cycles(Selection(workspace.jobs.named("Insert").id))[:-2]
    whole = [stored for stored in new if stored.cycle.cause != CUT_OFF]
    assert len(new) - len(whole) <= 1 and all(workspace.history.evidence(stored.id) for stored in whole)
    return len(whole)


def move(folder: Path) -> None:
    (backup := folder / "backups" / "all.pegwright").parent.mkdir(exist_ok=True)
    with open_workspace(folder) as api:
        api.archives.back_up(backup, SILENT)
        print("backup")
        api.archives.import_from(backup, SILENT)
        print("import")
    Restorer(folder).restore(backup, SILENT)
    print("restore")


def moved(workspace: Workspace) -> int:
    def copies(workspace: Workspace) -> int:
        (count,) = {len(workspace.parts.all()), len(workspace.connectors.all()), len(workspace.jobs.all()) / 2}
        return int(count)

    if not (backup := workspace.folder / "backups" / "all.pegwright").exists():
        return 0
    assert ArchiveInfo.read(backup).manifest.rows["views"] == 12
    if not (earlier := earlier_work(workspace.folder)):
        return copies(workspace)
    with Workspace(earlier) as set_aside:
        assert (copies(workspace), copies(set_aside)) == (1, 2)
    return 3


WORK = {
    "capture": Work(45, capture, captured),
    "build": Work(35, build, built, ("parts", "views")),
    "labelling": Work(45, label, labelled, ("connectors", "photos")),
    "training": Work(15, training, trained),
    "migration": Work(35, migrate, migrated, revision="0001"),
    "run": Work(25, run, cycles_run),
    "archives": Work(50, move, moved),
}
