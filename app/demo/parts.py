"""The demo parts, and a run through the whole job in the simulated cell."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Literal

import numpy as np

from app.demo.insertion_job import demo_job
from app.demo.insertion_trials import insertion_trial
from app.runtime.inline import photograph_part
from app.services.exports import save_picture
from app.services.jobs.records import overlays_of, spotter_for
from app.services.parts.live import Followed, Follower
from app.services.parts.teaching import teach_new_part
from core.geometry import pose_error
from core.imaging import drawn_on
from core.jobs.steps import inserts_of
from core.motion import FrameResult
from core.pose import PoseState
from core.progress import Progress
from core.sim import Cell
from database import NewView, Part, Workspace

Kind = Literal["carton", "tin"]
Figures = dict[str, object]
KINDS: tuple[Kind, ...] = ("carton", "tin")
TRACKED_FRAMES = 90
INSERTIONS = 3


def add_demo_part(workspace: Workspace, kind: Kind, progress: Progress) -> Part:
    """Photographed in a simulated cell of its own, so no arm that anyone can see has to move."""
    with closing(Cell()) as cell:
        cell.scenario.parts = kind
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
        yield _track(
            cell, Follower({part.name: followed}, cell.calibrated.camera), pictures, progress.stretch(0.6, 0.8)
        )
        yield _insert(workspace, cell, pictures, progress.stretch(0.8, 1))


def _photographed(cell: Cell, progress: Progress) -> list[NewView]:
    photos = enumerate(photograph_part(cell, progress), 1)
    return [
        NewView(f"Photo {number}", photo, board=cell.board, camera=cell.calibrated.camera) for number, photo in photos
    ]


def _track(cell: Cell, follower: Follower, pictures: Path, progress: Progress) -> Figures:
    """The part slides about. The simulator's truth only scores the poses."""
    ((_, part),) = follower.parts.items()
    centre = part.model.frame.box.centre
    true_from_ours = cell.truth.board_from_part().inverse() @ part.model.frame.board_from_part
    cell.scenario.moving, gaps, times = True, [], []
    for number in progress.over(range(TRACKED_FRAMES), "Following the part"):
        frame_result = FrameResult.of(cell.camera.read(), None, follower.follow)
        (estimate,) = frame_result.result.estimates
        times.append(frame_result.seconds)
        if estimate.state == PoseState.FOUND:
            true = cell.truth.camera_from_part(time=frame_result.frame.time) @ true_from_ours
            gaps.append(pose_error(estimate.camera_from_part, true, centre))
        if number in (0, TRACKED_FRAMES - 1):
            overlays = follower.overlays(frame_result.result, stages=not number)
            save_picture(
                pictures / ("tracked.png" if number else "found.png"), drawn_on(frame_result.frame.image, overlays)
            )
    figures: Figures = {"stage": "track", "frames": TRACKED_FRAMES, "found": len(gaps)}
    if gaps:
        shift, turn = np.median(gaps, axis=0)
        figures |= {"median_error_mm": round(1000 * shift, 3), "median_error_deg": round(np.degrees(turn), 3)}
    return figures | {"median_ms": round(1000 * float(np.median(times)), 2)}


def _insert(workspace: Workspace, cell: Cell, pictures: Path, progress: Progress) -> Figures:
    (step,) = inserts_of(demo_job(workspace).steps)
    ends: dict[str, FrameResult] = {}

    def watch(frame_result: FrameResult | None) -> None:
        if frame_result and frame_result.result:
            ends.setdefault("socket-found.png", frame_result)
            ends["socket-aligned.png"] = frame_result

    seeds = progress.over(range(INSERTIONS), "Inserting the plug")
    trials = [
        insertion_trial(cell, step, spotter_for(step, cell.calibrated), np.random.default_rng(seed), watch)[0]
        for seed in seeds
    ]
    for name, frame_result in ends.items():
        save_picture(pictures / name, drawn_on(frame_result.frame.image, overlays_of(frame_result)))
    save_picture(pictures / "cell.png", cell.overview())
    return {
        "stage": "insert",
        "trials": len(trials),
        "seated": sum(trial.seated and trial.believed_seated for trial in trials),
        "simulated_seconds": [trial.seconds for trial in trials],
        "peak_force_n": max(trial.peak_force_n for trial in trials),
    }
