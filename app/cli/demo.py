"""The whole job, with no display and no files."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import emit, progress_bar, say


def demo(
    context: typer.Context,
    pictures: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="For the overlay pictures. By default, in the workspace.")
    ] = None,
) -> None:
    """Teach, track and insert in the simulated cell, and print the figures."""
    from app.demo.tour import run_demo

    pictures = pictures or context.obj / "demo"
    say("In the simulated cell: teaching a carton, following it, then inserting a DB-25 plug.")
    say("The first run on a PC also compiles the hot loops, which can take a minute.")
    with progress_bar() as progress:
        stages = list(run_demo(pictures, progress))
    for figures in stages:
        emit(figures)
    say(f"The pictures are in {pictures}.")
