"""Labelling a connector's photos: which one is shown, and what a click or a key does to it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from app.services.connectors.advice import UNFINISHED, Act, advice_for, state_of
from app.services.connectors.labelling import Labelling, is_open
from app.services.connectors.proposals import Proposals
from app.services.wording import NO_CONNECTOR, counted
from app.ui.annotate.pages import Pages
from app.ui.annotate.sources import SourcesPresenter
from app.ui.common.landmark_overlays import marked
from app.ui.presenter import Presenter
from app.ui.workbench import Workbench
from core.arrays import Array
from core.errors import PegwrightError
from core.imaging import WHITE, YELLOW, Dots, Lines
from core.landmarks import MAX_INSTANCES, Marking, checked_names
from database import StoredPhoto
from widgets.annotate.forms import NamesForm
from widgets.annotate.tab import AnnotateTab
from widgets.common import Level, focus_shortcut, shortcut
from widgets.common.dialogs import ask, confirm

NUDGES_PX = {"": 0.25, "Shift+": 2.0}
PAGE_KEYS = {"A": -1, "PgUp": -1, "D": 1, "PgDown": 1}
ARROWS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
NO_SOCKET = "No socket is labelled in this photo."

Place = tuple[int, int]  # an instance and a landmark


class AnnotatePresenter(Presenter):
    title, icon = "Annotate", "vector-point-plus"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.tab: AnnotateTab = AnnotateTab()
        self.pages, self.sources = Pages(bench, self.tab), SourcesPresenter(bench, self.tab)
        self._advice = advice_for(None, None, None)
        self._chosen: Place = (0, 0)  # that the arrow keys move
        self._picked = False  # the technician chose it, so the next click is for it
        self._busy = ""

        tab = self.tab
        self.pages.turned.connect(self._turned)
        self.sources.photos_added.connect(self.pages.turn_to_next_once_loaded)
        tab.canvas.clicked.connect(lambda x, y: self._place(np.array([x, y])))
        tab.landmarks.itemClicked.connect(lambda: self._pick(tab.landmarks.currentRow()))
        tab.landmarks.currentRowChanged.connect(self._pick)
        tab.next.clicked.connect(self._take_next_step)
        tab.names.triggered.connect(self._ask_for_names)
        tab.hide_landmark.clicked.connect(lambda: self._place(None))
        tab.empty.clicked.connect(lambda: self._edit(lambda marking: Marking.blank(0, marking.hidden.shape[1])))
        tab.new_instance.triggered.connect(lambda: self._edit(Marking.with_instance))
        tab.remove_instance.triggered.connect(self._remove_instance)
        tab.undo.clicked.connect(lambda: self._revisit(Labelling.undo))
        tab.redo.triggered.connect(lambda: self._revisit(Labelling.redo))
        tab.label_all.triggered.connect(self._label_all)
        tab.accept.triggered.connect(self._accept)
        shortcut("Ctrl+Shift+Z", tab, "Redo", tab.redo.trigger)
        shortcut("Enter", tab, "Accept the chosen photos", tab.accept.trigger)
        for keys, by in PAGE_KEYS.items():
            shortcut(keys, tab, "Next photo" if by > 0 else "Previous photo", partial(self.pages.step, by))
        for number in range(9):
            shortcut(str(number + 1), tab, "Choose a landmark", partial(self._pick_landmark, number))
        focus_shortcut("Delete", tab, "Take the chosen socket's labels away", tab.remove_instance.trigger)
        for held, pixels in NUDGES_PX.items():
            for key, way in ARROWS.items():
                nudge = partial(self._nudge, pixels * np.array(way))
                focus_shortcut(held + key, tab, f"Nudge by {pixels:g} px", nudge)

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
        self._show_next_step()

    def _show_next_step(self) -> None:
        tab, advice, busy = self.tab, self._advice, self._busy or self.sources.adding
        tab.advice.setText(busy or advice.text)
        tab.next.setText(advice.act)
        tab.next.block(busy or (tab.sweep.why_not if advice.act is Act.SWEEP else advice.why_not))

    def _take_next_step(self) -> None:
        match self._advice.act:
            case Act.ADD:
                self.sources.add_connector()
            case Act.SWEEP:
                self.sources.arm.sweep()
            case Act.NEXT_PHOTO:
                self.pages.turn_to_next()
            case Act.ACCEPT:
                self._accept()
            case Act.LABEL_ALL:
                self._label_all()
            case Act.TRAIN:
                self.bench.go_to("Train")
                self.bench.training_wanted.emit()
            case Act.SEE_MODEL:
                self.bench.go_to("Train")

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

        def proposed(proposals: Proposals) -> None:
            if labelling is not self.pages.labelling:
                labelling.propose(proposals.markings)
            elif self._change(lambda _: labelling.propose(proposals.markings), proposals.markings):
                self.pages.review()
                self.bench.say(proposals.summary, Level.WARNING if proposals.troubles else Level.GOOD)

        def ended() -> None:
            self._busy = ""
            self.bench.reload()

        self._busy = "Labels are being proposed."
        propose = partial(self.bench.api.connectors.propose_labels, labelling.connector)
        self.bench.tasks.submit("Labelling", propose, proposed, ended, uses=labelling.connector)
        self._show()

    def _ask_for_names(self) -> None:
        if labelling := self.pages.labelling:
            ask_for_names(self.tab, self.bench, labelling)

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
        self._advice = advice_for(self.bench.connector, labelling, stored)
        self._show_next_step()
        if not (labelling and stored and marking):
            tab.show_landmarks(names, -1)
            return
        if not all(np.less(self._chosen, marking.hidden.shape)):
            self._chosen, self._picked = (0, 0), False
        target, overlays = self._target(marking), marked(marking.pixels, names, proposed=marking.proposed)
        wanted = len(marking.pixels) and marking.missing[target]
        if len(line := labelling.line_in(stored, *target) if wanted else np.zeros((0, 2))):
            overlays.insert(0, Lines(np.stack([line[:-1], line[1:]], axis=1), YELLOW, 1, dashed=True))
        if len(marking.pixels) and np.isfinite(pixel := marking.pixels[self._chosen]).all():
            overlays.append(Dots(pixel[None], WHITE, 11, filled=False))
        tab.canvas.show_overlays(overlays)
        tab.show_landmarks(_lines(marking, names), target[0] * len(names) + target[1])
        if self._picked or not marking.finished:
            where = "on the dashed line" if len(line) else "in the photo"
            tab.step.set(Level.INFO, f"Click landmark '{names[target[1]]}' {where}. The mouse wheel zooms.")
        else:
            level = Level.GOOD if not marking.proposed else Level.INFO if marking.usable else Level.WARNING
            tab.step.set(level, state_of(marking))

    def _show_buttons(self, stored: StoredPhoto | None, marking: Marking | None) -> None:
        tab, labelling, connector = self.tab, self.pages.labelling, self.bench.connector
        no_connector = "" if connector else NO_CONNECTOR
        no_photos = no_connector or ("" if labelling and labelling.photos else "Take or import photos first.")
        no_photo = no_photos or ("" if stored else "Choose a photo in the strip first.")
        instances = len(stored.marking.pixels) if stored and stored.marking else 0
        unfinished = UNFINISHED if marking and not marking.finished else ""
        tab.hide_landmark.block(no_photo or ("" if marking and len(marking.pixels) else NO_SOCKET))
        tab.empty.block(no_photo)
        tab.new_instance.block(no_photo or unfinished or ("No more fit in." if instances >= MAX_INSTANCES else ""))
        tab.remove_instance.block(no_photo or ("" if instances else NO_SOCKET))
        tab.undo.block("" if labelling and labelling.can_undo else "There is nothing to undo.")
        tab.redo.block("" if labelling and labelling.can_redo else "There is nothing to redo.")
        done = "" if labelling and any(map(is_open, labelling.photos.values())) else "Every photo is labelled."
        tab.names.block(no_connector or self._busy)
        tab.label_all.block(no_photos or self._busy or done)
        for button in (tab.accept, tab.export):
            button.block(no_photos)
        tab.remove.block(no_photos or ("" if self.pages.current else "Choose photos in the strip first."))
        labelled = f"{connector.labelled} of {counted(connector.photos, 'photo')} labelled" if connector else "Photos"
        tab.count.setText(labelled.upper())


def _lines(marking: Marking, names: Sequence[str]) -> list[str]:
    lines = []
    for (instance, landmark), hidden in np.ndenumerate(marking.hidden):
        x, y = marking.pixels[instance, landmark]
        state = "hidden" if hidden else "to be clicked" if np.isnan(x) else f"{x:.2f}, {y:.2f}"
        lines.append(f"{names[landmark]}{f' ({instance + 1})' * (len(marking.hidden) > 1)}:  {state}")
    return lines


def ask_for_names(parent: QWidget, bench: Workbench, labelling: Labelling) -> None:
    connector = labelling.connector
    form = NamesForm(connector.landmarks)

    def save(names: Sequence[str], earlier: Sequence[int | None]) -> None:
        bench.api.connectors.set_landmarks(connector, names, earlier)
        bench.reload()

    def check() -> None:
        save_these = partial(save, checked_names(form.names), form.earlier)
        gone = [f"'{name}'" for place, name in enumerate(connector.landmarks) if place not in form.earlier]
        if gone and any(stored.marking for stored in labelling.photos.values()):
            loss = f"The labels of {', '.join(gone)} will be deleted from every photo. This cannot be undone."
            confirm(parent, "Remove landmarks?", loss, "Remove", save_these)
        else:
            save_these()

    ask(parent, "Name the landmarks", form, "Save", check)
