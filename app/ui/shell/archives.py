"""Backing up, restoring, exporting and importing, from the menus and by dropping a file on the window."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from app.services.archives import ArchiveInfo, describe_import, file_name_for, is_archive
from app.services.restoring import CHECK_THE_CELL, Restorer
from app.ui.workbench import Workbench
from core.errors import BadInput, PegwrightError
from core.progress import Progress
from database import Connector, Job, Part
from database.archives.merging import Imported
from database.causes import WorkspaceCause
from database.errors import DamagedCatalog
from widgets.common import Level
from widgets.common.dialogs import choose_file, choose_save, confirm
from widgets.common.drops import accept_drops
from widgets.common.messages import Offer
from widgets.shell.archive_dialogs import KINDS, ask_for_backup, progress_dialog
from widgets.shell.frame import Shell

SET_ASIDE = "The present work is set aside, not deleted, and the window opens again."
UNDO_TIP = "Go back to the work that the last restore set aside"


class ArchivesPresenter(QObject):
    def __init__(self, bench: Workbench, shell: Shell, unsaved: Callable[[], str]) -> None:
        """`unsaved` says what closing the window would lose."""
        super().__init__(shell)
        self._unsaved = unsaved
        self._bench, self._shell, earlier = bench, shell, bench.api.restorer.earlier_work
        add = shell.menu.add
        add("Back up...", "content-save-outline", "Save the whole workspace as one file", self._back_up, "Ctrl+B")
        add("Restore a backup...", "backup-restore", "Put a backup in this workspace's place", self._choose_backup)
        add("Undo the restore...", "undo", UNDO_TIP, self._offer_undo).setVisible(bool(earlier))
        add("Import...", "import", "Add the parts, connectors and jobs of a file", self._choose_import, "Ctrl+I")
        tip = "Save it, with all that it needs, as one file for another PC"
        shell.parts.menu.add("Export...", "export", tip, lambda: self._export(bench.part))
        shell.connectors.menu.add("Export...", "export", tip, lambda: self._export(bench.connector))
        shell.jobs.menu.add("Export...", "export", tip, lambda: self._export(bench.job))
        accept_drops(shell, "Drop to import or restore", self._dropped, is_archive)
        if bench.catalog.just_restored:
            QTimer.singleShot(0, self, self._say_restored)  # after the first change of tab, which clears messages
        if notice := bench.catalog.notice:
            QTimer.singleShot(0, self, lambda: bench.say(notice, Level.WARNING))

    def _back_up(self) -> None:
        write = self._bench.api.archives.back_up
        choose_save(self._shell, "Back up the workspace", file_name_for(), partial(self._save, write))

    def _export(self, what: Part | Connector | Job | None) -> None:
        if what:
            write = partial(self._bench.api.archives.export, what)
            choose_save(self._shell, f"Export '{what.name}'", file_name_for(what), partial(self._save, write))

    def _save(self, write: Callable[[Path, Progress], ArchiveInfo], path: Path) -> None:
        def saved(archive: ArchiveInfo) -> None:
            self._bench.say(archive.saved, Level.WARNING if archive.gaps else Level.GOOD)

        self._bench.tasks.submit(f"Saving {path.name}", partial(write, path), saved)

    def _choose_import(self) -> None:
        choose_file(self._shell, "Import", KINDS, lambda path: self._look_into(path, self._import))

    def _choose_backup(self) -> None:
        choose_file(self._shell, "Restore a backup", KINDS, lambda path: self._look_into(path, self._offer_restore))

    def _dropped(self, paths: Sequence[Path]) -> None:
        def take(archive: ArchiveInfo) -> None:
            (self._offer_restore if archive.manifest.kind == "workspace" else self._import)(archive)

        for path in paths:
            self._look_into(path, take)

    def _look_into(self, path: Path, then: Callable[[ArchiveInfo], None]) -> None:
        self._bench.tasks.submit("", lambda _: ArchiveInfo.read(path), then)

    def _import(self, archive: ArchiveInfo) -> None:
        def arrived(imported: list[Imported]) -> None:
            self._bench.choose(**{f"{one.kind}_id": one.id for one in imported})
            text = f"{describe_import(imported)} {archive.warning}"
            self._bench.say(text.strip(), Level.WARNING if archive.gaps else Level.GOOD)

        work = partial(self._bench.api.archives.import_from, archive.path)
        self._bench.tasks.submit(f"Importing {archive.path.name}", work, arrived)

    def _offer_restore(self, archive: ArchiveInfo) -> None:
        archive.require_backup()
        made = f"{archive.manifest.created:%Y-%m-%d at %H:%M}"
        about = f"{archive.path.name} was made on {made}, and holds {archive.contents}. {archive.warning}"
        loss, work = self._unsaved(), partial(self._bench.api.restorer.prepare, archive.path)
        consequence = f"{about.strip()}\n\n{_fate(loss)} {CHECK_THE_CELL}"
        confirm(self._shell, "Restore this backup?", consequence, "Restore", lambda: self._prepare(work, loss))

    def _offer_undo(self) -> None:
        def undo() -> None:
            self._prepare(lambda _: self._bench.api.restorer.prepare_undo(), loss)

        loss = self._unsaved()
        consequence = f"The workspace goes back to what it held before the last restore. {_fate(loss)}"
        confirm(self._shell, "Undo the restore?", consequence, "Go back", undo)

    def _prepare(self, work: Callable[[Progress], Path], accepted_loss: str) -> None:
        if busy := self._bench.why_busy():
            raise BadInput(busy, WorkspaceCause.STILL_NEEDED)
        self._bench.tasks.submit("Restoring", work, partial(self._swap, accepted_loss))

    def _swap(self, accepted_loss: str, other: Path) -> None:
        """Work may have been begun since the question was asked."""
        if busy := self._bench.why_busy():
            again = Offer("Restore now", SET_ASIDE, partial(self._swap, accepted_loss, other))
            self._bench.say(f"The restore is ready, but has not been made. {busy}", Level.WARNING, again)
        elif (loss := self._unsaved()) not in accepted_loss:
            confirm(self._shell, "Restore now?", _fate(loss), "Restore", partial(self._swap, loss, other))
        else:
            self._bench.api.restorer.commit(other)
            self._shell.close()

    def _say_restored(self) -> None:
        if earlier := self._bench.api.restorer.earlier_work:
            text = f"The workspace has been restored. What it held before is kept in {earlier}."
            self._bench.say(text, Level.GOOD, Offer("Undo", UNDO_TIP, self._offer_undo))
        else:
            self._bench.say("The workspace has been restored.", Level.GOOD)


def _fate(loss: str) -> str:
    return f"{SET_ASIDE} {loss} That would be lost." if loss else SET_ASIDE


def rescue(folder: Path, damage: DamagedCatalog) -> bool:
    """Whether a backup has taken its place."""
    reason = str(damage)
    while path := ask_for_backup(reason):
        try:
            with progress_dialog("Restoring") as progress:
                Restorer(folder).restore(path, progress)
        except PegwrightError as error:
            reason = f"{error}\n\n{damage}"
        else:
            return True
    return False
