"""How soon the Annotate tab answers with 5,000 photos: python -m benchmarks.landmarks.annotate [--photos N]

Each time runs from the key or the click until the picture has been drawn. The photos are 640 x 480 JPEG files with
poses, and half of them have labels. With no display, run it under `xvfb-run`.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import psutil
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from app.ui.annotate.tab import AnnotatePresenter
from app.ui.desktop import opened_window
from core.geometry import Intrinsics, Pose
from core.landmarks import Marking, Origin
from database import NewPhoto, Workspace

TURNS = 200
PAUSE_MS = 30  # between two keys: a key that is held down
CAMERA = Intrinsics.pinhole((640, 480), 617)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=5000)
    count, rng = parser.parse_args().photos, np.random.default_rng(0)
    application = QApplication(["Pegwright", "-style", "Fusion"])
    with TemporaryDirectory() as folder:
        with Workspace(Path(folder)) as workspace:
            photos = [_photo(number, rng) for number in range(count)]
            workspace.connectors.add_photos(workspace.connectors.create("Socket").id, photos)
        with opened_window(application, Path(folder)) as window:
            annotate = window.presenter(AnnotatePresenter)
            tab, pages = annotate.tab, annotate.pages
            window.activateWindow()
            QTest.qWaitForWindowActive(window)

            def timed(name: str, act: Callable[[], object], times: int = TURNS, turns: bool = True) -> None:
                spent = []
                for _ in range(times):
                    QTest.qWait(PAUSE_MS)
                    began, before = time.perf_counter(), pages.shown and pages.shown.id
                    act()
                    while not pages.shown or (turns and pages.shown.id == before):
                        application.processEvents()
                        time.sleep(0.0005)
                    window.repaint()
                    spent.append(1000 * (time.perf_counter() - began))
                print(f"{name}: median {np.median(spent):.0f} ms, 99 % within {np.percentile(spent, 99):.0f} ms")

            def jump() -> None:
                pages.turn_to(tab.strip.keys[(tab.strip.currentRow() + rng.integers(2, count - 1)) % count])

            timed(f"Opening {count} photos", partial(window.go_to, "Annotate"), 1)
            timed("The next page", partial(QTest.keyClick, tab.canvas, Qt.Key.Key_D), min(TURNS, count - 2))
            timed("Any page", jump)
            timed("A click, saved", partial(QTest.mouseClick, tab.canvas, Qt.MouseButton.LeftButton), turns=False)
            timed("Accept, and next", tab.accept.trigger, min(TURNS, count // 4))
            print(f"Memory: {psutil.Process().memory_info().rss / 1e6:.0f} MB")


def _photo(number: int, rng: np.random.Generator) -> NewPhoto:
    pose = Pose.from_translation((0, 0, 0.2)) @ Pose.from_rotvec(rng.normal(0, 0.3, 3))
    proposal = Marking.of(rng.uniform(100, 400, (1, 2, 2)), Origin.PROJECTED, rng.uniform(0, 0.9))
    return NewPhoto(f"{number}.jpg", partial(_jpeg, number), CAMERA, pose, proposal if number % 2 else None)


def _jpeg(seed: int) -> bytes:
    picture = cv2.resize(np.random.default_rng(seed).integers(0, 256, (60, 80, 3), np.uint8), CAMERA.size)
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


if __name__ == "__main__":
    main()
