"""Labelling a connector's photos: which one is shown, and what a click or a key does to it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut

from app.presenters.annotate_pages import Pages
from app.presenters.annotate_sources import SourcesPresenter
from app.presenters.base import Presenter
from app.presenters.landmark_overlays import marked
from app.tasks import Task
from app.usecases.connector_photos import renew_thumbnail
from app.usecases.labelling import Labelling, is_open
from app.usecases.proposals import Proposals, propose_labels
from app.usecases.wording import NO_CONNECTOR, counted
from app.workbench import Workbench
from core.arrays import Array
from core.errors import PegwrightError
from core.landmarks.labels import MOST_INSTANCES, Marking, Origin
from core.overlays import WHITE, YELLOW, Dots, Lines
from core.progress import Progress
from database import StoredPhoto
from widgets.annotate_forms import NamesForm
from widgets.annotate_tab import AnnotateTab
from widgets.controls import Level
from widgets.dialogs import ask

NUDGE, BIG_NUDGE = 0.25, 2.0  # pixels
ARROWS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}

Place = tuple[int, int]  # an instance and a landmark


class AnnotatePresenter(Presenter):
    title, icon = "Annotate", "vector-point-plus"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.tab: AnnotateTab = AnnotateTab()
        self.pages, self.sources = Pages(bench, self.tab), SourcesPresenter(bench, self.tab)
        self._chosen: Place = (0, 0)  # that the arrow keys move
        self._picked = False  # the technician chose it, so the next click is for it
        self._proposing: Task | None = None

        tab = self.tab
        self.pages.turned.connect(self._turned)
        self.sources.photos_added.connect(self.pages.turn_to_next_once_loaded)
        tab.canvas.clicked.connect(lambda x, y: self._place(np.array([x, y])))
        tab.landmarks.itemClicked.connect(lambda: self._pick(tab.landmarks.currentRow()))
        tab.landmarks.currentRowChanged.connect(self._pick)
        tab.names.clicked.connect(self._ask_for_names)
        tab.next.clicked.connect(lambda: bench.go_to("Train"))
        for button, act, keys in (
            (tab.hide_landmark, lambda: self._place(None), ["H"]),
            (tab.empty, lambda: self._edit(lambda marking: Marking.blank(0, marking.hidden.shape[1])), ["E"]),
            (tab.new_instance, lambda: self._edit(Marking.with_instance), ["N"]),
            (tab.remove_instance, self._remove_instance, ["Delete"]),
            (tab.undo, lambda: self._revisit(Labelling.undo), ["Ctrl+Z"]),
            (tab.redo, lambda: self._revisit(Labelling.redo), ["Ctrl+Y", "Ctrl+Shift+Z"]),
            (tab.label_all, self._label_all, ["L"]),
            (tab.accept, self._accept, ["Return", "Enter"]),
            (tab.previous, lambda: self.pages.step(-1), ["A", "PgUp"]),
            (tab.following, lambda: self.pages.step(1), ["D", "PgDown"]),
        ):
            button.clicked.connect(act)
            for key in keys:
                QShortcut(key, tab, button.click)
        for number in range(9):
            QShortcut(str(number + 1), tab, partial(self._pick_landmark, number))
        within_tab = Qt.ShortcutContext.WidgetWithChildrenShortcut  # the catalog keeps its own arrow keys
        for key, way in ARROWS.items():
            QShortcut(key, tab, partial(self._nudge, NUDGE * np.array(way)), context=within_tab)
            QShortcut(f"Shift+{key}", tab, partial(self._nudge, BIG_NUDGE * np.array(way)), context=within_tab)

    def enter(self) -> None:
        self.sources.arm.enter()

    def leave(self) -> None:
        self.sources.arm.leave()

    def refresh(self) -> None:
        self.pages.refresh()
        self.sources.arm.refresh()
        self._show()

    def tick(self) -> None:
        self.pages.tick()
        self.sources.tick(live=self.pages.current is None)

    @property
    def _marking(self) -> Marking | None:
        """Of the photo on the screen. One that has none yet is given an instance to fill."""
        stored, labelling = self.pages.shown, self.pages.labelling
        return stored.marking or Marking.blank(1, len(labelling.connector.landmarks)) if stored and labelling else None

    def _target(self, marking: Marking, pixel: Array | None = None) -> Place:
        """The landmark that was picked, or the first to be clicked, or the nearest to a click."""
        if self._picked:
            return self._chosen
        if not marking.finished:
            instance, landmark = np.argwhere(marking.missing)[0]
        elif pixel is not None and not marking.hidden.all():
            distances = np.linalg.norm(marking.pixels - pixel, axis=2)
            instance, landmark = np.unravel_index(np.nanargmin(distances), distances.shape)
        else:
            return self._chosen
        return int(instance), int(landmark)

    def _place(self, pixel: Array | None) -> None:
        def placed(marking: Marking) -> Marking:
            marking = marking if len(marking.pixels) else marking.with_instance()
            self._chosen = self._target(marking, pixel)
            return marking.placed(*self._chosen, pixel)

        self._edit(placed)
        if pixel is not None:
            self.tab.canvas.magnifier.look_at(pixel)

    def _nudge(self, by: Array) -> None:
        marking, image = self._marking, self.tab.canvas.image
        if marking and len(marking.pixels) and image is not None and np.isfinite(marking.pixels[self._chosen]).all():
            self._picked = True
            self._place((marking.pixels[self._chosen] + by).clip(-0.5, np.subtract(image.shape[1::-1], 0.5)))

    def _remove_instance(self) -> None:
        """Without its last instance a photo is unlabelled, since only the technician can call it empty."""
        instance = self._chosen[0]
        self._edit(lambda marking: marking.without_instance(instance) if len(marking.pixels) > 1 else None)

    def _edit(self, edit: Callable[[Marking], Marking | None]) -> None:
        if (marking := self._marking) and (stored := self.pages.shown):
            edited = edit(marking)
            self._picked = False
            self._change(lambda labelling: labelling.mark({stored.id: edited}), [stored.id])

    def _change(self, change: Callable[[Labelling], object], photo_ids: Iterable[int]) -> bool:
        """Saved here and now, not in a task, so that no click can be lost or overtake another."""
        try:
            if self.pages.labelling:
                change(self.pages.labelling)
        except PegwrightError as error:
            self.bench.complain(error)
            return False
        self.tab.strip.forget_thumbnails(photo_ids)
        self.bench.reload()
        return True

    def _revisit(self, move: Callable[[Labelling], list[int]]) -> None:
        changed = list[int]()
        self._picked = False
        self._change(lambda labelling: changed.extend(move(labelling)), changed)
        if len(changed) == 1:
            self.pages.turn_to(changed[0])

    def _accept(self) -> None:
        chosen = self.tab.strip.chosen
        if self._change(lambda labelling: labelling.accept(chosen), chosen):
            self.pages.turn_to_next()

    def _label_all(self) -> None:
        if not (labelling := self.pages.labelling):
            return
        workspace, connector_id = self.bench.workspace, labelling.connector.id

        def propose(progress: Progress) -> Proposals:
            renew_thumbnail(workspace, connector_id)
            return propose_labels(workspace, connector_id, progress)

        def proposed(proposals: Proposals) -> None:
            if labelling is not self.pages.labelling:
                labelling.propose(proposals.markings)
            elif self._change(lambda _: labelling.propose(proposals.markings), proposals.markings):
                self.pages.review()
                self.bench.say(proposals.summary, Level.WARNING if proposals.troubles else Level.GOOD)

        def ended() -> None:
            self._proposing = None
            self.bench.reload()

        self._proposing = self.bench.tasks.submit("Labelling", propose, proposed, ended, uses=labelling.connector)
        self._show()

    def _ask_for_names(self) -> None:
        if connector := self.bench.connector:

            def rename() -> None:
                self.bench.workspace.connectors.set_landmarks(connector.id, form.names, form.earlier)
                self.bench.reload()

            form = NamesForm(connector.landmarks)
            ask(self.tab, "Name the landmarks", form, "Save", rename)

    def _pick(self, line: int) -> None:
        if (marking := self._marking) and 0 <= line < marking.hidden.size:
            self._chosen, self._picked = divmod(line, marking.hidden.shape[1]), True
            self._show()

    def _pick_landmark(self, landmark: int) -> None:
        if (marking := self._marking) and landmark < marking.hidden.shape[1]:
            self._pick(self._chosen[0] * marking.hidden.shape[1] + landmark)

    def _turned(self) -> None:
        self._chosen, self._picked = (0, 0), False
        self._show()

    def _show(self) -> None:
        tab, labelling, stored, marking = self.tab, self.pages.labelling, self.pages.shown, self._marking
        names = labelling.connector.landmarks if labelling else ()
        self._show_buttons(stored, marking)
        if not (labelling and stored and marking):
            tab.show_landmarks(names, -1)
            return
        if not all(np.less(self._chosen, marking.hidden.shape)):
            self._chosen, self._picked = (0, 0), False
        target, overlays = self._target(marking), marked(marking.pixels, names, proposed=marking.proposed)
        if len(marking.pixels) and marking.missing[target]:
            line = labelling.line_in(stored, *target)
            overlays.insert(0, Lines(np.stack([line[:-1], line[1:]], axis=1), YELLOW, 1, dashed=True))
        if len(marking.pixels) and np.isfinite(pixel := marking.pixels[self._chosen]).all():
            overlays.append(Dots(pixel[None], WHITE, 11, filled=False))
        tab.canvas.show_overlays(overlays)
        tab.show_landmarks(_lines(marking, names), target[0] * len(names) + target[1])
        tab.step.set(*self._step(labelling, stored, marking, names[target[1]]))

    def _step(self, labelling: Labelling, stored: StoredPhoto, marking: Marking, name: str) -> tuple[Level, str]:
        if self._picked or not marking.finished:
            return Level.INFO, f"Click landmark '{name}', or press H if it is hidden. The wheel zooms."
        if marking.proposed:
            what = "Projected from your clicks" if marking.origin is Origin.PROJECTED else "Proposed by the network"
            what += "" if len(marking.pixels) else " as empty"
            left_out = "" if marking.usable else " Until then, training leaves it out."
            text = f"{what}, with a doubt of {marking.doubt:.0%}. Correct it, or press Enter to accept it.{left_out}"
            return Level.INFO if marking.usable else Level.WARNING, text
        said = "Saved. The arrow keys nudge" if len(marking.pixels) else "Saved as empty. A click adds an instance"
        if stored.camera_from_board and labelling.unlabelled_in(stored.scene):
            enough = len(labelling.clicked_in(stored.scene)) >= 2
            return Level.GOOD, f"{said}. " + ("Now press Label all." if enough else "Press Enter for a second view.")
        return Level.GOOD, f"{said}. Enter goes to the next photo that needs you."

    def _show_buttons(self, stored: StoredPhoto | None, marking: Marking | None) -> None:
        tab, labelling, connector = self.tab, self.pages.labelling, self.bench.connector
        no_connector = "" if connector else NO_CONNECTOR
        no_photos = no_connector or ("" if labelling and labelling.photos else "Take or import photos first.")
        no_photo = no_photos or ("" if stored else "Choose a photo in the strip first.")
        instances = len(stored.marking.pixels) if stored and stored.marking else 0
        unfinished = "Click or hide each landmark first." if marking and not marking.finished else ""
        tab.hide_landmark.block(no_photo or ("" if marking and len(marking.pixels) else "This photo is empty."))
        tab.empty.block(no_photo)
        tab.new_instance.block(no_photo or unfinished or ("It is full." if instances >= MOST_INSTANCES else ""))
        tab.remove_instance.block(no_photo or ("" if instances else "This photo has no instance."))
        tab.undo.block("" if labelling and labelling.can_undo else "There is nothing to undo.")
        tab.redo.block("" if labelling and labelling.can_redo else "There is nothing to redo.")
        busy = "Labels are being proposed." if self._proposing else ""
        done = "" if labelling and any(map(is_open, labelling.photos.values())) else "Every photo is labelled."
        tab.names.block(no_connector or busy)
        tab.label_all.block(no_photos or busy or done)
        for button in (tab.accept, tab.previous, tab.following, tab.export):
            button.block(no_photos)
        tab.remove.block(no_photos or ("" if self.pages.current else "Choose photos in the strip first."))
        tab.next.block(no_connector or ("" if connector and connector.labelled else "Label some photos first."))
        labelled = f"{connector.labelled} of {counted(connector.photos, 'photo')} labelled" if connector else ""
        tab.count.setText(labelled.upper())


def _lines(marking: Marking, names: Sequence[str]) -> list[str]:
    lines = []
    for (instance, landmark), hidden in np.ndenumerate(marking.hidden):
        x, y = marking.pixels[instance, landmark]
        state = "hidden" if hidden else "to be clicked" if np.isnan(x) else f"{x:.2f}, {y:.2f}"
        lines.append(f"{names[landmark]}{f' ({instance + 1})' * (len(marking.hidden) > 1)}:  {state}")
    return lines
