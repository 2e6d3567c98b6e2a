"""Backing up, restoring, exporting and importing, from the menus and by dropping a file on the window."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from app.services import archives
from app.services.archives import swap_closed, unpack_backup
from app.ui.workbench import Workbench
from core.errors import BadInput, PegwrightError
from core.progress import Progress
from database import Connector, Job, Part
from database.archives.file import Manifest
from database.archives.merging import Imported
from database.errors import DamagedCatalog
from database.folder import commit_restore, earlier_work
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
        self._bench, self._shell, self._folder = bench, shell, bench.workspace.folder
        add = shell.menu.add
        add("Back up...", "content-save-outline", "Save the whole workspace as one file", self._back_up, "Ctrl+B")
        add("Restore a backup...", "backup-restore", "Put a backup in this workspace's place", self._choose_backup)
        add("Undo the restore...", "undo", UNDO_TIP, self._offer_undo).setVisible(bool(earlier_work(self._folder)))
        add("Import...", "import", "Add the parts, connectors and jobs of a file", self._choose_import, "Ctrl+I")
        tip = "Save it, with all that it needs, as one file for another PC"
        shell.parts.menu.add("Export...", "export", tip, lambda: self._export(bench.part))
        shell.connectors.menu.add("Export...", "export", tip, lambda: self._export(bench.connector))
        shell.jobs.menu.add("Export...", "export", tip, lambda: self._export(bench.job))
        accept_drops(shell, "Drop to import or restore", self._dropped, archives.is_archive)
        if bench.workspace.just_restored:
            QTimer.singleShot(0, self, self._say_restored)  # after the first change of tab, which clears messages

    def _back_up(self) -> None:
        write = partial(archives.back_up, self._bench.workspace)
        choose_save(self._shell, "Back up the workspace", archives.file_name_for(), partial(self._save, write))

    def _export(self, what: Part | Connector | Job | None) -> None:
        if what:
            write = partial(archives.export, self._bench.workspace, what)
            choose_save(self._shell, f"Export '{what.name}'", archives.file_name_for(what), partial(self._save, write))

    def _save(self, write: Callable[[Path, Progress], Manifest], path: Path) -> None:
        def saved(manifest: Manifest) -> None:
            text = f"Saved {archives.contents_of(manifest)} in {path}. {archives.gaps_in(manifest)}"
            self._bench.say(text.strip(), Level.WARNING if manifest.left_out else Level.GOOD)

        self._bench.tasks.submit(f"Saving {path.name}", partial(write, path), saved)

    def _choose_import(self) -> None:
        choose_file(self._shell, "Import", KINDS, lambda path: self._look_into(path, self._import))

    def _choose_backup(self) -> None:
        choose_file(self._shell, "Restore a backup", KINDS, lambda path: self._look_into(path, self._offer_restore))

    def _dropped(self, paths: Sequence[Path]) -> None:
        def take(path: Path, manifest: Manifest) -> None:
            (self._offer_restore if manifest.kind == "workspace" else self._import)(path, manifest)

        for path in paths:
            self._look_into(path, take)

    def _look_into(self, path: Path, then: Callable[[Path, Manifest], None]) -> None:
        self._bench.tasks.submit("", lambda _: archives.manifest_of(path), partial(then, path))

    def _import(self, path: Path, manifest: Manifest) -> None:
        def arrived(imported: list[Imported]) -> None:
            self._bench.reload(**{f"{one.kind}_id": one.id for one in imported})
            text = f"{archives.arrivals(imported)} {archives.gaps_in(manifest)}"
            self._bench.say(text.strip(), Level.WARNING if manifest.left_out else Level.GOOD)

        work = partial(archives.import_from, self._bench.workspace, path)
        self._bench.tasks.submit(f"Importing {path.name}", work, arrived)

    def _offer_restore(self, path: Path, manifest: Manifest) -> None:
        archives.require_backup(path, manifest)
        made, held = f"{manifest.created:%Y-%m-%d at %H:%M}", archives.contents_of(manifest)
        about = f"{path.name} was made on {made}, and holds {held}. {archives.gaps_in(manifest)}"
        loss, work = self._unsaved(), partial(archives.unpack_backup, self._folder, path)
        consequence = f"{about.strip()}\n\n{_fate(loss)} {archives.CHECK_THE_CELL}"
        confirm(self._shell, "Restore this backup?", consequence, "Restore", lambda: self._prepare(work, loss))

    def _offer_undo(self) -> None:
        def undo() -> None:
            self._prepare(lambda _: archives.checked_earlier_work(self._folder), loss)

        loss = self._unsaved()
        consequence = f"The workspace goes back to what it held before the last restore. {_fate(loss)}"
        confirm(self._shell, "Undo the restore?", consequence, "Go back", undo)

    def _prepare(self, work: Callable[[Progress], Path], accepted_loss: str) -> None:
        if busy := self._busy:
            raise BadInput(busy)
        self._bench.tasks.submit("Restoring", work, partial(self._swap, accepted_loss))

    def _swap(self, accepted_loss: str, other: Path) -> None:
        """Work may have been begun since the question was asked."""
        if busy := self._busy:
            again = Offer("Restore now", SET_ASIDE, partial(self._swap, accepted_loss, other))
            self._bench.say(f"The restore is ready, but has not been made. {busy}", Level.WARNING, again)
        elif (loss := self._unsaved()) not in accepted_loss:
            confirm(self._shell, "Restore now?", _fate(loss), "Restore", partial(self._swap, loss, other))
        else:
            commit_restore(self._folder, other)
            self._shell.close()

    @property
    def _busy(self) -> str:
        if self._bench.station.status().doing is not None:
            return "The arm is at work. Wait for it, or press Stop."
        task = self._bench.tasks.in_front
        return f"{task.title} is not finished. Wait for it, or press Cancel at the bottom right." if task else ""

    def _say_restored(self) -> None:
        if earlier := earlier_work(self._folder):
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
                swap_closed(folder, partial(unpack_backup, folder, path, progress))
        except PegwrightError as error:
            reason = f"{error}\n\n{damage}"
        else:
            return True
    return False
