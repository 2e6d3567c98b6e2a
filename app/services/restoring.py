"""Putting a backup, or earlier work, in a workspace's place. What comes from a file moves no real arm unchecked."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from getpass import getuser
from pathlib import Path

from pydantic import ValidationError

from app.runtime.cell_devices import remembered_choice
from app.runtime.cell_setup import SIMULATED
from app.runtime.log_file import logging_to
from app.services.access import AccessService
from app.services.archives import ArchiveInfo
from app.services.roles import Role
from app.services.session import Session
from app.services.wording import counted
from core.errors import BadInput
from core.progress import Progress
from database import Catalog, Workspace
from database.archives.file import Archive
from database.archives.soundness import UNSOUND
from database.archives.unpacking import unpack
from database.causes import WorkspaceCause
from database.errors import DamagedCatalog, WorkspaceError
from database.folder import (
    clear_scratch,
    commit_restore,
    earlier_work,
    finish_restore,
    holds_work,
    locked,
    scratch_folder,
)

CHECK_THE_CELL = (
    "A real arm makes no automatic move until it has been shown home and the table, and has passed the bump check."
)
RESTORED, UNDONE = "Restored a backup", "Undid a restore"

log = logging.getLogger(__name__)


class Restorer:
    """It works on the folder, since the workspace in it need not be able to open.

    The incoming workspace is prepared beside the present one, and the change is recorded in it, in the name of `who`.
    """

    def __init__(self, folder: Path, who: str = "", password: str = "", *, session: Session | None = None) -> None:
        """If it has users, an administrator is needed: the `session`'s if it is open, or else `who` by `password`."""
        self._folder, self._who, self._password, self._session = folder, who, password, session

    @property
    def earlier_work(self) -> Path | None:
        """What the last restore set aside."""
        return earlier_work(self._folder)

    def restore(self, path: Path, progress: Progress) -> Path | None:
        """For a workspace that is closed. Gives where its work was set aside, if it had any."""
        self._log_in(RESTORED)
        return self._swap(lambda: self.prepare(path, progress))

    def undo(self) -> Path | None:
        """Likewise."""
        self._log_in(UNDONE)
        return self._swap(self.prepare_undo)

    def prepare(self, path: Path, progress: Progress) -> Path:
        """Gives a checked workspace for `commit`. The caller has the present one open."""
        self._require(RESTORED)
        ArchiveInfo.read(path).require_backup()
        with Archive(path) as archive, scratch_folder(self._folder) as unpacked:
            unpack(archive, unpacked, progress)
            with self._taking_up(unpacked, RESTORED, path) as workspace:
                try:
                    remembered_choice(workspace)
                except ValidationError as error:
                    raise archive.damaged("its choice of devices") from error
                _forget_layouts(workspace)
        return unpacked

    def prepare_undo(self) -> Path:
        """Likewise."""
        self._require(UNDONE)
        if not (earlier := self.earlier_work):
            message = "No restore has set any work aside in this workspace, so there is nothing to go back to."
            raise BadInput(message, WorkspaceCause.NOTHING_TO_UNDO)
        with self._taking_up(earlier, UNDONE, earlier):
            return earlier

    def commit(self, prepared: Path) -> None:
        """It takes the workspace's place when that is next opened."""
        self._require(RESTORED)
        commit_restore(self._folder, prepared)

    def _require(self, what: str) -> None:
        if self._session:
            self._session.require(what, Role.ADMINISTRATOR)
            self._who = self._session.who

    def _log_in(self, what: str) -> None:
        """A catalog that cannot be read has no users to ask for, and must still be mended."""
        if not self._has_users():
            return
        with suppress(DamagedCatalog), Workspace(self._folder) as workspace:
            session = Session(workspace, "", ExitStack())
            if self._who:
                AccessService(session).log_in(self._who, self._password)
            session.require(what, Role.ADMINISTRATOR)
            self._who = session.who

    def _has_users(self) -> bool:
        if holds_work(self._folder):
            with suppress(WorkspaceError, *UNSOUND), Catalog(self._folder) as present:
                return bool(present.users.all())
        return False

    def _swap(self, prepare: Callable[[], Path]) -> Path | None:
        with locked(self._folder), logging_to(self._folder, "a restore"):
            finish_restore(self._folder)
            clear_scratch(self._folder)
            self.commit(prepare())
            before = self.earlier_work
            finish_restore(self._folder)
            return None if self.earlier_work == before else self.earlier_work

    @contextmanager
    def _taking_up(self, folder: Path, what: str, source: Path) -> Iterator[Workspace]:
        """Opening it refuses one that is damaged or newer. A real camera may have been moved since it was in use."""
        with Workspace(folder) as opened:
            who, left_behind = self._who or getuser(), self._carry_over(opened)
            yield opened
            in_use = {stored.cell: stored for stored in reversed(opened.cells.calibrations())}
            for cell, stored in in_use.items():
                if cell not in SIMULATED:
                    opened.cells.mark_restored(stored.id)
            opened.audit.add(who, what, left_behind, str(source.absolute()))
            log.info("%s: %s (%s)", who, what, source.absolute())

    def _carry_over(self, incoming: Workspace) -> str:
        """Going back to a backup takes back neither the users nor the audit trail. Says what is left behind."""
        if not holds_work(self._folder):
            return ""
        try:
            with Catalog(self._folder) as present:
                if users := present.users.all():
                    incoming.users.replace(users)
                if incoming.audit.catch_up(present.audit) or not (chain := present.audit.check()).digest:
                    return ""
        except (WorkspaceError, *UNSOUND):
            return "A catalog that could not be read"
        return (
            f"Another audit trail, of {counted(chain.count, 'row')} that end in {chain.digest}. {chain.fault}".strip()
        )


def _forget_layouts(workspace: Workspace) -> None:
    """They may be another cell's. The boxes stay, since they only ever hold the arm back."""
    for arm in workspace.cells.arms() - {cell.arm for cell in SIMULATED}:
        if layout := workspace.cells.taught(arm):
            workspace.cells.teach(arm, replace(layout, home=None, table=None))
