"""Who is at work in a workspace, and the one way in which anything in it is changed."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from getpass import getuser
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from app.runtime.station import Station
    from database import Catalog, Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Change:
    who: str
    when: datetime
    what: str
    old: str = ""
    new: str = ""


class Session:
    """Services read through `catalog`. Only `change` hands out the workspace that can be written."""

    def __init__(self, catalog: Catalog, who: str, resources: ExitStack) -> None:
        """With no `who`, changes are made in the name of the system's user."""
        self.catalog, self._resources, self.who = catalog, resources, who or getuser()
        self.listeners: list[Callable[[Change], object]] = []  # each is called on the thread that made the change

    @cached_property
    def station(self) -> Station:
        """Started by its first use: most commands need no cell."""
        from app.runtime.station import Station

        return self._resources.enter_context(closing(Station(self._workspace)))

    @property
    def _workspace(self) -> Workspace:
        return self.catalog.writable()

    @contextmanager
    def change(self, what: str, old: object = "", new: object = "") -> Iterator[Workspace]:
        """`what` says it in the past tense, for a person to read. It is announced only if the block succeeds."""
        who = self.who
        yield self._workspace
        change = Change(who, datetime.now(UTC), what, str(old), str(new))
        log.info("%s: %s%s", who, what, f" ({old} -> {new})" if old or new else "")
        for listener in self.listeners:
            listener(change)


class Service:
    """One subject's part of the API. Call it from any thread. A method that takes a `Progress` is slow."""

    def __init__(self, session: Session) -> None:
        self._session, self._catalog, self._change = session, session.catalog, session.change
