"""How teaching grows with the photos, and tracking with the parts: python -m benchmarks.pose.scaling"""

from __future__ import annotations

import json
import subprocess
import sys
import time
import tracemalloc
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import cv2
import numpy as np
import psutil

from benchmarks.pose.scenes import BOARD, CAMERA, MIDDLE, parts, taught, teaching_photos, video_poses, working_photo
from core.calibration.boards import board_json
from core.calibration.lens import save_camera
from core.geometry import Pose
from core.parts import PartModel
from core.pose import PoseState, Tracker
from core.rendering import cuboid

PHOTO_COUNTS = (48, 480, 1700)
PARTS, FRAMES = 10, 60


def measured(*words: object) -> tuple[str, float, float]:
    """What a whole `pegwright` process prints, its seconds, and its peak memory in MB."""
    command, began, peak = [sys.executable, "-m", "main", *map(str, words)], time.perf_counter(), 0
    with TemporaryFile("w+") as output:
        process = psutil.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        output.seek(0)
        return output.read(), time.perf_counter() - began, peak / 1e6


def by_photos(folder: Path) -> None:
    part, rng = parts()["steps"], np.random.default_rng(0)
    (folder / "board.json").write_text(board_json(BOARD))
    save_camera(folder / "camera.yml", CAMERA)
    sets = {"video": (working_photo(pose, [part], rng) for pose in video_poses(part.box.centre, FRAMES))}
    for name, images in (sets | {str(count): teaching_photos(part, count) for count in PHOTO_COUNTS}).items():
        (folder / name).mkdir()
        for number, image in enumerate(images):
            cv2.imwrite(str(folder / name / f"{number}.jpg"), image)

    print("photos  teach s  peak MB  model MB  track ms")
    for count in PHOTO_COUNTS:
        workspace, files = (
            folder / f"workspace-{count}",
            ("--board", folder / "board.json", "--camera", folder / "camera.yml"),
        )
        _, seconds, peak = measured("--workspace", workspace, "teach", "part", folder / str(count), *files)
        rows = measured("--workspace", workspace, "locate", "part", folder / "video", "--track")[0].splitlines()
        size = max(path.stat().st_size for path in workspace.rglob("*.npz")) / 1e6
        print(f"{count:6} {seconds:8.1f} {peak:8.0f} {size:9.1f} {np.median([json.loads(r)['ms'] for r in rows]):9.2f}")


def by_parts() -> None:
    solids = [cuboid((0.09, 0.06, 0.04), seed=200 + n).moved(Pose.from_translation(MIDDLE)) for n in range(PARTS)]
    models: list[PartModel] = [taught(list(teaching_photos(solid))) for solid in solids]
    places = [Pose.from_translation((0.11 * (n % 4 - 1.5), 0.11 * (n // 4 - 1), 0)) for n in range(PARTS)]
    placed, rng = [solid.moved(place) for solid, place in zip(solids, places, strict=True)], np.random.default_rng(0)
    poses = video_poses(MIDDLE, FRAMES, distance=0.9)
    print("\nparts chosen  in view  % found  median ms  slowest ms after the first  MB held")
    for chosen, shown in ((1, 1), (PARTS, PARTS), (PARTS, 1)):
        images = [working_photo(pose, placed[:shown], rng) for pose in poses]
        tracemalloc.start()  # the process's size would hide what reuses the memory of teaching
        tracker, found, ms = Tracker({str(n): deepcopy(models[n]) for n in range(chosen)}, CAMERA), 0, []
        held = tracemalloc.get_traced_memory()[0] / 1e6
        tracemalloc.stop()
        for image in images:
            began = time.perf_counter()
            found += sum(seen.state == PoseState.FOUND for seen in tracker.track(image))
            ms.append(1000 * (time.perf_counter() - began))
        share = 100 * found / shown / FRAMES
        print(f"{chosen:12} {shown:8} {share:8.1f} {np.median(ms):10.2f} {max(ms[1:]):27.1f} {held:8.0f}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        by_photos(Path(scratch))
    by_parts()
