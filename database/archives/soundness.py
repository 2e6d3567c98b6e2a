"""Whether every row of a catalog is one that the program could have written."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import TypeAdapter
from sqlalchemy import Connection, Double, Integer, LargeBinary, String, Table, exists, select

from core.errors import BadInput
from core.progress import Progress
from database.names import tidy
from database.store import NAME, named_files
from database.tables import ConnectorRow, JobRow, PartRow, RevisionRow, Row
from database.units import StepResult

UNSOUND = ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError, BadInput

_SHAPES: dict[str, Any] = {  # of the JSON columns that have no decoder
    "choice": dict,
    "clicks": list[tuple[float, float, bool]],
    "details": dict,
    "landmarks": list[str],
    "marks": list[tuple[float, str]],
    "report": dict,
    "settings": dict,
    "step_results": list[StepResult],
    "symmetry": dict,
    "under_way": dict[Literal["versions", "dry", "unit"], dict[str, str] | bool],
    "versions": dict[str, str],
}


def require_sound(connection: Connection, progress: Progress) -> None:
    """Raises one of `UNSOUND`, as a column's decoder does when it is given nonsense."""
    for table in progress.over(Row.metadata.sorted_tables, "Checking the records"):
        _require_values(connection, table)
    files = connection.scalars(named_files()).all()
    if len(set(files)) < len(files) or not all(map(NAME.fullmatch, files)):
        raise ValueError("A stored file's name is not one that we give")
    for named in (PartRow, ConnectorRow, JobRow):
        for name in connection.scalars(select(named.name)):
            tidy(name)
    if connection.scalar(select(JobRow.id).where(~exists().where(RevisionRow.job_id == JobRow.id))):
        raise ValueError("A job has no revision")


def _require_values(connection: Connection, table: Table) -> None:
    """Reading a row runs its decoders. The rest need a look too, since SQLite takes any value into any column."""
    simple = Integer, Double, String, LargeBinary
    kinds = [column.type.python_type if isinstance(column.type, simple) else Any for column in table.c]
    shapes = [_SHAPES.get(column.name, kind) | None for column, kind in zip(table.c, kinds, strict=True)]
    expected: TypeAdapter[object] = TypeAdapter(tuple[*shapes])  # type: ignore[valid-type]
    for row in connection.execute(select(table)):
        expected.validate_python(tuple(row))
