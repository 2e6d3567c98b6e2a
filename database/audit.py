"""The audit trail. Rows are only ever added, and each one's digest covers the digest of the row before it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import Row, insert, or_, select, text
from sqlalchemy.orm import Session

from database.names import printable
from database.tables import AUDIT
from database.transactions import Rider, Transactions

PAGE = 200
MAX_CHARACTERS = 100_000  # of one value, so that a row always fits into an archive


class Entry(NamedTuple):
    number: int
    who: str
    when: str  # ISO 8601 in UTC, as it was hashed
    what: str
    old: str
    new: str
    digest: str


@dataclass(frozen=True)
class Chain:
    count: int
    digest: str  # of the last row
    fault: str  # the first place at which it is broken, if there is one


class AuditReader:
    """Each call is one transaction, and may come from any thread."""

    def __init__(self, catalog: Transactions) -> None:
        self._catalog = catalog

    def newest(self, words: str = "", limit: int = PAGE, before: int | None = None) -> list[Entry]:
        """Those that hold the `words`, the newest first, from just before that number."""
        query = select(AUDIT).where(*_holding(words)).order_by(AUDIT.c.id.desc()).limit(limit)
        with self._catalog.reading() as session:
            return list(map(_entry, session.execute(query if before is None else query.where(AUDIT.c.id < before))))

    def every(self, words: str = "") -> Iterator[Entry]:
        """The oldest first, in many short transactions."""
        rest = query = select(AUDIT).where(*_holding(words)).order_by(AUDIT.c.id).limit(5 * PAGE)
        while True:
            with self._catalog.reading() as session:
                page = list(map(_entry, session.execute(rest)))
            if not page:
                return
            yield from page
            rest = query.where(AUDIT.c.id > page[-1].number)

    def check(self, known_digest: str = "") -> Chain:
        """A digest that was noted elsewhere must still be there. Only that shows a chain that was computed anew."""
        count, digest, fault, seen = 0, "", "", not known_digest
        with self._catalog.reading() as session:
            rows = session.execute(select(AUDIT).order_by(AUDIT.c.id).execution_options(yield_per=5 * PAGE))
            for count, entry in enumerate(map(_entry, rows), 1):
                if not fault and entry.number != count:
                    fault = f"Row {count} has been removed or moved."
                if not fault and entry.digest != _digest(digest, *entry[:-1]):
                    fault = f"Row {count} has been changed or moved."
                digest, seen = entry.digest, seen or entry.digest == known_digest
            if not fault and (issued := _issued(session)) != count:
                fault = f"It holds {count} rows, and {issued} were written."
        return Chain(count, digest, fault or ("" if seen else "No row has the digest that was given."))


class Audit(AuditReader):
    def add(self, who: str, what: str, old: str = "", new: str = "") -> None:
        with self._catalog.writing() as session:
            _append(session, who, what, old, new)

    def with_next_write(self, who: str, what: str, old: str, new: str) -> AbstractContextManager[Rider]:
        """The row goes into this thread's next transaction, so that no kill leaves a change without it."""
        return self._catalog.carrying(lambda session: _append(session, who, what, old, new))

    def catch_up(self, later: AuditReader) -> bool:
        """Take over the further rows of a trail that began as this one did. Says whether it is such a trail."""
        ours, theirs = self.check(), later.check()
        if ours.fault or theirs.fault or (ours.count and later.check(ours.digest).fault):
            return False
        further = islice(later.every(), ours.count, None)
        with self._catalog.writing() as session:
            while page := list(islice(further, 5 * PAGE)):
                session.execute(insert(AUDIT), [dict(zip(AUDIT.c.keys(), entry, strict=True)) for entry in page])
        return True


def _append(session: Session, who: str, *values: str) -> None:
    previous = session.scalar(select(AUDIT.c.digest).order_by(AUDIT.c.id.desc()).limit(1)) or ""
    who, *texts = (printable(value[:MAX_CHARACTERS]) for value in (who, *values))
    fields = _issued(session) + 1, who, datetime.now(UTC).isoformat(timespec="milliseconds"), *texts
    session.execute(insert(AUDIT).values((*fields, _digest(str(previous), *fields))))


def _issued(session: Session) -> int:
    """SQLite's counter outlasts the rows, and so shows that the newest are gone."""
    counter = "SELECT CAST(seq AS INTEGER) AS number FROM sqlite_sequence WHERE name = 'audit'"
    return session.scalar(text(f"SELECT max(number) FROM ({counter} UNION SELECT max(id) FROM audit)")) or 0


def _digest(previous: str, *fields: object) -> str:
    return sha256(json.dumps([previous, *fields]).encode()).hexdigest()


def _entry(row: Row[Any]) -> Entry:
    """An edited row may hold anything."""
    return Entry(row[0], *map(str, row[1:]))


def _holding(words: str) -> list[Any]:
    columns = AUDIT.c.who, AUDIT.c.what, AUDIT.c.old, AUDIT.c.new
    return [or_(*(column.icontains(word, autoescape=True) for column in columns)) for word in printable(words).split()]
