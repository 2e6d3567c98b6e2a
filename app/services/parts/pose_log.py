"""The poses seen so far, for plots and for export."""

from __future__ import annotations

from collections import deque
from itertools import takewhile
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np

from app.services.exports import write_csv
from core.arrays import Array
from core.geometry import Pose
from core.imaging import Frame
from core.pose import PoseEstimate, PoseState

MAX_ROWS = 54_000  # half an hour of one part at 30 frames a second
COLUMNS = ("x_mm", "y_mm", "z_mm", "rx_deg", "ry_deg", "rz_deg", "shift_bound_mm", "turn_bound_deg")


class LoggedPose(NamedTuple):
    time: float
    image: str
    part: str
    identity: int
    state: PoseState
    figures: Array  # one for each of COLUMNS; NaN for a part that is lost


class PoseLog:
    """One thread adds while others read. The oldest rows make way."""

    def __init__(self) -> None:
        self._rows: deque[LoggedPose] = deque(maxlen=MAX_ROWS)
        self._lock = Lock()
        self.added = 0  # rows, with those that have made way
        self.unsaved = False  # a pose has come since the last export

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, frame: Frame, estimates: list[PoseEstimate]) -> None:
        rows = [
            LoggedPose(frame.time, frame.name, one.part, one.identity, one.state, figures_of(one)) for one in estimates
        ]
        with self._lock:
            self._rows.extend(rows)
            self.added += len(rows)
            self.unsaved |= any(one.camera_from_part for one in estimates)

    def recent(self, part: str, identity: int, seconds: float) -> tuple[Array, Array]:
        """Seconds (n,) before the newest frame, and figures (n, 8) that are NaN wherever the part was not found."""
        with self._lock:
            now = self._rows[-1].time if self._rows else 0
            rows = list(takewhile(lambda row: 0 <= now - row.time <= seconds, reversed(self._rows)))[::-1]
        figures = {row.time: _UNKNOWN for row in rows}
        figures |= {
            r.time: r.figures for r in rows if (r.part, r.identity, r.state) == (part, identity, PoseState.FOUND)
        }
        return np.array(list(figures)) - now, np.array(list(figures.values())).reshape(-1, len(COLUMNS))

    def export(self, path: Path) -> int:
        """Gives the number of rows."""
        with self._lock:
            rows, added = list(self._rows), self.added
        cells = (
            (round(row.time, 4), row.image, row.part, row.identity + 1, row.state, *map(_cell, row.figures.tolist()))
            for row in rows
        )
        write_csv(path, [("time_s", "image", "part", "copy", "state", *COLUMNS), *cells])
        with self._lock:
            self.unsaved &= self.added != added
        return len(rows)


_UNKNOWN = np.full(len(COLUMNS), np.nan)


def figures_of(estimate: PoseEstimate) -> Array:
    if not (pose := estimate.camera_from_part):
        return _UNKNOWN
    bounds = 1000 * estimate.translation_bound, np.degrees(estimate.rotation_bound)
    return np.array([*1000 * pose.translation, *np.degrees(fixed_axis_angles(pose)), *bounds])


def fixed_axis_angles(pose: Pose) -> Array:
    """Turns about the fixed x, then y, then z. Where y is a quarter turn and the others merge, z is 0."""
    r = pose.rotation
    level = np.hypot(r[0, 0], r[1, 0])
    if level < 1e-8:
        return np.array([np.arctan2(-r[1, 2], r[1, 1]), np.arctan2(-r[2, 0], level), 0])
    return np.arctan2([r[2, 1], -r[2, 0], r[1, 0]], [r[2, 2], level, r[0, 0]])


def _cell(figure: float) -> float | None:
    return round(figure, 4) if np.isfinite(figure) else None
