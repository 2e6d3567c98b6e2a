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

from core.errors import PegwrightError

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
        """`what` says it in the past tense, for a person to read. It is announced only if the block succeeds.

        Its row of the audit trail is committed with the block's first write. If it fails later, another row says so.
        """
        who, workspace = self.who, self._workspace
        with workspace.audit.with_next_write(who, what, str(old), str(new)) as row:
            try:
                yield workspace
            except BaseException as error:
                if row.committed:
                    reason = error.numbered if isinstance(error, PegwrightError) else type(error).__name__
                    self._note(who, f"Not finished: {what}", new=reason)
                raise
        if not row.committed:
            self._note(who, what, str(old), str(new))
        change = Change(who, datetime.now(UTC), what, str(old), str(new))
        log.info("%s: %s%s", who, what, f" ({old} -> {new})" if old or new else "")
        for listener in self.listeners:
            listener(change)

    def _note(self, who: str, what: str, old: str = "", new: str = "") -> None:
        """For what stores nothing else. A full disk must not keep anyone from taking control, or from logging in."""
        try:
            self._workspace.audit.add(who, what, old, new)
        except PegwrightError as error:
            log.warning("Not in the audit trail: %s: %s. %s", who, what, error)


class Service:
    """One subject's part of the API. Call it from any thread. A method that takes a `Progress` is slow."""

    def __init__(self, session: Session) -> None:
        self._session, self._catalog, self._change = session, session.catalog, session.change
