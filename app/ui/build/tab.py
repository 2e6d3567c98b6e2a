"""Building a part from its photos, and judging the result."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from app.services.parts.wording import findings, headline, needs, next_step
from app.services.wording import TRAINING_TAKES, counted
from app.ui.build.frame_editor import FrameEditorPresenter
from app.ui.build.outlines import OutlinesPresenter
from app.ui.build.symmetry import SymmetryPresenter
from app.ui.presenter import Presenter
from app.ui.tasks import Task
from app.ui.workbench import Workbench
from core.arrays import Array
from core.errors import BadInput
from core.geometry import Box
from core.imaging import GREEN, ORANGE, YELLOW
from core.parts import PartCause, PartFrame, PartModel
from core.progress import Progress
from core.reconstruction.edges import firm
from core.reconstruction.symmetry import Proposal, proposal_for
from database import Part
from widgets.build.orbit_view import Scene
from widgets.build.tab import BuildTab
from widgets.common import Level
from widgets.common.dialogs import choose_save, confirm
from widgets.common.messages import time_left

ASKS_FOR_CLICKS = (PartCause.WHICH_PART, PartCause.CLICKS_UNUSABLE)
Loaded = tuple[PartModel, dict[str, str], Proposal | None]


class BuildPresenter(Presenter):
    title, icon = "Build", "cube-scan"
    tab: BuildTab

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.editor = FrameEditorPresenter(bench)
        self.outlines = OutlinesPresenter(bench)
        self.tab = tab = BuildTab(self.editor.page, self.outlines.page)
        self._symmetry = SymmetryPresenter(bench, tab.symmetry)
        self._proposed: tuple[tuple[int, int], Proposal | None] | None = None  # for a part's id and build
        self._building: dict[int, Task] = {}  # by the part's id
        self._refusals: dict[int, tuple[Part, BadInput]] = {}  # by id: the part as it could not be built, and why
        self._shown: Part | None = None
        self._model: PartModel | None = None
        self._earlier: list[PartFrame | None] = []  # of the part that is shown; None is the proposed frame
        tab.build.clicked.connect(self._ask_to_build)
        tab.undo.clicked.connect(self._undo)
        bench.build_wanted.connect(self._ask_to_build)
        tab.cancel.clicked.connect(self._cancel)
        tab.watch.clicked.connect(lambda: bench.go_to("Live"))
        tab.part_view.box_dragged.connect(self._set_box)
        tab.edit_frame.clicked.connect(self._edit_frame)
        tab.propose.clicked.connect(self._propose_frame)
        tab.export.clicked.connect(self._ask_to_export)
        tab.train.clicked.connect(lambda: bench.go_to("Train"))
        tab.outlines.clicked.connect(self._check_outlines)
        self.outlines.page.build.clicked.connect(self._ask_to_build)
        for closed in self.editor.closed, self.outlines.closed:
            closed.connect(lambda: tab.pages.setCurrentWidget(tab.overview))
        bench.tasks.changed.connect(self._show_progress)
        self._show_model(None, {})

    def refresh(self) -> None:
        part, shown = self.bench.part, self._shown
        self._show_progress()
        if part and part == shown:
            return
        self._shown = part
        if not (part and shown and (part.id, part.build, part.photos) == (shown.id, shown.build, shown.photos)):
            self._earlier.clear()
        if not (part and shown and part.id == shown.id):
            self._show_model(None, {})
        if part and part.build:
            self._model = None  # an edit made to the old one would undo whatever has changed
            self.tab.edit_frame.block("The part is still loading.")
            self.bench.tasks.submit("", partial(self._load, part), partial(self._loaded, part))

    def _load(self, part: Part, progress: Progress) -> Loaded:
        parts = self.bench.catalog.parts
        model, build, proposed = parts.model(part.id), (part.id, part.build), self._proposed
        if not proposed or proposed[0] != build:
            proposed = self._proposed = build, proposal_for(model)
        return model, {view.photo.name: view.set_aside for view in parts.views(part.id)}, proposed[1]

    def _loaded(self, part: Part, loaded: Loaded) -> None:
        if part is self._shown:
            self._show_model(*loaded)

    def _ask_to_build(self) -> None:
        if (part := self.bench.part) and part.trained:
            loss = f"The detector of '{part.name}' goes with its build. Training another takes {TRAINING_TAKES}."
            confirm(self.tab, "Build again?", loss, "Build again", partial(self._build, part))
        elif part:
            self._build(part)

    def _build(self, part: Part) -> None:
        if part.id in self._building:
            return

        def ended() -> None:
            del self._building[part.id]
            self.bench.reload()
            refusal = self._refusals.get(part.id)
            if refusal and refusal[1].cause is PartCause.WHICH_PART and self._shown and self._shown.id == part.id:
                self._check_outlines()

        def work(progress: Progress) -> None:
            try:
                self.bench.api.parts.build(part, progress)
            except BadInput as error:
                self._refusals[part.id] = part, error  # the message goes when the tab is changed
                raise

        self._refusals.pop(part.id, None)
        self._building[part.id] = self.bench.tasks.submit(f"Building {part.name}", work, ended=ended, uses=part)
        self._show_progress()

    def _cancel(self) -> None:
        if self.bench.part and (task := self._building.get(self.bench.part.id)):
            task.cancel()

    def _set_box(self, box: Box) -> None:
        if self._model:
            self._change_frame(replace(self._model.frame, box=box))

    def _edit_frame(self) -> None:
        if self._model:
            self._earlier.clear()  # or Undo would also take back all that is done in the editor
            self.editor.open(self._model)
            self.tab.pages.setCurrentWidget(self.editor.page)

    def _check_outlines(self) -> None:
        if self._shown:
            refusal = self._refusals.get(self._shown.id)
            self.outlines.open(self._shown, self._model, bool(refusal and refusal[1].cause in ASKS_FOR_CLICKS))
            self.tab.pages.setCurrentWidget(self.outlines.page)

    def _ask_to_export(self) -> None:
        def export(part: Part, path: Path) -> None:
            def saved(_: None) -> None:
                self.bench.say(f"Saved {path.name}, in millimetres.", Level.GOOD)

            self.bench.tasks.submit("Saving the surface", lambda _: self.bench.api.parts.export_mesh(part, path), saved)

        if self._shown:
            choose_save(self.tab, "Save the part's surface", "surface.stl", partial(export, self._shown))

    def _propose_frame(self) -> None:
        if part := self._shown:

            def discard() -> None:
                if not (self._model and self._shown and self._shown.id == part.id):
                    raise BadInput(
                        f"'{part.name}' is no longer shown. Choose it, and try again.", PartCause.CHANGED_MEANWHILE
                    )
                self._change_frame(None)

            loss = f"Your box, origin, axes, points, grasps and seats of '{part.name}' will be discarded."
            confirm(self.tab, "Go back to the proposed box and origin?", loss, "Discard", discard)

    def _change_frame(self, frame: PartFrame | None) -> None:
        if self._shown and self._model:
            self._earlier.append(self._model.frame if self._shown.own_frame else None)
            self._save_frame(self._shown, frame)

    def _undo(self) -> None:
        if self._shown:
            self._save_frame(self._shown, self._earlier.pop())

    def _save_frame(self, part: Part, frame: PartFrame | None) -> None:
        # One small row, written here so that two quick drags cannot be saved in the wrong order.
        self.bench.api.parts.set_frame(part, frame)
        self.bench.reload()

    def _show_progress(self) -> None:
        tab, part = self.tab, self.bench.part
        task = self._building.get(part.id) if part else None
        tab.build.setVisible(not task)
        tab.bar.setVisible(bool(task))
        tab.cancel.setVisible(bool(task))
        tab.build.setText("Build again" if part and part.build else "Build")
        tab.build.block("" if part and (part.photos or part.has_mesh) else _state_of(part))
        ready = bool(part and part.good and not part.outdated)
        tab.build.set_kind("plain" if ready else "primary")
        tab.watch.set_kind("primary" if part and next_step(part)[0] == "Live" else "plain")
        tab.undo.block("" if self._earlier else "There is no change to take back.")
        tab.propose.block("" if part and part.own_frame else "These are the box and origin that the build proposed.")
        tab.state.setText(f"{task.doing or 'Starting'}… {time_left(task.seconds_left)}" if task else _state_of(part))
        refused = next((error for each, error in self._refusals.values() if each == part), None)
        refusal = str(refused or "")
        tab.refusal.set(Level.BAD, refusal)
        tab.refusal.setVisible(bool(refusal))
        tab.outlines.setVisible(bool(part and part.photos and (refusal or part.build)))
        unclear = bool(refused and refused.cause in ASKS_FOR_CLICKS)
        tab.outlines.setText("Click on the part…" if unclear else "Check the outlines…")
        tab.outlines.set_kind("primary" if unclear else "plain")
        loading = "The part is still loading." if part and part.build and not self._model else ""
        tab.outlines.block("Wait for the build to end." if task else loading)
        tab.bar.setValue(round(1000 * task.share) if task else 0)
        unbuilt = "It could not be built." if refusal else _state_of(part)
        tab.part_view.placeholder = "Building…" if task else "" if part and part.build else unbuilt
        tab.part_view.update()

    def _show_model(self, model: PartModel | None, photos: dict[str, str], proposal: Proposal | None = None) -> None:
        tab, self._model = self.tab, model
        self._symmetry.show(self._shown, model, proposal)
        self._show_progress()
        tab.edit_frame.block("")
        tab.frame.setVisible(bool(model))
        tab.verdict.setVisible(bool(model and model.verdict))
        tab.set_aside.clear()
        tab.set_aside.addItems([f"{name}: {why}" for name, why in photos.items() if why])
        if not model:
            tab.part_view.show_scene(None)
            tab.camera_view.show_scene(None)
            tab.photos_used.setText("Any photo that a build cannot use is listed here, with the reason.")
            return
        frame = model.frame
        part_from_board = frame.board_from_part.inverse()
        scene = scene_of(model, proposal)
        tab.part_view.show_scene(scene)
        tab.camera_view.show_scene(
            replace(scene, cameras=[part_from_board @ v.inverse() for v in model.views.values()])
        )
        tab.camera_view.set_caption("Where the photos were taken" if model.photographed else "The views of its mesh")
        aside = f"{tab.set_aside.count()} set aside:" if tab.set_aside.count() else "None was set aside."
        gave = f"{len(model.edges.points):,} bits of edge" if model.edges else f"{len(model.points):,} patches of print"
        source = "Its CAD model" if model.mesh and model.textureless else counted(len(model.views), "photo")
        tab.photos_used.setText(f"{source} gave {gave} to know it by. {aside * model.photographed}")
        untrained = model.textureless and not model.detector
        tab.needs.set(Level.WARNING if untrained else Level.INFO, needs(model.textureless, bool(model.detector)))
        tab.train.setVisible(untrained)
        tab.box_size.show_values({"Box": " x ".join(f"{1000 * side:.1f}" for side in frame.box.size) + " mm"})
        if verdict := model.verdict:
            tab.headline.set(Level.GOOD if verdict.good else Level.WARNING, headline(verdict))
            tab.findings.show_values(findings(verdict))
            tab.advice.setText("\n\n".join(verdict.advice))
            tab.advice.setVisible(bool(verdict.advice))


def _state_of(part: Part | None) -> str:
    if not part:
        return "There is no part yet. Press + beside Parts to add one."
    if part.has_mesh and not part.outdated:
        photos = f" and {counted(part.photos, 'photo')}" if part.photos else ""
        return f"'{part.name}' is built from its CAD model{photos}."
    if not (part.photos or part.has_mesh):
        return f"'{part.name}' has no photos. Take some in the Capture tab, or drop its CAD model there."
    if not part.build:
        return f"'{part.name}' has {counted(part.photos, 'photo')}. Press Build."
    if part.outdated:
        return f"The photos of '{part.name}' have changed since it was built."
    return f"'{part.name}' is built from its {counted(part.photos, 'photo')}."


LAMP = np.array([15, -30, 55])  # in the part's frame, in grey levels
SEGMENT = 0.008  # of the part's diagonal: half the length at which an edgelet is drawn


def scene_of(model: PartModel, proposal: Proposal | None) -> Scene:
    frame, size = model.frame, model.frame.box.diagonal
    part_from_board = frame.board_from_part.inverse()

    def segments(middles: Array, halves: Array) -> Array:
        return part_from_board.apply(np.stack([middles - halves, middles + halves], axis=-2))

    lines, shades, normals = [], model.shades, model.normals @ part_from_board.rotation.T
    if model.solid and model.edges and proposal:
        edges, symmetry = firm(model.edges, model.solid), model.symmetry or proposal.symmetry
        edge_lines = segments(edges.points, SEGMENT * size * edges.tangents)
        lines.append((edge_lines, GREEN, 2.0))
        shades = np.clip(normals @ LAMP + 35, 0, 255).astype(np.uint8)  # dim and even, so that the edges stand out
        if symmetry.nearly:
            lines.append((edge_lines[np.isin(edges.points, proposal.symmetry_breaking).all(axis=1)], ORANGE, 3.0))
        if symmetry.matters or symmetry.nearly:
            lines.append(
                (
                    segments(symmetry.centre, (np.ptp(model.points @ symmetry.axis) / 2 + 0.15 * size) * symmetry.axis),
                    YELLOW,
                    2.0,
                )
            )
    return Scene(part_from_board.apply(model.points), normals, shades, frame.box, (), dict(frame.points), lines)
