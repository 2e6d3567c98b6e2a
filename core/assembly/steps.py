"""The steps that a job is made of. Metres, radians, seconds and newtons; stored as JSON."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from core.assembly.handling_steps import Locate, MeasureInHand, Pick, Place
from core.assembly.plain_steps import Move, Signal, Wait

Point = tuple[float, float, float]


class Insert(BaseModel):
    """Find a socket by its two landmarks and seat the held plug in it. The defaults are the demo cell's DB-25."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    kind: Literal["insert"] = "insert"
    connector: Literal["db25"] = "db25"  # names the shipped landmark network
    model: int | None = None  # of the workspace's landmark models, in place of that one
    start: Point = (0.40, 0.33, 0.13)  # of the plug's tip in the base's frame, with the socket in view
    socket_height: float = 0.03  # of its face in the base's frame, to within a few millimetres
    landmarks: tuple[Point, Point] = ((-0.0168, 0.0037, 0.0), (0.0168, 0.0037, 0.0))  # in the entering tool's frame
    depth: float = Field(default=0.0059, gt=0.002, le=0.03)  # from the socket's face to seated
    search_force: float = Field(default=5.0, ge=2, le=10)
    search_radius: float = Field(default=0.0035, gt=0, le=0.01)
    seat_force: float = Field(default=10.0, ge=2, le=15)
    force_limit: float = Field(default=20.0, ge=5, le=30)
    attempts: int = Field(default=3, ge=1, le=10)


Step = Annotated[Locate | Pick | MeasureInHand | Place | Insert | Move | Wait | Signal, Field(discriminator="kind")]
STEPS = TypeAdapter(tuple[Step, ...])  # `validate_json` and `dump_json` for a job's whole list


def inserts_of(steps: Iterable[Step]) -> list[Insert]:
    return [step for step in steps if isinstance(step, Insert)]
