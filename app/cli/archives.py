"""Backing up, restoring, exporting and importing."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.common import emit, open_workspace, progress_bar, say
from core.errors import BadInput

if TYPE_CHECKING:
    from database import Workspace
    from database.archives.file import Manifest

commands = typer.Typer()

Source = Annotated[Path, typer.Argument(metavar="FILE", help="A .pegwright file.")]
Target = Annotated[Path, typer.Argument(metavar="FILE", help="The .pegwright file to write, or a folder for it.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")]


@commands.command()
def backup(context: typer.Context, file: Target, overwrite: Overwrite = False) -> None:
    """Save the whole workspace as one file."""
    from app.services.archives import back_up, file_name_for

    workspace, path = _existing(context), _target(file, file_name_for(), overwrite)
    with progress_bar() as progress:
        manifest = back_up(workspace, path, progress)
    _report(path, manifest)


@commands.command()
def restore(context: typer.Context, file: Source) -> None:
    """Put a backup in the workspace's place. The present work is set aside, not deleted."""
    from app.services.archives import CHECK_THE_CELL, gaps_in, manifest_of, unpack_backup

    manifest = manifest_of(file)
    with progress_bar() as progress:
        _swap(context.obj, lambda: unpack_backup(context.obj, file, progress))
    say(f"{CHECK_THE_CELL} {gaps_in(manifest)}".strip())


@commands.command()
def undo_restore(context: typer.Context) -> None:
    """Go back to the work that the last restore set aside. The present work is set aside in turn."""
    from app.services.archives import checked_earlier_work

    _swap(context.obj, lambda: checked_earlier_work(context.obj))


@commands.command()
def export(
    context: typer.Context,
    kind: Annotated[Literal["part", "connector", "job"], typer.Argument(case_sensitive=False, help="What to export.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="Its name in the catalog.")],
    file: Target,
    overwrite: Overwrite = False,
) -> None:
    """Save a part, a connector or a job, with all that it needs, as one file."""
    from app.services import archives

    workspace = _existing(context)
    shelf = workspace.parts if kind == "part" else workspace.jobs if kind == "job" else workspace.connectors
    what = shelf.named(name)
    path = _target(file, archives.file_name_for(what), overwrite)
    with progress_bar() as progress:
        manifest = archives.export(workspace, what, path, progress)
    _report(path, manifest)


@commands.command("import")
def import_(context: typer.Context, file: Source) -> None:
    """Add the parts, connectors and jobs of a file. A name that is taken gets a number."""
    from app.services.archives import gaps_in, import_from, manifest_of

    manifest = manifest_of(file)
    with progress_bar() as progress:
        imported = import_from(open_workspace(context), file, progress)
    for one in imported:
        emit({"kind": one.kind, "name": one.name, "former_name": one.former_name})
    if gaps := gaps_in(manifest):
        say(gaps)


def _existing(context: typer.Context) -> Workspace:
    """A slip in --workspace must not pass for a backup."""
    from database.folder import STORE

    if not (context.obj / STORE).is_dir():
        raise BadInput(f"There is no workspace in {context.obj}. Check --workspace.")
    return open_workspace(context)


def _target(file: Path, usual_name: str, overwrite: bool) -> Path:
    from app.services.archives import is_archive
    from database.archives.file import SUFFIX

    path = file / usual_name if file.is_dir() else file if is_archive(file) else file.with_name(file.name + SUFFIX)
    if path.exists() and not overwrite:
        raise BadInput(f"{path} already exists. Choose another name, or add --overwrite.")
    return path


def _report(path: Path, manifest: Manifest) -> None:
    from app.services.archives import contents_of, gaps_in

    say(f"Saved {contents_of(manifest)} in {path}. {gaps_in(manifest)}".strip())
    emit({"file": str(path), "bytes": path.stat().st_size, "left_out": manifest.left_out})


def _swap(folder: Path, prepare: Callable[[], Path]) -> None:
    from app.services.archives import swap_closed

    if kept := swap_closed(folder, prepare):
        say(f"The work that was here is kept in {kept}. To go back to it, run: pegwright undo-restore")
    emit({"workspace": str(folder), "set_aside": kept and str(kept)})
