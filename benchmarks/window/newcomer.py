"""The clicks and minutes from an empty workspace to exported cycles: python -m benchmarks.window.newcomer [STAGE]...

It works the real window with the mouse alone, in the simulated Panda cell and in real time, and takes each name that
is proposed. The minutes hold no reading or thinking. The simulator's truth stands only for the eye that sees where to
click a landmark. `job` without `connector` is the short way, in which the showing takes the photos. A stage that is
left out may be done already in `--workspace`. With no display, run it under `xvfb-run`.
"""

from __future__ import annotations

import csv
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import typer
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

from app.services.connectors.advice import Act
from app.services.wording import counted
from app.ui.annotate.tab import AnnotatePresenter
from app.ui.assemble.tab import AssemblePresenter
from app.ui.build.tab import BuildPresenter
from app.ui.capture.tab import CapturePresenter
from app.ui.desktop import begin, opened_window
from app.ui.history.tab import HistoryPresenter
from app.ui.live.tab import LivePresenter
from app.ui.setup.tab import SetupPresenter
from app.ui.train.tab import TrainPresenter
from benchmarks.window.hand import Hand, Stuck
from core.calibration import HAND_EYE, LENS
from core.sim import CONNECTORS, DEFAULT_CELL
from widgets.calibration.pages import HandEyePage, LensPage, SamplesPage

SOCKET = CONNECTORS["rj45"]
CYCLES = 20
TREMOR_PX = 0.5  # of a click


def calibrate(hand: Hand) -> str:
    setup = hand.window.presenter(SetupPresenter).tab
    hand.open(hand.window.tabs, "Setup")
    hand.open(setup.bar, LENS)
    (lens,) = setup.findChildren(LensPage)
    hand.press(lens.by_arm)
    hand.agree()
    _use(hand, lens)
    hand.open(setup.bar, HAND_EYE)
    (hand_eye,) = setup.findChildren(HandEyePage)
    for button in (hand_eye.find_board, hand_eye.take):
        hand.press(button)
        hand.agree()
    _use(hand, hand_eye)
    return "the lens and hand-eye pass"


def part(hand: Hand) -> str:
    window = hand.window
    hand.press(window.parts.new)
    hand.agree()
    capture = window.presenter(CapturePresenter).tab
    hand.press(capture.sweep)
    hand.agree()
    hand.wait_for_rest()
    hand.press(capture.next)
    hand.wait_for_rest()
    hand.press(window.presenter(BuildPresenter).tab.watch)
    state = window.presenter(LivePresenter).tab.pose.state.label
    hand.wait(lambda: state.text() == "Found", "the part to be found")
    return "found in Live"


def connector(hand: Hand) -> str:
    hand.press(hand.window.connectors.new)
    hand.agree()
    tab = hand.window.presenter(AnnotatePresenter).tab
    hand.pick(tab.sample, SOCKET.title)
    hand.press(tab.next, Act.SWEEP)
    hand.agree()
    hand.wait_for_rest()
    return _label_and_train(hand)


def job(hand: Hand) -> str:
    window, bench = hand.window, hand.bench
    if trained := bool(bench.connector and bench.connector.versions):
        hand.open(window.tabs, "Train")
        hand.press(window.presenter(TrainPresenter).tab.connector.next)
    else:
        hand.press(window.jobs.new)
        hand.agree()
    tab = window.presenter(AssemblePresenter).tab
    hand.wait(tab.teaching.isVisible, "the showing to open")
    hand.pick(tab.teaching.sample, SOCKET.title)
    hand.press(tab.teaching.helper)
    hand.press(tab.teaching.learn)
    hand.wait(tab.teaching.isHidden, "the showing to be learnt")
    if not trained:
        _label_and_train(hand)
        hand.press(window.presenter(TrainPresenter).tab.connector.next)
    hand.wait(tab.run.start.isEnabled, "Start")
    return "ready to start"


def cycles(hand: Hand) -> str:
    hand.open(hand.window.tabs, "Assemble")
    card = hand.window.presenter(AssemblePresenter).tab.run
    hand.pick(card.repeat, f"{CYCLES} cycles")
    hand.press(card.start)
    try:
        hand.wait(card.to_history.isVisible, "the run's end")
    except Stuck as error:  # what has run can still be exported
        return f"CUT SHORT. {error}"
    return card.hint.text()


def export(hand: Hand) -> str:
    hand.open(hand.window.tabs, "History")
    with TemporaryDirectory() as folder:
        hand.window.setProperty("last_folder", folder)
        hand.press(hand.window.presenter(HistoryPresenter).cycles.tab.export)
        hand.save()
        hand.wait_for_rest()
        (path,) = Path(folder).iterdir()
        outcomes = [row["outcome"] for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())]
    return f"{counted(len(outcomes), 'row')}, {outcomes.count('good')} good"


STAGES = {stage.__name__: stage for stage in (calibrate, part, connector, job, cycles, export)}


def main(
    stages: Annotated[list[str] | None, typer.Argument(help=f"Of {', '.join(STAGES)}. By default, all.")] = None,
    workspace: Annotated[Path | None, typer.Option(help="By default a new one, which is then deleted.")] = None,
) -> None:
    if unknown := set(stages or ()) - STAGES.keys():
        raise typer.BadParameter(f"There is no stage {', '.join(unknown)}.")
    application = QApplication(["Pegwright", "-style", "Fusion"])
    with TemporaryDirectory() as scratch, opened_window(application, workspace or Path(scratch)) as window:
        window.resize(1366, 768)
        hand, began = Hand(window), time.perf_counter()
        _timed(hand, "first start", _start)
        for name in stages or STAGES:
            _timed(hand, name, STAGES[name])
        print(f"In all: {counted(len(hand.clicks), 'click')}, {(time.perf_counter() - began) / 60:.1f} min")


def _timed(hand: Hand, name: str, stage: Callable[[Hand], str]) -> None:
    before, began = len(hand.clicks), time.perf_counter()
    try:
        outcome = stage(hand)
    except Stuck as error:
        raise SystemExit(f"{name} is stuck after {hand.clicks[before:]}. {error}") from None
    clicks, minutes = hand.clicks[before:], (time.perf_counter() - began) / 60
    print(f"{name}: {counted(len(clicks), 'click')}, {minutes:.1f} min; {outcome}")
    print("  " + " > ".join(clicks), flush=True)


def _start(hand: Hand) -> str:
    begin(hand.window)
    hand.wait_for_rest()
    return "the demo is taught"


def _use(hand: Hand, page: SamplesPage) -> None:
    hand.wait_for_rest()
    hand.wait(lambda: not hand.bench.tasks.running, "the verdict")
    if (verdict := page.verdict.lamp.label.text()) != "Pass":
        raise Stuck(f"{verdict}: {page.verdict.advice.text()}")
    hand.press(page.use)


def _label_and_train(hand: Hand) -> str:
    annotate, rng = hand.window.presenter(AnnotatePresenter), np.random.default_rng(0)
    tab, pages, landmarks = annotate.tab, annotate.pages, DEFAULT_CELL.fixture.base_from_socket.apply(SOCKET.landmarks)
    for then in (Act.NEXT_PHOTO, Act.LABEL_ALL):
        hand.wait(lambda: pages.shown and not pages.shown.marking, "a photo to label")
        stored = pages.shown
        assert stored and stored.camera and stored.camera_from_board
        for pixel in stored.camera.project(stored.camera_from_board.apply(landmarks)):
            spot = tab.canvas.to_widget(pixel + rng.normal(0, TREMOR_PX, 2))
            hand.click(tab.canvas, "a landmark", QPoint(*np.rint(spot).astype(int).tolist()))
        hand.press(tab.next, then)
    hand.wait_for_rest()
    while tab.next.text() == Act.ACCEPT:
        hand.press(tab.next)
    hand.press(tab.next, Act.TRAIN)
    hand.wait_for_rest()
    error = hand.window.presenter(TrainPresenter).tab.connector.figures.values["Median error"]
    return f"median error {error.text()}"


if __name__ == "__main__":
    typer.run(main)
