"""Logging in, and managing the users. `Session` enforces their roles."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from math import inf
from threading import RLock

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from app.services.causes import AccessCause
from app.services.roles import NOBODY, THE_LINE, Login, Role
from app.services.session import Service
from core.errors import BadInput, GeneralCause
from database.causes import WorkspaceCause
from database.errors import disk_trouble_explained
from database.names import tidy
from database.users import User

MIN_PASSWORD_CHARACTERS = 8
USUAL_IDLE_MINUTES, MAX_IDLE_MINUTES = 10, 480
RECOVERY_FILE = "recover-password"
HASHER = PasswordHasher()

_TURN = RLock()  # each change reads all the users, and writes them back


class AccessService(Service):
    """What takes a password is slow, on purpose."""

    def log_in(self, name: str, password: str, *, lapses: bool = True) -> None:
        """In place of any other login. Unless it `lapses`, it lasts until `log_out`, however long it is idle."""
        session, user = self._session, self._find(name)
        if not (user and _matches(user, password)):
            # An unknown name is left out, since it may be a password in the wrong field.
            session.note("Refused: Logged in", new=user.name if user else "an unknown name")
            raise BadInput("The name or the password is wrong. Try again.", AccessCause.LOGIN_FAILED)
        session.log_out()
        session.login = Login(user.name, Role(user.role), 60 * user.idle_minutes if lapses else inf)
        session.note("Logged in", new=user.role)

    def log_out(self) -> None:
        self._session.log_out()

    def add(self, name: str, role: Role, password: str, idle_minutes: int = USUAL_IDLE_MINUTES) -> None:
        """The first must be an administrator. Roles are enforced from then on, and that user is logged in."""
        name, session = tidy(name), self._session
        with _TURN:
            session.require(what := f"Added the user '{name}'", Role.ADMINISTRATOR)
            if self._find(name) or name.casefold() in (NOBODY, THE_LINE):
                raise BadInput(f"The name '{name}' is taken. Choose another.", WorkspaceCause.NAME_TAKEN)
            user, others = User(name, role, idle_minutes, _hashed(password)), self._catalog.users.all()
            self._keep([*others, user], what, new=_rights(user))
            if not others:
                self.log_in(name, password)

    def set_rights(self, name: str, role: Role | None = None, idle_minutes: int | None = None) -> None:
        """What is left out stays."""
        with _TURN:
            old = self._named(name)
            minutes = old.idle_minutes if idle_minutes is None else idle_minutes
            if (new := replace(old, role=role or old.role, idle_minutes=minutes)) != old:
                self._keep(self._with(new), f"Changed the user '{old.name}'", _rights(old), _rights(new))

    def set_password(self, name: str, password: str) -> None:
        """One's own, or as an administrator anyone's."""
        with _TURN:
            user, login = self._named(name), self._session.login
            role = Role.OPERATOR if login and login.name == user.name else Role.ADMINISTRATOR
            self._session.require(what := f"Set the password of '{user.name}'", role)
            self._keep(self._with(replace(user, password_hash=_hashed(password))), what, role=role)

    def remove(self, name: str) -> None:
        """Without the last, the workspace asks for no login again."""
        with _TURN:
            user = self._named(name)
            others = [other for other in self._catalog.users.all() if other != user]
            self._keep(others, f"Removed the user '{user.name}'", _rights(user))

    def require_recovery(self, name: str) -> None:
        """A file in the workspace stands in for the login: whoever can make it could edit the catalog anyway."""
        user, proof = self._named(name), self._catalog.folder / RECOVERY_FILE
        if not proof.is_file():
            self._session.note(f"Refused: Override: recovered the password of '{user.name}'")
            message = f"To show that you may change this workspace's files, make an empty file {proof}, and try again."
            raise BadInput(message, AccessCause.RECOVERY_UNCONFIRMED)

    def recover(self, name: str, password: str) -> None:
        """For a lost password. It uses up the file that `require_recovery` asks for."""
        with _TURN:
            self.require_recovery(name)
            user = replace(self._named(name), password_hash=_hashed(password))
            with disk_trouble_explained(self._catalog.folder):
                (self._catalog.folder / RECOVERY_FILE).unlink()
            self._keep(self._with(user), f"Override: recovered the password of '{user.name}'", role=Role.OPERATOR)

    def _keep(
        self, users: Sequence[User], what: str, old: str = "", new: str = "", role: Role = Role.ADMINISTRATOR
    ) -> None:
        with self._change(what, old, new, role) as workspace:
            if users and all(user.role != Role.ADMINISTRATOR for user in users):
                message = "That would leave no administrator. Make one first."
                raise BadInput(message, AccessCause.ADMINISTRATOR_NEEDED)
            if not all(1 <= user.idle_minutes <= MAX_IDLE_MINUTES for user in users):
                raise BadInput(f"Give an idle time of 1 to {MAX_IDLE_MINUTES} minutes.", GeneralCause.WRONG_USAGE)
            workspace.users.replace(users)
            self._session.follow_users(users)

    def _with(self, changed: User) -> list[User]:
        return [changed if user.name == changed.name else user for user in self._catalog.users.all()]

    def _find(self, name: str) -> User | None:
        wanted = " ".join(unicodedata.normalize("NFC", name).split()).casefold()
        return next((user for user in self._catalog.users.all() if user.name.casefold() == wanted), None)

    def _named(self, name: str) -> User:
        if user := self._find(name):
            return user
        raise BadInput("This workspace has no user of that name. Check the list.", WorkspaceCause.NOT_IN_CATALOG)


def require_same(password: str, again: str) -> str:
    if password != again:
        raise BadInput("The two passwords differ. Type both again.", AccessCause.PASSWORD_UNUSABLE)
    return password


def _rights(user: User) -> str:
    return f"{user.role}, idle for at most {user.idle_minutes} min"


def _encoded(password: str) -> bytes:
    """Two keyboards may spell one letter differently."""
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")


def _hashed(password: str) -> str:
    if len(password) < MIN_PASSWORD_CHARACTERS:
        message = f"That password is too short. Choose one of at least {MIN_PASSWORD_CHARACTERS} characters."
        raise BadInput(message, AccessCause.PASSWORD_UNUSABLE)
    return HASHER.hash(_encoded(password))


def _matches(user: User, password: str) -> bool:
    try:
        return HASHER.verify(user.password_hash, _encoded(password))
    except (VerificationError, InvalidHashError, UnicodeError):
        return False
