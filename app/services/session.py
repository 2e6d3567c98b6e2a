"""Who is at work in a workspace, what they may do, and the one way in which anything in it is changed."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from getpass import getuser
from math import inf
from threading import RLock
from typing import TYPE_CHECKING

from app.services.causes import AccessCause
from app.services.roles import NOBODY, THE_LINE, Login, Role
from core.errors import BadInput, PegwrightError

if TYPE_CHECKING:
    from app.runtime.station import Station
    from core.motion import Activity
    from database import Catalog, Workspace
    from database.users import User

_PRODUCING = ContextVar("producing", default=False)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Change:
    who: str
    when: datetime
    what: str
    old: str = ""
    new: str = ""


class Session:
    """Services read through `catalog`. Only `change` hands out the workspace that can be written.

    A change and a move each need a technician, unless they say otherwise. With no users, anyone may do anything.
    """

    def __init__(self, catalog: Catalog, who: str, resources: ExitStack) -> None:
        """While there are no users, changes are made in the name of `who`, or else of the system's user."""
        self.catalog, self._resources, self._usual_name = catalog, resources, who or getuser()
        self._lock = RLock()
        self._login: Login | None = None
        self.listeners: list[Callable[[Change], object]] = []  # each is called on the thread that made the change

    @cached_property
    def station(self) -> Station:
        """Started by its first use: most commands need no cell."""
        from app.runtime.station import Station

        return self._resources.enter_context(closing(Station(self._workspace, self._admit)))

    @cached_property
    def has_users(self) -> bool:
        return bool(self.catalog.users.all())

    @property
    def login(self) -> Login | None:
        with self._lock:
            if self._login and self._login.lapsed:
                self._end_login("Logged out after being idle")
            return self._login

    @login.setter
    def login(self, login: Login) -> None:
        self._login = login

    @property
    def who(self) -> str:
        """At the station."""
        return login.name if (login := self.login) else NOBODY if self.has_users else self._usual_name

    @property
    def role(self) -> Role:
        return login.role if (login := self.login) else Role.OPERATOR if self.has_users else Role.ADMINISTRATOR

    @property
    def for_line(self) -> bool:
        """Whether this thread acts for the line. That has no login: a technician has admitted its address."""
        from app.runtime.control import asked_by_line

        return asked_by_line()

    def may(self, role: Role = Role.TECHNICIAN) -> bool:
        return (Role.TECHNICIAN if self.for_line else self.role).covers(role)

    def require(self, what: str, role: Role = Role.TECHNICIAN, old: object = "", new: object = "") -> None:
        """`what` is as for `change`. A refusal goes into the audit trail."""
        if not self.may(role):
            self.note(f"Refused: {what}", str(old), str(new))
            message = f"Only {'an' if role is Role.ADMINISTRATOR else 'a'} {role} may do that. Log in as one."
            raise BadInput(message, AccessCause.ROLE_NEEDED)
        if role is not Role.OPERATOR and not self.for_line and (login := self.login):
            login.renew()

    @contextmanager
    def change(
        self, what: str, old: object = "", new: object = "", role: Role = Role.TECHNICIAN
    ) -> Iterator[Workspace]:
        """`what` says it in the past tense, for a person to read. It is announced only if the block succeeds.

        Its row of the audit trail is committed with the block's first write. If it fails later, another row says so.
        """
        workspace, who = self._workspace, self._actor
        self.require(what, role, old, new)
        with workspace.audit.with_next_write(who, what, str(old), str(new)) as row:
            try:
                yield workspace
            except BaseException as error:
                if row.committed:
                    reason = error.numbered if isinstance(error, PegwrightError) else type(error).__name__
                    self.note(f"Not finished: {what}", new=reason, who=who)
                raise
        if not row.committed:
            self.note(what, str(old), str(new), who)
        change = Change(who, datetime.now(UTC), what, str(old), str(new))
        log.info("%s: %s%s", who, what, f" ({old} -> {new})" if old or new else "")
        for listener in self.listeners:
            listener(change)

    @contextmanager
    def production(self, what: str, role: Role = Role.OPERATOR) -> Iterator[None]:
        """A change that may set the arm going on an operator's word: a run, or the withdrawal after one."""
        token = _PRODUCING.set(True)
        try:
            with self.change(what, role=role):
                yield
        finally:
            _PRODUCING.reset(token)

    def note(self, what: str, old: str = "", new: str = "", who: str = "") -> None:
        """For what stores nothing else. A full disk must not keep anyone from taking control, or from logging in."""
        try:
            self._workspace.audit.add(who or self._actor, what, old, new)
        except PegwrightError as error:
            log.warning("Not in the audit trail: %s. %s", what, error)

    def log_out(self) -> None:
        with self._lock:
            if self.login:
                self._end_login("Logged out")

    def follow_users(self, users: Sequence[User]) -> None:
        """They have been changed, perhaps the one who is logged in."""
        with self._lock:
            self.has_users, login = bool(users), self.login
            if login and (user := next((user for user in users if user.name == login.name), None)):
                login.role = Role(user.role)
                login.max_idle_s = inf if login.max_idle_s == inf else 60 * user.idle_minutes
            else:
                self.log_out()

    @property
    def _workspace(self) -> Workspace:
        return self.catalog.writable()

    @property
    def _actor(self) -> str:
        return THE_LINE if self.for_line else self.who

    def _end_login(self, what: str) -> None:
        login, self._login = self._login, None
        if login:
            self.note(what, login.role, who=login.name)

    def _admit(self, activity: Activity) -> None:
        """The station asks this before every move."""
        doing = activity.doing or type(activity).__name__
        if not _PRODUCING.get():
            self.require("Moved the arm", new=doing)
        if not activity.needs.within_limits:
            self.note("Override: moved the arm with its limits off", new=doing)


class Service:
    """One subject's part of the API. Call it from any thread. A method that takes a `Progress` is slow."""

    def __init__(self, session: Session) -> None:
        self._session, self._catalog, self._change = session, session.catalog, session.change
