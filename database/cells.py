"""What is known of each cell: its calibrations, their checks and the arm's layout. And which cell is chosen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np
from sqlalchemy import Row, delete, select

from core.calibration import BUMP, Calibration, CalibrationVerdict
from core.motion import TaughtLayout
from database.tables import CalibrationRow, ChoiceRow, PlacesRow, ReportRow
from database.transactions import Transactions

_RESTORED = "Restored"  # the kind of a report that is no check, and only marks the moment among them


@dataclass(frozen=True)
class CellName:
    """An arm and a camera, each by its kind and serial number. Empty for one that the cell lacks."""

    arm: str
    camera: str

    def __str__(self) -> str:
        return " with ".join(filter(None, (self.arm, self.camera)))


@dataclass(frozen=True, eq=False)
class StoredCalibration:
    id: int  # its version, as views and runs name it
    created: datetime
    cell: CellName
    calibration: Calibration
    note: str  # what made it
    unchecked: bool  # its hand-eye comes from another cell or a backup, and has passed no bump check here since
    failed: str  # the check that has failed in its cell, with no bump check of this hand-eye passed since


@dataclass(frozen=True, eq=False)
class StoredReport:
    id: int
    created: datetime
    version: int  # of the calibration that was checked
    kind: str
    verdict: CalibrationVerdict
    details: Mapping[str, Any]


class CellReader:
    """Each call is one transaction, and may come from any thread. Lists have the newest first."""

    def __init__(self, catalog: Transactions) -> None:
        self._catalog = catalog

    def calibrations(self, cell: CellName | None = None) -> list[StoredCalibration]:
        """Of one cell, whose first is in use, or of all."""
        query = select(CalibrationRow).where(CalibrationRow.mounting.is_not(None)).order_by(CalibrationRow.id.desc())
        with self._catalog.reading() as session:
            rows = session.scalars(query.filter_by(arm_name=cell.arm, camera_name=cell.camera) if cell else query).all()
            checks = select(ReportRow.calibration_id, ReportRow.kind, ReportRow.verdict).order_by(ReportRow.id)
            reports = session.execute(checks).all()
        return [_stored(row, rows, reports) for row in rows]

    def reports(self, cell: CellName) -> list[StoredReport]:
        query = select(ReportRow).join(CalibrationRow).filter_by(arm_name=cell.arm, camera_name=cell.camera)
        with self._catalog.reading() as session:
            return [
                StoredReport(row.id, row.created, row.calibration_id, row.kind, row.verdict, row.details)
                for row in session.scalars(query.where(ReportRow.kind != _RESTORED).order_by(ReportRow.id.desc()))
            ]

    def arms(self) -> set[str]:
        """Those that have been taught a layout."""
        with self._catalog.reading() as session:
            return set(session.scalars(select(PlacesRow.arm_name)))

    def taught(self, arm: str) -> TaughtLayout | None:
        """A layout goes with the arm alone, so that it outlasts a change of camera."""
        newest = select(PlacesRow.taught).filter_by(arm_name=arm).order_by(PlacesRow.id.desc()).limit(1)
        with self._catalog.reading() as session:
            return session.scalar(newest)

    def choice(self) -> dict[str, Any] | None:
        with self._catalog.reading() as session:
            return session.scalar(select(ChoiceRow.choice))


class Cells(CellReader):
    def add_calibration(self, cell: CellName, calibration: Calibration, note: str, *, borrowed: bool = False) -> int:
        """Gives the new version. Earlier ones stay as they were, for the views and runs that used them."""
        row = CalibrationRow(
            camera=calibration.camera,
            arm_name=cell.arm,
            camera_name=cell.camera,
            mounting=calibration,
            note=note,
            borrowed=borrowed,
        )
        with self._catalog.writing() as session:
            session.add(row)
        return row.id

    def add_report(self, version: int, kind: str, verdict: CalibrationVerdict, details: Mapping[str, Any]) -> None:
        with self._catalog.writing() as session:
            session.add(ReportRow(calibration_id=version, kind=kind, verdict=verdict, details=dict(details)))

    def mark_restored(self, version: int) -> None:
        """Its hand-eye, and every earlier one of its cell, is unchecked from now on."""
        self.add_report(version, _RESTORED, CalibrationVerdict(()), {})

    def teach(self, arm: str, taught: TaughtLayout) -> None:
        with self._catalog.writing() as session:
            session.add(PlacesRow(arm_name=arm, taught=taught))

    def choose(self, choice: Mapping[str, Any]) -> None:
        with self._catalog.writing() as session:
            session.execute(delete(ChoiceRow))
            session.add(ChoiceRow(choice=dict(choice)))


def _stored(
    row: CalibrationRow, rows: Sequence[CalibrationRow], reports: Sequence[Row[int, str, CalibrationVerdict]]
) -> StoredCalibration:
    """A failure or a restore casts doubt on every earlier hand-eye, so that going back a version does not shed it."""
    own = [other for other in rows if (other.arm_name, other.camera_name) == (row.arm_name, row.camera_name)]
    alike = {other.id for other in own if _same_hand_eye(other, row)} | {row.id}
    since = {other.id for other in own if other.id >= min(alike)}
    borrowed, restored, failed = bool(row.borrowed), False, ""
    for version, kind, verdict in reports:
        if version in since and kind == _RESTORED:
            restored = True
        elif version in since and not verdict.passed:
            failed = kind
        elif version in alike and kind == BUMP:
            borrowed, restored, failed = borrowed and version != row.id, False, ""
    cell = CellName(row.arm_name or "", row.camera_name or "")
    calibration = replace(row.mounting or Calibration(), camera=row.camera)
    return StoredCalibration(row.id, row.created, cell, calibration, row.note or "", borrowed or restored, failed)


def _same_hand_eye(one: CalibrationRow, other: CalibrationRow) -> bool:
    first, second = (row.mounting.hand_eye if row.mounting else None for row in (one, other))
    return bool(first and second and np.allclose(first.matrix, second.matrix, rtol=0, atol=1e-9))
