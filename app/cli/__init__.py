"""The command line. Each command imports what it needs as it runs, so that `--help` answers at once."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_data_path

from app.cli.networks import networks
from app.cli.trials import trials

from app.cli import parts

USUAL_WORKSPACE = user_data_path("pegwright", appauthor=False) / "workspace"

cli = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
cli.add_typer(parts.commands)
cli.add_typer(trials, name="trials")
cli.add_typer(networks, name="networks")


@cli.callback(invoke_without_command=True)
def pegwright(
    context: typer.Context,
    workspace: Annotated[
        Path, typer.Option(metavar="FOLDER", help="Holds the parts and jobs. It is created if it is new.")
    ] = USUAL_WORKSPACE,
) -> None:
    """A workstation for vision-guided robot assembly. With no command, it opens the window."""
    context.obj = workspace
    if context.invoked_subcommand:
        return
    from app.desktop import run_window

    run_window(workspace)
