"""`pegwright demo`: teaching, tracking and inserting in the simulated cell."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from app.api import open_workspace
from app.demo.insertion_job import demo_step
from app.demo.insertion_trials import insertion_trial
from app.runtime.cycle_records import overlays_of
from app.services.exports import save_picture
from app.services.jobs.loading import shipped_finder
from app.services.parts.live import Followed, Follower
from core.geometry import pose_error
from core.imaging import drawn_on
from core.motion import FrameResult
from core.pose import PoseState
from core.progress import Progress
from core.sim import Cell

Figures = dict[str, object]
TRACKED_FRAMES = 90
INSERTIONS = 3


def run_demo(pictures: Path, progress: Progress) -> Iterator[Figures]:
    """The figures of each stage as it ends. It works in a workspace of its own, which it then discards."""
    with TemporaryDirectory() as folder, open_workspace(folder) as api, closing(Cell()) as cell:
        began = perf_counter()
        part = api.demo.add_part("carton", progress.stretch(0, 0.6))
        followed = Followed.load(api.catalog, part)
        figures = {"photos": part.photos, "patches": len(followed.model.points), "good": part.good}
        yield {"stage": "teach", **figures, "seconds": round(perf_counter() - began, 1)}
        yield _track(
            cell, Follower({part.name: followed}, cell.calibrated.camera), pictures, progress.stretch(0.6, 0.8)
        )
        yield _insert(cell, pictures, progress.stretch(0.8, 1))


def _track(cell: Cell, follower: Follower, pictures: Path, progress: Progress) -> Figures:
    """The part slides about. The simulator's truth only scores the poses."""
    ((_, part),) = follower.parts.items()
    centre = part.model.frame.box.centre
    true_from_ours = cell.truth.board_from_part().inverse() @ part.model.frame.board_from_part
    cell.scenario.moving, errors, times = True, [], []
    for number in progress.over(range(TRACKED_FRAMES), "Following the part"):
        frame_result = FrameResult.of(cell.camera.read(), None, follower.follow)
        (estimate,) = frame_result.result.estimates
        times.append(frame_result.seconds)
        if estimate.state == PoseState.FOUND:
            true = cell.truth.camera_from_part(time=frame_result.frame.time) @ true_from_ours
            errors.append(pose_error(estimate.camera_from_part, true, centre))
        if number in (0, TRACKED_FRAMES - 1):
            overlays = follower.overlays(frame_result.result, stages=not number)
            save_picture(
                pictures / ("tracked.png" if number else "found.png"), drawn_on(frame_result.frame.image, overlays)
            )
    figures: Figures = {"stage": "track", "frames": TRACKED_FRAMES, "found": len(errors)}
    if errors:
        translation, rotation = np.median(errors, axis=0)
        figures |= {"median_error_mm": round(1000 * translation, 3), "median_error_deg": round(np.degrees(rotation), 3)}
    return figures | {"median_ms": round(1000 * float(np.median(times)), 2)}


def _insert(cell: Cell, pictures: Path, progress: Progress) -> Figures:
    step = demo_step()
    ends: dict[str, FrameResult] = {}

    def watch(frame_result: FrameResult | None) -> None:
        if frame_result and frame_result.result:
            ends.setdefault("socket-found.png", frame_result)
            ends["socket-aligned.png"] = frame_result

    seeds = progress.over(range(INSERTIONS), "Inserting the plug")
    trials = [
        insertion_trial(cell, step, shipped_finder(step.connector), np.random.default_rng(seed), watch)[0]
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
