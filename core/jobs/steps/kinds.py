"""The steps that a job is made of. Metres, radians, seconds and newtons; stored as JSON."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field, TypeAdapter

from core.jobs.steps.handling import HandlingStep, Locate, MeasureInHand, Pick, Place
from core.jobs.steps.plain import Move, Signal, Wait
from core.motion.insertion import Insert

Step = Annotated[Locate | Pick | MeasureInHand | Place | Insert | Move | Wait | Signal, Field(discriminator="kind")]
STEPS_ADAPTER = TypeAdapter(tuple[Step, ...])  # `validate_json` and `dump_json` for a job's whole list


def inserts_of(steps: Iterable[Step]) -> list[Insert]:
    return [step for step in steps if isinstance(step, Insert)]


def parts_of(steps: Iterable[Step]) -> set[int]:
    """The catalog's numbers of those that they handle."""
    return {part for step in steps if isinstance(step, HandlingStep) for part in step.parts}
