"""Backing up, restoring, exporting and importing, and the support bundle."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.common import emit, given_login, open_api, progress_bar, say
from core.errors import BadInput

if TYPE_CHECKING:
    from app.api import Pegwright
    from app.services.archives import ArchiveInfo

commands = typer.Typer()

Source = Annotated[Path, typer.Argument(metavar="FILE", help="A .pegwright file.")]
Target = Annotated[Path, typer.Argument(metavar="FILE", help="The .pegwright file to write, or a folder for it.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the file, unless the new one lacks something.")]


@commands.command()
def backup(context: typer.Context, file: Target, overwrite: Overwrite = False) -> None:
    """Save the whole workspace as one file."""
    from app.services.archives import file_name_for

    api, path = _open_existing(context), _target(file, file_name_for(), overwrite)
    with progress_bar() as progress:
        saved = api.archives.back_up(path, progress)
    _report(saved)


@commands.command()
def restore(context: typer.Context, file: Source) -> None:
    """Put a backup in the workspace's place. The present work is set aside, not deleted."""
    from app.services.archives import ArchiveInfo
    from app.services.restoring import CHECK_THE_CELL, Restorer

    backup, restorer = ArchiveInfo.read(file), Restorer(context.obj, *given_login(context) or ())
    with progress_bar() as progress:
        set_aside = restorer.restore(file, progress)
    say(f"Restored {backup.contents}. {backup.warning}".strip())
    say(CHECK_THE_CELL)
    _report_swap(context.obj, set_aside)


@commands.command()
def undo_restore(context: typer.Context) -> None:
    """Go back to the work that the last restore set aside. The present work is set aside in turn."""
    from app.services.restoring import Restorer

    _report_swap(context.obj, Restorer(context.obj, *given_login(context) or ()).undo())


@commands.command()
def export(
    context: typer.Context,
    kind: Annotated[Literal["part", "connector", "job"], typer.Argument(case_sensitive=False, help="What to export.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="Its name in the catalog.")],
    file: Target,
    overwrite: Overwrite = False,
) -> None:
    """Save a part, a connector or a job, with all that it needs, as one file."""
    from app.services.archives import file_name_for

    api = _open_existing(context)
    what = getattr(api.catalog, f"{kind}s").named(name)
    path = _target(file, file_name_for(what), overwrite)
    with progress_bar() as progress:
        saved = api.archives.export(what, path, progress)
    _report(saved)


@commands.command("import")
def import_(context: typer.Context, file: Source) -> None:
    """Add the parts, connectors and jobs of a file. A name that is taken gets a number."""
    from app.services.archives import ArchiveInfo

    warning, api = ArchiveInfo.read(file).warning, open_api(context)
    with progress_bar() as progress:
        imported = api.archives.import_from(file, progress)
    if warning:
        say(f"{file.name} has been imported. {warning}")
    for one in imported:
        emit({"kind": one.kind, "name": one.name, "former_name": one.former_name})


@commands.command()
def support(
    context: typer.Context,
    file: Annotated[Path | None, typer.Argument(help="A zip file. By default it goes into the workspace.")] = None,
) -> None:
    """Save the log, the versions and the cell's settings in one file, with no photo and no password."""
    emit({"bundle": str(open_api(context, read_only=True).support.save_bundle(file))})


def _open_existing(context: typer.Context) -> Pegwright:
    """A slip in --workspace must not pass for a backup."""
    from database.causes import WorkspaceCause
    from database.folder import holds_work

    if not holds_work(context.obj):
        raise BadInput(f"There is no workspace in {context.obj}. Check --workspace.", WorkspaceCause.NO_WORKSPACE)
    return open_api(context, read_only=True)


def _target(file: Path, usual_name: str, overwrite: bool) -> Path:
    from app.services.archives import is_archive
    from database.archives.file import SUFFIX
    from database.causes import WorkspaceCause

    path = file / usual_name if file.is_dir() else file if is_archive(file) else file.with_name(file.name + SUFFIX)
    if path.exists() and not overwrite:
        raise BadInput(f"{path} already exists. Choose another name, or add --overwrite.", WorkspaceCause.ARCHIVE_KEPT)
    return path


def _report(saved: ArchiveInfo) -> None:
    say(saved.saved)
    emit({"file": str(saved.path), "bytes": saved.path.stat().st_size, "left_out": len(saved.gaps)})


def _report_swap(folder: Path, set_aside: Path | None) -> None:
    if set_aside:
        say(f"The work that was here is kept in {set_aside}. To go back to it, run: pegwright undo-restore")
    emit({"workspace": str(folder), "set_aside": set_aside and str(set_aside)})
