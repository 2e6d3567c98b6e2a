"""What an insertion goes by. Metres, radians and newtons; all but its limits are learnt from a demonstration."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict, Field

from core.geometry import Pose
from core.geometry.codec import JsonPose

Point = tuple[float, float, float]

START_HEIGHT_M = 0.1  # above the socket, as in the paper


class InsertionParameters(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    entry: JsonPose | None = None  # base_from_tool as the plug entered; None until it is demonstrated
    depth: float = Field(default=0.006, gt=0.002, le=0.03)  # from there to seated
    play: float = Field(default=0.0003, ge=0, le=0.003)  # of the seated plug, in y
    play_x: float | None = Field(default=None, ge=0, le=0.005)  # None if the demonstration did not keep it
    tilt: tuple[float, float] = 0, 0  # of the seated plug, about x and y
    landmarks: tuple[Point, ...] = ()  # in the entering tool's frame; none until a model has found them
    plug: tuple[tuple[float, float, float, float], ...] = ()  # points of its edges likewise, and each normal's angle
    neighbours: tuple[tuple[float, float], ...] = ()  # x and y of the identical sockets round it, likewise

    seat_force: float = Field(
        default=9.0,
        ge=2,
        le=15,
        title="Seating force",
        description="How hard the plug is pressed home",
        json_schema_extra={"unit": "N"},
    )
    search_force: float = Field(
        default=4.0,
        ge=2,
        le=10,
        title="Search force",
        description="How hard the plug presses on the rim while it searches for the opening",
        json_schema_extra={"unit": "N"},
    )
    search_radius: float = Field(
        default=0.0035,
        gt=0,
        le=0.01,
        title="Search radius",
        description="How far from where the camera saw the opening the plug may search for it",
        json_schema_extra={"unit": "mm"},
    )
    force_limit: float = Field(
        default=18.0,
        ge=5,
        le=30,
        title="Force limit",
        description="The attempt is given up at this force",
        json_schema_extra={"unit": "N"},
    )
    attempts: int = Field(
        default=3, ge=1, le=10, title="Attempts", description="How often it is tried before the cycle fails"
    )
    release: bool = Field(
        default=True, title="Let go once seated", description="Open the gripper once the plug is seated"
    )

    @property
    def base_from_entry(self) -> Pose:
        assert self.entry, "it has been demonstrated"
        return self.entry

    @property
    def base_from_start(self) -> Pose:
        return self.base_from_entry @ Pose.from_translation((0, 0, -START_HEIGHT_M))
