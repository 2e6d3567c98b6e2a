"""The settings of the link to a line, by their subjects."""

from typing import Any

from sqlalchemy import select

from database.tables import LineRow
from database.transactions import Transactions


class LineReader:
    def __init__(self, catalog: Transactions) -> None:
        self._catalog = catalog

    def settings(self, subject: str) -> dict[str, Any]:
        with self._catalog.reading() as session:
            return (session.scalar(select(LineRow.settings)) or {}).get(subject, {})


class Line(LineReader):
    def keep(self, subject: str, settings: dict[str, Any]) -> None:
        with self._catalog.writing() as session:
            session.add(row := session.scalar(select(LineRow)) or LineRow(settings={}))
            row.settings = row.settings | {subject: settings}
