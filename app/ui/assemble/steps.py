"""Editing a job's steps and its wiring."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject

from app.services.jobs.edits import belongs, edited, replaced, revised
from app.services.jobs.wording import KINDS, MEANINGS, PART_FIELDS, described, editable
from app.ui.workbench import Workbench
from core.errors import BadInput
from core.jobs import Handshake
from core.jobs.steps import HandlingStep, Move, Step
from core.motion.insertion import Insert
from database import Job
from widgets.assemble.step_list import StepList
from widgets.common.controls import Level
from widgets.common.dialogs import ask
from widgets.common.messages import Offer
from widgets.common.model_form import ModelForm

WIRING = (
    "Between cycles, the start input does what Continue does, as it goes from off to on. Done is on from the end of a "
    "good cycle until the next begins. Fault is on from a failure or a stop until the next Start."
)


class StepsPresenter(QObject):
    def __init__(self, bench: Workbench, card: StepList, show: Callable[[int], None]) -> None:
        """`show` opens the showing of the step at a place."""
        super().__init__()
        self._bench, self._card, self._show = bench, card, show
        self._why_locked = ""
        self._undoable: list[tuple[Job, Sequence[Step]]] = []  # each revision made here, with the steps before it
        for kind, (title, does) in KINDS.items():
            card.kinds.addAction(title, partial(self._add, kind)).setToolTip(does)
        card.edit.clicked.connect(self._edit)
        card.list.doubleClicked.connect(card.edit.click)
        card.up.clicked.connect(lambda: self._shift(-1))
        card.down.clicked.connect(lambda: self._shift(1))
        card.delete.clicked.connect(self._delete)
        card.undo.clicked.connect(self._undo)
        card.teach.clicked.connect(lambda: show(card.list.currentRow()))
        card.wiring.clicked.connect(self._wire)

    def tick(self, job: Job | None, levels: Sequence[Level] | None, why_locked: str) -> None:
        card, steps, setup = self._card, job.steps if job else (), self._bench.station.setup
        self._why_locked = locked = why_locked or ("" if job else "There is no job. Add one, with the + beside Jobs.")
        card.job.setText(f"{job.name}, revision {job.revision}" if job else "No job")
        card.show_steps([described(step, self._part_names) for step in steps])
        lacking = [Level.WARNING if isinstance(step, Insert | Move) and step.missing else Level.OFF for step in steps]
        card.show_levels(levels or lacking)
        place = card.list.currentRow()
        step, unchosen = (steps[place], locked) if steps else (None, locked or "The job has no step yet.")
        for button in (card.add, card.wiring):
            button.block(locked)
        card.delete.block(unchosen)
        card.edit.block(unchosen or ("A move has only its pose. Press Show it." if isinstance(step, Move) else ""))
        card.up.block(unchosen or ("It is the first step." if place == 0 else ""))
        card.down.block(unchosen or ("It is the last step." if place == len(steps) - 1 else ""))
        card.undo.block(
            locked or ("" if self._undoable and self._undoable[-1][0] == job else "There is nothing to undo.")
        )
        foreign = "" if job and belongs(job, setup) else "This job belongs to another cell."
        card.teach.block(
            unchosen
            or (foreign if isinstance(step, Insert | Move) else "Only an Insert or a Move step is taught by showing.")
        )

    @property
    def _part_names(self) -> dict[int, str]:
        return {part.id: part.name for part in self._bench.parts}

    @property
    def _job(self) -> Job:
        assert self._bench.job
        return self._bench.job

    def _add(self, kind: type[Step]) -> None:
        job, place = self._job, self._card.list.currentRow() + 1

        def add(step: Step) -> None:
            self._save(job, [*job.steps[:place], step, *job.steps[place:]], place)

        if kind is Insert or kind is Move:
            add(kind())
            if belongs(job, self._bench.station.setup):
                self._show(place)
            return
        earlier = [step.part for step in job.steps[:place] if isinstance(step, HandlingStep)]
        part = earlier[-1] if earlier else self._bench.part and self._bench.part.id
        parts = {name: part for name in PART_FIELDS if name in kind.model_fields}
        if parts and not self._bench.parts:
            raise BadInput("This step needs a part. Teach one first, with the + beside Parts.")
        self._ask(kind.model_validate(parts), "Add", add)

    def _edit(self) -> None:
        job, place = self._job, self._card.list.currentRow()
        self._ask(job.steps[place], "Save", lambda step: self._save(job, replaced(job, place, step), place))

    def _ask(self, step: Step, verb: str, then: Callable[[Step], None]) -> None:
        title, note = KINDS[type(step)]
        form = ModelForm(note, MEANINGS)
        for name, label in PART_FIELDS.items():
            if name in type(step).model_fields:
                form.add_choice(name, label, self._part_names, getattr(step, name))
        form.add_fields(step, editable(type(step)))
        ask(self._card, title, form, verb, lambda: then(edited(step, form.values)))

    def _shift(self, by: int) -> None:
        steps, place = list(self._job.steps), self._card.list.currentRow()
        steps.insert(place + by, steps.pop(place))
        self._save(self._job, steps, place + by)

    def _delete(self) -> None:
        def put_back() -> None:
            self._require_unlocked()
            if self._undoable[-1:] != [removal] or self._bench.job != removal[0]:
                raise BadInput("The job has been changed since. The Undo under its steps goes back change by change.")
            self._undo()

        steps, place = list(self._job.steps), self._card.list.currentRow()
        gone = described(steps.pop(place), self._part_names)
        self._save(self._job, steps, min(place, len(steps) - 1))
        removal = self._undoable[-1]
        self._bench.say(f"Removed step {place + 1}: {gone}.", offer=Offer("Undo", "Put it back", put_back))

    def _undo(self) -> None:
        job = revised(self._bench.workspace, *self._undoable.pop())
        if self._undoable and (self._undoable[-1][0].id, self._undoable[-1][0].steps) == (job.id, job.steps):
            self._undoable[-1] = job, self._undoable[-1][1]
        self._bench.reload()

    def _wire(self) -> None:
        job, form = self._job, ModelForm(WIRING, MEANINGS)

        def wire() -> None:
            self._require_unlocked()
            self._bench.workspace.jobs.wire(job.id, Handshake.model_validate(form.values))
            self._bench.reload()

        form.add_fields(job.handshake, editable(Handshake))
        ask(self._card, "Wiring", form, "Save", wire)

    def _save(self, job: Job, steps: Sequence[Step], chosen: int) -> None:
        self._require_unlocked()
        if (new := revised(self._bench.workspace, job, steps)) is not job:
            self._undoable.append((new, job.steps))
        self._bench.reload()
        self._card.list.setCurrentRow(chosen)

    def _require_unlocked(self) -> None:
        """A form may have been open since before the run."""
        if self._why_locked:
            raise BadInput(f"{self._why_locked} The job cannot be changed meanwhile.")
