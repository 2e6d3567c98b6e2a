"""The demo parts, and a run through the whole job in the simulated cell."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Literal

import numpy as np

from app.usecases.demo_job import demo_job
from app.usecases.inline import photograph_part
from app.usecases.live import Followed, Follower
from app.usecases.runs import overlays_of, spotter_for
from app.usecases.saving import save_picture
from app.usecases.teach import teach_new_part
from app.usecases.trials import insertion_trial
from core.assembly.activity import Sight
from core.assembly.steps import inserts_of
from core.geometry.measures import gap
from core.overlays import drawn_on
from core.pose.sighting import State
from core.progress import Progress
from core.sim.cell import Cell
from database import NewView, Part, Workspace

Kind = Literal["carton", "tin"]
Figures = dict[str, object]
KINDS: tuple[Kind, ...] = ("carton", "tin")
TRACKED_FRAMES = 90
INSERTIONS = 3


def add_demo_part(workspace: Workspace, kind: Kind, progress: Progress) -> Part:
    """Photographed in a simulated cell of its own, so no arm that anyone can see has to move."""
    with closing(Cell()) as cell:
        cell.stage.parts = kind
        views = _photographed(cell, progress.stretch(0, 0.3))
    return teach_new_part(workspace, f"Demo {kind}", views, progress.stretch(0.3, 1))[0]


def run_demo(pictures: Path, progress: Progress) -> Iterator[Figures]:
    """The figures of each stage as it ends. It works in a workspace of its own, which it then discards."""
    with TemporaryDirectory() as folder, Workspace(Path(folder)) as workspace, closing(Cell()) as cell:
        began = perf_counter()
        views = _photographed(cell, progress.stretch(0, 0.2))
        part = teach_new_part(workspace, "Demo carton", views, progress.stretch(0.2, 0.6))[0]
        followed = Followed.load(workspace, part)
        figures = {"photos": part.photos, "patches": len(followed.model.points), "good": part.good}
        yield {"stage": "teach", **figures, "seconds": round(perf_counter() - began, 1)}
        yield _track(cell, Follower({part.name: followed}, cell.rig.camera), pictures, progress.stretch(0.6, 0.8))
        yield _insert(workspace, cell, pictures, progress.stretch(0.8, 1))


def _photographed(cell: Cell, progress: Progress) -> list[NewView]:
    photos = enumerate(photograph_part(cell, progress), 1)
    return [NewView(f"Photo {number}", photo, board=cell.board, camera=cell.rig.camera) for number, photo in photos]


def _track(cell: Cell, follower: Follower, pictures: Path, progress: Progress) -> Figures:
    """The part slides about. The simulator's truth only scores the poses."""
    ((_, part),) = follower.parts.items()
    centre = part.model.frame.box.centre
    true_from_ours = cell.truth.board_from_part().inverse() @ part.model.frame.board_from_part
    cell.stage.moving, gaps, times = True, [], []
    for number in progress.over(range(TRACKED_FRAMES), "Following the part"):
        sight = Sight.of(cell.camera.read(), None, follower.follow)
        (sighting,) = sight.result.sightings
        times.append(sight.seconds)
        if sighting.state == State.FOUND:
            true = cell.truth.camera_from_part(time=sight.frame.time) @ true_from_ours
            gaps.append(gap(sighting.camera_from_part, true, centre))
        if number in (0, TRACKED_FRAMES - 1):
            overlays = follower.overlays(sight.result, stages=not number)
            save_picture(pictures / ("tracked.png" if number else "found.png"), drawn_on(sight.frame.image, overlays))
    figures: Figures = {"stage": "track", "frames": TRACKED_FRAMES, "found": len(gaps)}
    if gaps:
        shift, turn = np.median(gaps, axis=0)
        figures |= {"median_error_mm": round(1000 * shift, 3), "median_error_deg": round(np.degrees(turn), 3)}
    return figures | {"median_ms": round(1000 * float(np.median(times)), 2)}


def _insert(workspace: Workspace, cell: Cell, pictures: Path, progress: Progress) -> Figures:
    (step,) = inserts_of(demo_job(workspace).steps)
    ends: dict[str, Sight] = {}

    def watch(sight: Sight | None) -> None:
        if sight and sight.result:
            ends.setdefault("socket-found.png", sight)
            ends["socket-aligned.png"] = sight

    seeds = progress.over(range(INSERTIONS), "Inserting the plug")
    trials = [
        insertion_trial(cell, step, spotter_for(step, cell.rig), np.random.default_rng(seed), watch)[0]
        for seed in seeds
    ]
    for name, sight in ends.items():
        save_picture(pictures / name, drawn_on(sight.frame.image, overlays_of(sight)))
    save_picture(pictures / "cell.png", cell.overview())
    return {
        "stage": "insert",
        "trials": len(trials),
        "seated": sum(trial.seated and trial.believed_seated for trial in trials),
        "simulated_seconds": [trial.seconds for trial in trials],
        "peak_force_n": max(trial.peak_force_n for trial in trials),
    }
