"""Going through one cycle of the history again."""

from __future__ import annotations

from bisect import bisect_right
from pathlib import Path
from time import monotonic

import numpy as np
from PySide6.QtCore import QObject

from app.services.history import failing_moment
from app.services.wording import counted
from app.ui.workbench import Workbench
from core.arrays import Image
from core.imaging import read_image
from database import Cycle, StepResult, StoredCycle
from database.records import Evidence
from widgets.common import Level, block
from widgets.common.dialogs import choose_save
from widgets.common.trace_plots import NO_TRACE
from widgets.history.cycles import CyclesPage

SLIDER_STEP_S = 0.01
NONE_CHOSEN = "Choose a cycle in the list."


def level_of(cycle: Cycle) -> Level:
    return Level.BAD if not cycle.succeeded else Level.INFO if cycle.dry else Level.GOOD


def outcome_of(cycle: Cycle) -> str:
    failure = f"NG, error {cycle.error}: {cycle.cause}" if cycle.error else f"NG: {cycle.cause}"
    return "Dry run, " * cycle.dry + ("OK" if cycle.succeeded else failure)


class ReplayPresenter(QObject):
    def __init__(self, bench: Workbench, tab: CyclesPage) -> None:
        super().__init__()
        self._bench, self._tab = bench, tab
        self._stored: StoredCycle | None = None
        self._evidence: Evidence | None = None
        self._images: list[Image] = []
        self._began = 0.0  # when the replay would have been at its start
        tab.slider.valueChanged.connect(self._show_moment)
        tab.slider.actionTriggered.connect(lambda: tab.play.setChecked(False))
        tab.play.toggled.connect(self._play)
        tab.bundle.clicked.connect(self._bundle)
        self.show(None)

    def show(self, stored: StoredCycle | None) -> None:
        def load(cycle_id: int) -> tuple[Evidence | None, list[Image]]:
            evidence = self._bench.catalog.history.evidence(cycle_id)
            pictures = evidence.pictures if evidence else ()
            return evidence, [read_image(Path(f"A picture of cycle {cycle_id}"), one.jpeg) for one in pictures]

        tab, self._stored = self._tab, stored
        self._use(None, [], "" if stored else NONE_CHOSEN)
        tab.details.setText(_details(stored) if stored else "")
        matings = [step.result for step in stored.cycle.steps if step.result.get("curve")] if stored else []
        tab.plots.show_mating(*((matings[-1]["curve"], matings[-1]["envelope"]) if matings else ()))
        if not stored:
            tab.outcome.set(Level.OFF, "No cycle is chosen")
            return
        tab.outcome.set(level_of(stored.cycle), outcome_of(stored.cycle))
        lacking = "No picture is kept of this cycle. It took none, or the disk cap has removed them."
        self._bench.tasks.submit(
            "",
            lambda _: load(stored.id),
            lambda loaded: self._use(*loaded, lacking) if stored is self._stored else None,
        )

    def tick(self) -> None:
        play, slider = self._tab.play, self._tab.slider
        if play.isChecked():
            slider.setValue(round((monotonic() - self._began) / SLIDER_STEP_S))
            play.setChecked(slider.value() < slider.maximum())

    def _use(self, evidence: Evidence | None, images: list[Image], placeholder: str) -> None:
        """A failure opens just before it happens, and any other cycle at its end."""
        tab = self._tab
        self._evidence, self._images = evidence if evidence and len(evidence.trace) else None, images
        why_not = "" if self._evidence else "No force or path is kept of this cycle." if self._stored else NONE_CHOSEN
        tab.play.setChecked(False)
        tab.play.block(why_not)
        tab.bundle.block(why_not)
        block(tab.slider, why_not)
        tab.picture.clear(placeholder)
        tab.plots.show_trace(self._evidence.trace if self._evidence else NO_TRACE)
        tab.slider.setMaximum(round(self._evidence.trace[-1, 0] / SLIDER_STEP_S) if self._evidence else 0)
        tab.slider.setValue(tab.slider.maximum())
        if self._evidence and (stored := self._stored) and not stored.cycle.succeeded:
            seconds, doing = failing_moment(self._evidence)
            where = f"{_failing_step(stored.cycle)}{seconds:.2f} s: {doing}".removesuffix(": ")
            tab.details.setText(f"{where}\n{_details(stored)}")
            if seconds < self._evidence.trace[-1, 0]:
                tab.slider.setValue(round(seconds / SLIDER_STEP_S) - 1)
        self._show_moment()

    def _play(self, on: bool) -> None:
        slider = self._tab.slider
        if on and slider.value() == slider.maximum():
            slider.setValue(0)
        self._began = monotonic() - slider.value() * SLIDER_STEP_S

    def _show_moment(self) -> None:
        tab, evidence, seconds = self._tab, self._evidence, self._tab.slider.value() * SLIDER_STEP_S
        tab.plots.show_cursor(seconds if evidence else None)
        if not evidence:
            tab.moment.setText("")
            return
        doing = [what for when, what in evidence.marks if when < seconds + SLIDER_STEP_S / 2]
        force = np.linalg.norm(evidence.trace[np.abs(evidence.trace[:, 0] - seconds).argmin(), 4:])
        newtons = [f"{force:.1f} N"] if np.isfinite(force) else []
        tab.moment.setText("  ·  ".join([f"{seconds:.2f} s", *newtons, *doing[-1:]]))
        if self._images:
            place = max(bisect_right(evidence.pictures, seconds, key=lambda one: one.seconds) - 1, 0)
            if self._images[place] is not tab.picture.image:
                picture = evidence.pictures[place]
                tab.picture.show_image(self._images[place])
                tab.picture.set_caption(
                    f"{place + 1} of {len(self._images)}, {picture.seconds:.1f} s: {picture.caption}"
                )

    def _bundle(self) -> None:
        def save(stored: StoredCycle, path: Path) -> None:
            self._bench.tasks.submit(
                "",
                lambda _: self._bench.api.history.save_bundle(stored, path),
                lambda _: self._bench.say(f"Saved the result, settings, trace and pictures in {path}.", Level.GOOD),
            )

        if stored := self._stored:
            choose_save(self._tab, "Save a support bundle", f"cycle {stored.id}.zip", lambda path: save(stored, path))


def _failing_step(cycle: Cycle) -> str:
    failed = [f"{number} ({step.kind})" for number, step in enumerate(cycle.steps, 1) if step.outcome == "failed"]
    return f"Failed in step {', '.join(failed)}, at " if failed else "Failed at "


def _details(stored: StoredCycle) -> str:
    cycle = stored.cycle
    lines = [f"Job: {stored.job}, revision {stored.revision}", f"Calibration: version {stored.calibration}"]
    unit = {"Serial": cycle.unit.serial, "Lot": cycle.unit.lot, "Operator": cycle.unit.operator}
    lines[1:1] = [f"{name}: {text}" for name, text in unit.items() if text]
    lines += [f"Model {name}: {used}" for name, used in cycle.versions.items()]
    lines += [f"Peak force: {cycle.peak_force:.1f} N"] * bool(cycle.peak_force)
    return "\n".join(lines + [f"Step {number}, {_told(step)}" for number, step in enumerate(cycle.steps, 1)])


def _told(step: StepResult) -> str:
    figures: list[str] = [step.outcome]
    if (depth := step.result.get("depth")) is not None:
        figures.append(f"{1000 * depth:.2f} mm deep")
    if attempts := step.result.get("attempts"):
        figures.append(counted(attempts, "attempt"))
    return f"{step.kind}: {', '.join(figures)}"
