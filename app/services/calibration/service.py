"""What the API offers for a cell's calibration."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from app.runtime.cell_setup import add_version, take_up
from app.services.session import Service
from core.calibration import Calibration, CalibrationVerdict
from core.errors import BadInput
from database.cells import StoredCalibration


class CalibrationService(Service):
    def save(self, calibration: Calibration, note: str) -> None:
        """As a new version, which is used from now on."""
        with self._session.station.reconfiguring() as setup, self._change(f"Calibrated: {note}") as workspace:
            add_version(workspace, setup, calibration, note)

    def use(self, stored: StoredCalibration) -> None:
        what = "Took up another version of the calibration"
        with self._session.station.reconfiguring() as setup, self._change(what, setup.version, stored.id) as workspace:
            take_up(workspace, setup, stored)

    def save_report(self, kind: str, verdict: CalibrationVerdict, details: Mapping[str, Any]) -> None:
        """On the calibration in use. After a failure, it guides no move until the bump check passes."""
        station = self._session.station
        if (version := station.setup.version) is None:
            raise BadInput("There is no calibration to report on. Calibrate first.")
        with self._change(f"Saved a report: {kind}", new="pass" if verdict.passed else "fail") as workspace:
            workspace.cells.add_report(version, kind, verdict, details)
        station.reload_setup()
