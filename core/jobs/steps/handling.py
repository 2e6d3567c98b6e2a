"""The steps that handle taught parts. A part is named by its number in the catalog, which outlasts a new name."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class _OnPart(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    part: int

    @property
    def parts(self) -> tuple[int, ...]:
        """All that it needs models of."""
        return (self.part,)


class Locate(_OnPart):
    """Find a part from where the arm stands. From then on it can be picked or placed on, and paths avoid it."""

    kind: Literal["locate"] = "locate"


class Pick(_OnPart):
    """Lift a located part by the nearest of its grasps that is within reach and free."""

    kind: Literal["pick"] = "pick"
    grasp: str = Field(default="", max_length=60, title="Only this grasp")


class MeasureInHand(_OnPart):
    """Show the held part to a fixed camera, near where the job places it, to learn how it sits on the tool."""

    kind: Literal["measure"] = "measure"
    views: int = Field(default=4, ge=2, le=8, title="Views")


class Place(_OnPart):
    """Stand the held part on a seat of a located one, let go, and look whether it is there."""

    kind: Literal["place"] = "place"
    onto: int
    seat: str = Field(default="", max_length=60, title="Seat")  # by default the first that was taught
    tolerance: float = Field(default=0.004, ge=0.001, le=0.02, title="Rests within", json_schema_extra={"unit": "mm"})

    @property
    def parts(self) -> tuple[int, ...]:
        return self.part, self.onto


HandlingStep = Locate | Pick | MeasureInHand | Place
