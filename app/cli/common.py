"""What every command shares. Results go to standard output as JSON lines, and all else to standard error."""

from __future__ import annotations

import errno
import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

import typer
from platformdirs import user_data_path

from app.api import Pegwright, open_workspace
from core.errors import BadInput, GeneralCause
from core.progress import Progress

USUAL_WORKSPACE = user_data_path("pegwright", appauthor=False) / "workspace"


class ReaderGone(typer.Exit):
    """Whoever read the results has had enough, as `head` has. The command ends, and that is no failure."""


def emit(row: Mapping[str, object]) -> None:
    try:
        _write_line(sys.stdout, json.dumps(row, allow_nan=False))
    except OSError as error:
        if error.errno in (errno.EPIPE, errno.EINVAL):  # the second is Windows' word for it
            raise ReaderGone from None
        message = f"The results cannot be written: {error.strerror}. Send them to a disk that has room."
        raise BadInput(message, GeneralCause.FILE_UNWRITABLE) from None


def say(text: str) -> None:
    """A name in it cannot steer the terminal. The work goes on even if nobody listens."""
    with suppress(OSError):
        _write_line(sys.stderr, re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f]", "?", text))


def open_api(context: typer.Context, *, read_only: bool = False) -> Pegwright:
    """On the workspace that `--workspace` names. It closes when the command ends, or with `context.close()`.

    A command that changes nothing opens it `read_only`, and so works beside the window and on a full disk.
    """
    from app.runtime.log_file import logging_to

    api = context.with_resource(open_workspace(context.obj, read_only=read_only))
    foreseen = typer.Exit, typer.Abort, typer.BadParameter
    if context.with_resource(logging_to(api.catalog.folder, context.command_path, foreseen, guest=read_only)):
        say("Pegwright crashed the last time that it ran here. The command `pegwright support` packs up its log.")
    if notice := api.catalog.notice:
        say(notice)
    if not read_only and (login := given_login(context)):
        api.access.log_in(*login, lapses=False)
    return api


def given_login(context: typer.Context) -> tuple[str, str] | None:
    """The name of `--user`, and the password, which is asked for now."""
    return (name, read_password(f"Password of {name}")) if (name := context.meta.get("user")) else None


def read_password(prompt: str, *, twice: bool = False) -> str:
    """On a terminal it is typed unseen. From a pipe or a file, it is the next line."""
    if sys.stdin.isatty():
        return str(typer.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True))
    return sys.stdin.readline().rstrip("\r\n")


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


def _write_line(stream: TextIO, line: str) -> None:
    try:
        print(line, file=stream, flush=True)
    except OSError:
        with Path(os.devnull).open("w") as nowhere:  # or Python would try again as it exits, and complain
            os.dup2(nowhere.fileno(), stream.fileno())
        raise
