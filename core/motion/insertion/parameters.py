"""The step that inserts a plug. Metres, radians and newtons; all but its limits are learnt from a showing."""

from __future__ import annotations

from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from core.geometry import Pose
from core.motion.calibrated_cell import pointing_down

Point = tuple[float, float, float]
Shipped = Literal["db25", "usb-a", "rj45", "pin"]

START_HEIGHT = 0.1  # above the socket, as in the paper
_MM, _N = {"unit": "mm"}, {"unit": "N"}


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Album(_Stored):
    """Where a showing's photos are kept, and the hand-eye calibration that they were posed by."""

    connector: int
    scene: int
    camera_turn: Point
    camera_place: Point

    @property
    def tool_from_camera(self) -> Pose:
        return Pose.from_rotvec(self.camera_turn, self.camera_place)


class Insert(_Stored):
    """Find a socket by its landmarks and seat the held plug in it."""

    kind: Literal["insert"] = "insert"
    connector: Shipped = "db25"  # names the shipped landmark network
    model: int | None = None  # of the workspace's landmark models, in place of that one

    entry: Point | None = None  # the tool's place in the base's frame as the plug entered; None until it is shown
    yaw: float = 0.0  # of the tool there
    tip: Point = (0, 0, 0)  # the tool point that it was shown with, in the flange's frame
    depth: float = Field(default=0.006, gt=0.002, le=0.03)  # from there to seated
    play: float = Field(default=0.0003, ge=0, le=0.003)  # of the seated plug, sideways
    album: Album | None = None
    landmarks: tuple[Point, ...] = ()  # in the entering tool's frame; none until a model has found them
    plug: tuple[
        tuple[float, float, float, float], ...
    ] = ()  # points of its edges likewise, each with its normal's angle

    seat_force: float = Field(default=9.0, ge=2, le=15, title="Seating force", json_schema_extra={**_N})
    search_force: float = Field(default=4.0, ge=2, le=10, title="Search force", json_schema_extra={**_N})
    search_radius: float = Field(default=0.0035, gt=0, le=0.01, title="Search radius", json_schema_extra={**_MM})
    force_limit: float = Field(default=18.0, ge=5, le=30, title="Force limit", json_schema_extra={**_N})
    attempts: int = Field(default=3, ge=1, le=10, title="Attempts")
    release: bool = Field(default=True, title="Let go once seated")

    @property
    def missing(self) -> str:
        """Why it cannot run yet, or nothing."""
        if self.entry is None:
            return "This insertion has not been shown. Guide the plug into its socket, and press Learn."
        if not self.landmarks:
            return "This insertion has no landmark model. Click the socket's landmarks in Annotate, then Train."
        return ""

    def for_tip(self, tip: Point) -> Insert:
        """For running with another tool point, so that the flange goes where it was shown. Not for storing."""
        if self.entry is None or tip == self.tip:
            return self
        shift = np.subtract(tip, self.tip)
        moved = {
            "entry": self.base_from_entry.apply(shift).tolist(),
            "landmarks": (np.reshape(self.landmarks, (-1, 3)) - shift).tolist(),
            "plug": (np.reshape(self.plug, (-1, 4)) - np.append(shift, 0)).tolist(),
        }
        return Insert.model_validate(self.model_dump() | moved | {"tip": tip, "album": None})

    @property
    def base_from_entry(self) -> Pose:
        return pointing_down(self.entry or (0, 0, 0), self.yaw)

    @property
    def base_from_start(self) -> Pose:
        return self.base_from_entry @ Pose.from_translation((0, 0, -START_HEIGHT))
