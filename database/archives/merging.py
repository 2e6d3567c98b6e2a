"""Adding another catalog's parts, connectors and jobs to this one. Nothing that is here changes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, insert, select
from sqlalchemy.orm import Session

from core.jobs import Referent, mapped
from database import names
from database.archives.file import Kind
from database.lookup import calibration_of
from database.store import names_a_file
from database.tables import (
    CalibrationRow,
    ConnectorRow,
    JobRow,
    LandmarkModelRow,
    PartRow,
    PhotoRow,
    RevisionRow,
    Row,
    ViewRow,
)

Values = dict[str, Any]
Numbers = Mapping[int, int]  # from a row's id there to its id here


@dataclass(frozen=True)
class Imported:
    kind: Kind
    id: int
    name: str
    former_name: str  # which differs if it was taken


class Merger:
    """`files` gives the name here of each stored file there."""

    def __init__(self, there: Connection, here: Session, files: Mapping[str, str]) -> None:
        self._there, self._here, self._files = there, here, files
        self._imported: list[Imported] = []

    def merge(self, cell_of: Callable[[str], str]) -> list[Imported]:
        """Of a calibration only the lens comes, and of a job only its newest revision, for the cell that is given."""
        parts, connectors = self._add_named(PartRow, "part"), self._add_named(ConnectorRow, "connector")
        self._add_pictures(ViewRow, "part_id", parts)
        self._add_pictures(PhotoRow, "connector_id", connectors)
        models = {
            number: self._add(LandmarkModelRow, row | {"connector_id": connectors[row["connector_id"]]})
            for number, row in self._rows(LandmarkModelRow).items()
        }
        jobs = self._add_named(JobRow, "job")
        revisions = [row for row in self._rows(RevisionRow).values() if row["job_id"] in jobs]
        ids = {Referent.PART: parts, Referent.CONNECTOR: connectors, Referent.MODEL: models}
        for job, row in {row["job_id"]: row for row in sorted(revisions, key=lambda row: row["number"])}.items():
            steps = mapped(row["steps"], lambda step: step.renumbered(ids))
            self._add(RevisionRow, row | {"job_id": jobs[job], "steps": steps, "cell": cell_of(row["cell"])})
        return self._imported

    def _add_named(self, table: type[PartRow | ConnectorRow | JobRow], kind: Kind) -> Numbers:
        taken, numbers = set(self._here.scalars(select(table.name))), {}
        for number, row in self._rows(table).items():
            if row.get("deleted_name"):
                continue
            if (name := row["name"]) in taken:
                name = names.unused(name[: names.LONGEST - len(" (9999)")].strip(), taken)
            taken.add(name)
            numbers[number] = self._add(table, row | {"name": name})
            self._imported.append(Imported(kind, numbers[number], name, row["name"]))
        return numbers

    def _add_pictures(self, table: type[ViewRow | PhotoRow], owner: str, owners: Numbers) -> None:
        rows, cameras = self._rows(table).values(), self._rows(CalibrationRow)
        used = {row["calibration_id"] for row in rows} - {None}
        lenses = {key: calibration_of(self._here, camera) for key in used if (camera := cameras[key]["camera"])}
        if ours := [
            row | {owner: owners[row[owner]], "calibration_id": lenses.get(row["calibration_id"])} for row in rows
        ]:
            self._here.execute(insert(table), ours)

    def _rows(self, table: type[Row]) -> dict[int, Values]:
        """By their ids there, and with our names for their files."""
        rows = [dict(row) for row in self._there.execute(select(table).order_by(table.id)).mappings()]
        for row in rows:
            row |= {column: self._files[name] for column, name in row.items() if names_a_file(column) and name}
        return {row.pop("id"): row for row in rows}

    def _add(self, table: type[Row], row: Values) -> int:
        return self._here.scalars(insert(table).returning(table.id), [row]).one()
