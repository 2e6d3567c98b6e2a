"""The steps that a job is made of. Metres, radians, seconds and newtons; stored as JSON."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field, TypeAdapter

from core.assembly.handling_steps import HandlingStep, Locate, MeasureInHand, Pick, Place
from core.assembly.insert_step import Insert
from core.assembly.plain_steps import Move, Signal, Wait

Step = Annotated[Locate | Pick | MeasureInHand | Place | Insert | Move | Wait | Signal, Field(discriminator="kind")]
STEPS = TypeAdapter(tuple[Step, ...])  # `validate_json` and `dump_json` for a job's whole list


def inserts_of(steps: Iterable[Step]) -> list[Insert]:
    return [step for step in steps if isinstance(step, Insert)]


def parts_of(steps: Iterable[Step]) -> set[int]:
    """The catalog's numbers of those that they handle."""
    return {part for step in steps if isinstance(step, HandlingStep) for part in step.parts}
