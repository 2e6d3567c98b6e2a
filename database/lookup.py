"""Queries that parts, connectors and jobs share."""

from __future__ import annotations

from typing import TypeVar

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from core.errors import BadInput
from core.geometry import Intrinsics
from database.causes import WorkspaceCause
from database.names import tidy
from database.tables import CalibrationRow, ConnectorRow, JobRow, PartRow

Named = TypeVar("Named", PartRow, ConnectorRow, JobRow)

_WORDS = {PartRow: "part", ConnectorRow: "connector", JobRow: "job"}
_MAX_LISTED = 12


def numbered(session: Session, table: type[Named], number: int) -> Named:
    if row := session.get(table, number):
        return row
    raise BadInput(
        f"That {_WORDS[table]} has been deleted. Choose another in the catalog.", WorkspaceCause.NOT_IN_CATALOG
    )


def named(session: Session, table: type[Named], name: str) -> Named:
    if row := session.scalar(select(table).where(table.name == tidy(name))):
        return row
    word, known = _WORDS[table], session.scalars(select(table.name).order_by(table.name)).all()
    listed = ", ".join(known[:_MAX_LISTED]) + (", ..." if len(known) > _MAX_LISTED else "")
    remedy = f"Teach it first, or choose one of: {listed}." if known else "Teach it first, or check the workspace."
    raise BadInput(f"This workspace has no {word} named '{name}'. {remedy}", WorkspaceCause.NOT_IN_CATALOG)


def free_name(session: Session, table: type[Named], name: str, owner: int | None = None) -> str:
    name = tidy(name)
    if session.scalar(select(table.id).where(table.name == name)) not in (None, owner):
        message = f"There is already a {_WORDS[table]} named '{name}'. Choose another name."
        raise BadInput(message, WorkspaceCause.NAME_TAKEN)
    return name


def calibration_of(session: Session, camera: Intrinsics) -> int:
    """The number of the newest calibration with exactly this lens, which is added if it is new."""
    if number := session.scalar(select(func.max(CalibrationRow.id)).where(CalibrationRow.camera == camera)):
        return number
    session.add(row := CalibrationRow(camera=camera))
    session.flush()
    return row.id
