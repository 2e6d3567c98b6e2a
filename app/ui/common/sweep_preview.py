"""Showing where a sweep will take the arm, before it sets off."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from PySide6.QtWidgets import QWidget

from app.runtime.station import Station
from app.services.wording import counted
from core.errors import BadInput
from core.motion import MotionCause
from core.motion.viewing import Sweep, Visits
from widgets.common import Text, column
from widgets.common.cell_map import CellMap, Drawing
from widgets.common.dialogs import ask

START_TOLERANCE_M = 0.002
IN_PLACE_M = 0.005  # of travel, below which the tool only rotates


def preview(parent: QWidget, station: Station, sweep: Sweep | Visits, start: Callable[[], object]) -> None:
    """Raises `Failed` if the sweep would cross a box."""

    def start_as_shown() -> None:
        if (
            station.setup is not setup
            or (station.status().base_from_tool.inverse() @ pose).distance > START_TOLERANCE_M
        ):
            raise BadInput(
                "The arm or the setup has changed since this was drawn. Cancel, and ask for the sweep again.",
                MotionCause.PLAN_OUTDATED,
            )
        start()

    if refusal := station.refusal(sweep.needs):
        raise refusal
    setup, pose, speed = station.setup, station.status().base_from_tool, station.setup.taught.sweep_speed
    path = sweep.path(pose)
    length = np.linalg.norm(np.diff(path, axis=0), axis=1).sum()
    form, view = QWidget(), CellMap()
    view.setMinimumSize(720, 320)
    view.show_drawing(Drawing(setup.taught, pose.translation, path=path, stops=sweep.stops))
    distance = f"{length:.1f} m" if length >= 1 else f"{1000 * length:.0f} mm"
    travel = f"The TCP follows the orange line for {distance}, at up to {1000 * speed:.0f} mm/s along each axis"
    words = (
        f"{'The tool rotates where it is' if length < IN_PLACE_M else travel}, and stops for "
        f"{counted(sweep.count, 'photo')}. Check that the whole arm has room, and keep Stop in reach."
    )
    form.setLayout(column(view, Text(words)))
    ask(parent, "The arm will go this way", form, "Start the sweep", start_as_shown)
