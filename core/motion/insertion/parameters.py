"""What an insertion goes by. Metres, radians and newtons; all but its limits are learnt from a demonstration."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict, Field

from core.geometry import Pose
from core.geometry.codec import JsonPose

Point = tuple[float, float, float]

START_HEIGHT_M = 0.1  # above the socket, as in the paper
MAX_AXIAL_FORCE_N = 100.0
EXTRACTION_RATIO, EXTRACTION_MARGIN_N = 1.3, 10.0  # over the mating force


class InsertionParameters(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    entry: JsonPose | None = None  # base_from_tool as the plug entered; None until it is demonstrated
    depth: float = Field(default=0.006, gt=0.002, le=0.03)  # from there to seated
    play: float = Field(default=0.0003, ge=0, le=0.003)  # of the seated plug, in y
    play_x: float = Field(default=0.005, ge=0, le=0.005)
    tilt: tuple[float, float] = 0, 0  # of the seated plug, about x and y
    landmarks: tuple[Point, ...] = ()  # in the entering tool's frame; none until a model has found them
    plug: tuple[tuple[float, float, float, float], ...] = ()  # points of its edges likewise, and each normal's angle
    neighbours: tuple[tuple[float, float], ...] = ()  # x and y of the identical sockets round it, likewise
    curve: tuple[float, ...] = Field(default=(), max_length=125)  # the axial force at each 0.25 mm of depth
    latches: bool = False  # it did not come out again
    mouth: tuple[tuple[float, float, float, float], ...] = ()  # points of the empty socket's face, and their greys
    exposed: tuple[tuple[float, float, float, float], ...] = ()  # as `plug`: edges that would show a seated one slip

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
    axial_limit: float = Field(
        default=MAX_AXIAL_FORCE_N,
        ge=5,
        le=MAX_AXIAL_FORCE_N,
        title="Axial limit",
        description="The attempt is given up at this force along the plug. The learnt curve keeps it far lower.",
        json_schema_extra={"unit": "N"},
    )
    side_limit: float = Field(
        default=18.0,
        ge=5,
        le=30,
        title="Side limit",
        description="The attempt is given up at this force across the plug",
        json_schema_extra={"unit": "N"},
    )
    torque_limit: float = Field(
        default=1.5,
        ge=0.2,
        le=5,
        title="Torque limit",
        description="The attempt is given up at this torque on the plug",
        json_schema_extra={"unit": "Nm"},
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
    def mating_force(self) -> float:
        """The most that the demonstrated plug met."""
        return max((0.0, *self.curve))

    @property
    def extraction_force(self) -> float:
        """Enough to draw such a plug out, unless it has latched."""
        return min(EXTRACTION_RATIO * self.mating_force + EXTRACTION_MARGIN_N, MAX_AXIAL_FORCE_N)

    @property
    def base_from_start(self) -> Pose:
        return self.base_from_entry @ Pose.from_translation((0, 0, -START_HEIGHT_M))
