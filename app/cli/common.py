"""What every command shares. Results go to standard output as JSON lines, and all else to standard error."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer
from platformdirs import user_data_path

from app import api as app_api
from app.api import Pegwright
from core.progress import Progress

if TYPE_CHECKING:
    from database import Workspace

USUAL_WORKSPACE = user_data_path("pegwright", appauthor=False) / "workspace"


def emit(row: Mapping[str, object]) -> None:
    print(json.dumps(row, allow_nan=False), flush=True)


def say(text: str) -> None:
    """A name in it cannot steer the terminal."""
    print(re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f]", "?", text), file=sys.stderr, flush=True)


def open_api(context: typer.Context) -> Pegwright:
    """On the workspace that `--workspace` names. It closes when the command ends, or with `context.close()`."""
    from app.runtime.log_file import logging_to

    api = context.with_resource(app_api.open_workspace(context.obj))
    foreseen = typer.Exit, typer.Abort, typer.BadParameter
    if context.with_resource(logging_to(api.catalog.folder, foreseen=foreseen, doing=context.command_path)):
        say("Pegwright crashed the last time that it ran here. The command `pegwright support` packs up its log.")
    return api


def open_workspace(context: typer.Context) -> Workspace:
    return open_api(context).session._workspace


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """With the time left, on a terminal. A log or a pipe gets nothing."""
    if not sys.stderr.isatty():
        yield Progress()
        return
    from rich import progress as rich
    from rich.console import Console

    doing = rich.TextColumn("{task.description}", markup=False)
    columns = doing, rich.BarColumn(), rich.TaskProgressColumn(), rich.TimeRemainingColumn(compact=True)
    with rich.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=1)
        yield Progress(lambda share, doing: bar.update(task, completed=share, description=doing))
