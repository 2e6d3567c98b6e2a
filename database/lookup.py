"""Queries that parts, connectors and jobs share."""

from __future__ import annotations

from typing import TypeVar

from sqlalchemy import ColumnElement, func, select, true
from sqlalchemy.orm import Session

from core.errors import BadInput
from core.geometry import Intrinsics
from database.causes import WorkspaceCause
from database.names import tidy
from database.tables import CalibrationRow, ConnectorRow, JobRow, PartRow

Named = TypeVar("Named", PartRow, ConnectorRow, JobRow)

_WORDS = {PartRow: "part", ConnectorRow: "connector", JobRow: "job"}
_MAX_LISTED = 12


def listed(table: type[Named]) -> ColumnElement[bool]:
    """A deleted job's row stays, for its cycles."""
    return JobRow.deleted_name.is_(None) if table is JobRow else true()


def numbered(session: Session, table: type[Named], number: int) -> Named:
    if row := session.scalar(select(table).where(table.id == number, listed(table))):
        return row
    raise BadInput(
        f"That {_WORDS[table]} has been deleted. Choose another in the catalog.", WorkspaceCause.NOT_IN_CATALOG
    )


def named(session: Session, table: type[Named], name: str) -> Named:
    if row := session.scalar(select(table).where(table.name == tidy(name), listed(table))):
        return row
    word, known = _WORDS[table], session.scalars(select(table.name).where(listed(table)).order_by(table.name)).all()
    some = ", ".join(known[:_MAX_LISTED]) + (", ..." if len(known) > _MAX_LISTED else "")
    remedy = f"Teach it first, or choose one of: {some}." if known else "Teach it first, or check the workspace."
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
