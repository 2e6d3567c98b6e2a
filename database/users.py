"""Who may log in. A password is only ever here as its hash."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

from sqlalchemy import delete, select

from database.tables import UserRow
from database.transactions import Transactions


@dataclass(frozen=True)
class User:
    name: str
    role: str
    idle_minutes: int  # after which a login lapses
    password_hash: str = field(repr=False)


class UserReader:
    def __init__(self, catalog: Transactions) -> None:
        self._catalog = catalog

    def all(self) -> list[User]:
        with self._catalog.reading() as session:
            rows = session.scalars(select(UserRow).order_by(UserRow.name))
            return [User(row.name, row.role, row.idle_minutes, row.password_hash) for row in rows]


class Users(UserReader):
    def replace(self, users: Iterable[User]) -> None:
        with self._catalog.writing() as session:
            session.execute(delete(UserRow))
            session.add_all(UserRow(**asdict(user)) for user in users)
