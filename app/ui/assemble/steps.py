"""Editing a job's steps and its wiring."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from pydantic import BaseModel
from PySide6.QtCore import QObject
from shiboken6 import isValid

from app.services.jobs.edits import belongs, replaced
from app.ui.workbench import Workbench
from core.errors import BadInput
from core.jobs import Direction, Handshake, JobCause, OnFailure, Step, line_fields, step_kinds
from database import Job
from widgets.assemble.step_list import StepList
from widgets.common import Level
from widgets.common.dialogs import Question, ask
from widgets.common.messages import Offer
from widgets.common.model_form import ModelForm

WIRING = (
    "With a start input, every cycle waits for it to go from off to on, or for Continue. A change is a new revision. "
    "The Line tab shows the signals, and names them."
)
ON_FAILURE = "A collision, a dropped part, a device's fault or Stop always ends the run at once."
SKIPPING = {True: "A cycle that skips this step is bad.", False: "A cycle that skips this step can still be good."}


class StepsPresenter(QObject):
    def __init__(self, bench: Workbench, card: StepList, teach: Callable[[Job, Step], None]) -> None:
        super().__init__()
        self._bench, self._card, self._teach = bench, card, teach
        self._why_locked = ""
        self._question: Question | None = None
        self._undoable: list[tuple[Job, Sequence[Step]]] = []  # each revision made here, with the steps before it
        self._names: dict[Direction, dict[int, str]] = {"input": {}, "output": {}}
        for kind in step_kinds().values():
            card.kinds.addAction(kind.title, partial(self._add, kind)).setToolTip(kind.summary)
        card.edit.clicked.connect(self._edit)
        card.list.doubleClicked.connect(card.edit.click)
        card.up.clicked.connect(lambda: self._move(-1))
        card.down.clicked.connect(lambda: self._move(1))
        card.delete.clicked.connect(self._delete)
        card.undo.clicked.connect(self._undo)
        card.teach.clicked.connect(lambda: teach(self._job, self._chosen))
        card.on_failure.clicked.connect(self._ask_what_follows_failure)
        card.wiring.clicked.connect(self._wire)

    def refresh(self) -> None:
        self._names = {direction: self._bench.api.line.signal_names(direction) for direction in self._names}

    def tick(self, job: Job | None, levels: Sequence[Level] | None, why_locked: str) -> None:
        card, steps, setup = self._card, job.steps if job else (), self._bench.station.setup
        self._why_locked = locked = why_locked or ("" if job else "There is no job. Add one, with the + beside Jobs.")
        card.job.setText(f"{job.name}, revision {job.revision}" if job else "No job")
        card.show_steps([self._described(step) for step in steps])
        card.show_levels(levels or [Level.WARNING if step.missing else Level.OFF for step in steps])
        index = card.list.currentRow()
        step, unchosen = (steps[index], locked) if steps else (None, locked or "The job has no step yet.")
        for button in (card.add, card.wiring):
            button.block(locked)
        card.delete.block(unchosen)
        formless = "This step has nothing to type." + " Press Teach." * bool(step and step.demonstrated)
        card.edit.block(unchosen or ("" if step and _has_form(type(step)) else formless))
        card.on_failure.block(
            unchosen or ("" if step and step.recoverable else "Any failure of this step ends the run.")
        )
        card.up.block(unchosen or ("It is the first step." if index == 0 else ""))
        card.down.block(unchosen or ("It is the last step." if index == len(steps) - 1 else ""))
        undoable = self._undoable and self._undoable[-1][0] == job
        card.undo.block(locked or ("" if undoable else "There is nothing to undo."))
        foreign = "" if job and belongs(job, setup) else "This job belongs to another cell."
        card.teach.block(unchosen or (foreign if step and step.demonstrated else "This step has no pose to teach."))

    @property
    def _job(self) -> Job:
        assert self._bench.job
        return self._bench.job

    @property
    def _chosen(self) -> Step:
        return self._job.steps[self._card.list.currentRow()]

    def _name_of(self, part_id: int) -> str:
        return next((part.name for part in self._bench.parts if part.id == part_id), "a deleted part")

    def _described(self, step: Step) -> str:
        names = (self._names[direction].get(getattr(step, name)) for name, direction in line_fields(type(step)).items())
        failing = f". If it fails: {step.on_failure.describe()}" if step.on_failure else ""
        return "".join([step.describe(self._name_of), *(f" ({name})" for name in names if name), failing])

    def _line_choices(self, model: type[BaseModel], values: Mapping[str, object]) -> dict[str, dict[object, str]]:
        """The cell's lines, and any other that a field has already."""
        abilities, choices = self._bench.station.abilities, {}
        for name, direction in line_fields(model).items():
            default = model.model_fields[name].default
            lines = dict.fromkeys([default, *range(abilities.signals if abilities else 0), values.get(name, default)])
            named: dict[object, str] = {line: f"{line}: {text}" for line, text in self._names[direction].items()}
            choices[name] = {line: "Not used" if line is None else named.get(line, str(line)) for line in lines}
        return choices

    def _add(self, kind: type[Step]) -> None:
        bench, job, index = self._bench, self._job, self._card.list.currentRow() + 1

        def add(step: Step) -> None:
            self._save(job, [*job.steps[:index], step, *job.steps[index:]], index)

        if kind.demonstrated or not _has_form(kind):
            add(step := kind.model_validate({}))
            if kind.demonstrated and belongs(job, bench.station.setup):
                self._teach(self._job, step)
            return
        if kind.part_fields() and not bench.part:
            raise BadInput("This step needs a part. Teach one first, with the + beside Parts.", JobCause.PART_UNUSABLE)
        earlier = [getattr(step, name) for step in job.steps[:index] for name in step.part_fields()[:1]]
        likely = earlier[-1] if earlier else bench.part and bench.part.id
        self._ask(kind, dict.fromkeys(kind.part_fields(), likely), "Add", add)

    def _edit(self) -> None:
        job, step, index = self._job, self._chosen, self._card.list.currentRow()
        self._ask(type(step), dict(step), "Save", lambda new: self._save(job, replaced(job.steps, new), index))

    def _ask(self, kind: type[Step], values: Mapping[str, object], verb: str, then: Callable[[Step], None]) -> None:
        form, parts = ModelForm(kind.summary), {part.id: part.name for part in self._bench.parts}
        form.show_model(kind, values, {**dict.fromkeys(kind.part_fields(), parts), **self._line_choices(kind, values)})
        self._open(kind.title, form, verb, lambda: then(form.entered()))

    def _open(self, title: str, form: ModelForm, verb: str, then: Callable[[], object]) -> None:
        """In place of any other: each is of the job as it was, so only one of them could be saved."""
        if self._question and isValid(self._question):
            self._question.reject()
        self._question = ask(self._card, title, form, verb, then)

    def _ask_what_follows_failure(self) -> None:
        def save() -> None:
            policy = form.entered()
            new = step.model_copy(update={"on_failure": None if policy == OnFailure() else policy})
            self._save(job, replaced(job.steps, new), index)

        job, step, index = self._job, self._chosen, self._card.list.currentRow()
        form = ModelForm(f"{SKIPPING[step.assembles]} {ON_FAILURE}" if step.skippable else ON_FAILURE)
        form.show_model(OnFailure, values := dict(step.policy))
        for name, offered in (("retries", step.repeatable), ("skip", step.skippable)):
            form.form.setRowVisible(form.fields[name], offered or bool(values[name]))
        self._open(f"If step {index + 1} fails", form, "Save", save)

    def _move(self, by: int) -> None:
        steps, index = list(self._job.steps), self._card.list.currentRow()
        steps.insert(index + by, steps.pop(index))
        self._save(self._job, steps, index + by)

    def _delete(self) -> None:
        def put_back() -> None:
            if self._undoable[-1:] != [removal] or self._bench.job != removal[0]:
                message = "The job has been changed since. The Undo under its steps goes back change by change."
                raise BadInput(message, JobCause.JOB_CHANGED)
            self._undo()

        steps, index = list(self._job.steps), self._card.list.currentRow()
        gone = steps.pop(index).describe(self._name_of)
        self._save(self._job, steps, min(index, len(steps) - 1))
        removal = self._undoable[-1]
        self._bench.say(f"Removed step {index + 1}: {gone}.", offer=Offer("Undo", "Put it back", put_back))

    def _undo(self) -> None:
        job = self._revise(*self._undoable[-1])
        self._undoable.pop()
        if self._undoable and (self._undoable[-1][0].id, self._undoable[-1][0].steps) == (job.id, job.steps):
            self._undoable[-1] = job, self._undoable[-1][1]

    def _wire(self) -> None:
        job, form = self._job, ModelForm(WIRING)
        form.show_model(Handshake, wired := dict(job.handshake), self._line_choices(Handshake, wired))
        self._open("Wiring", form, "Save", lambda: self._bench.api.jobs.wire(job, form.entered()))

    def _save(self, job: Job, steps: Sequence[Step], chosen: int) -> None:
        if (new := self._revise(job, steps)) is not job:
            self._undoable.append((new, job.steps))
        self._card.list.setCurrentRow(chosen)

    def _revise(self, job: Job, steps: Sequence[Step]) -> Job:
        if self._why_locked:  # a form may have been open since before
            raise BadInput(f"{self._why_locked} The job cannot be changed meanwhile.", JobCause.ARM_BUSY)
        new = self._bench.api.jobs.revise(job, steps)
        self._bench.choose()  # at once, so that the list has the row that is then chosen
        return new


def _has_form(kind: type[Step]) -> bool:
    return any(field.title for field in kind.model_fields.values())
