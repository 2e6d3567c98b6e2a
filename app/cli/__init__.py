"""The command line. Each command imports what it needs as it runs, so that `--help` answers at once."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from app.cli import archives, parts, records
from app.cli.board import board
from app.cli.calibrate import calibrate
from app.cli.common import USUAL_WORKSPACE, say
from app.cli.demo import demo
from app.cli.devices import devices
from app.cli.install import install
from app.cli.landmarks import landmarks
from app.cli.networks import networks
from app.cli.run import run
from app.cli.serve import serve
from app.cli.trials import trials
from app.cli.users import users
from core.errors import BadInput, GeneralCause

cli = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
cli.command()(install)
cli.command()(demo)
cli.add_typer(parts.commands)
cli.command()(board)
cli.command()(devices)
cli.add_typer(calibrate, name="calibrate")
cli.add_typer(landmarks, name="landmarks")
cli.command()(run)
cli.command()(serve)
cli.add_typer(records.commands)
cli.add_typer(archives.commands)
cli.add_typer(users, name="users")
cli.add_typer(trials, name="trials")
cli.add_typer(networks, name="networks")


@cli.callback(invoke_without_command=True)
def pegwright(
    context: typer.Context,
    workspace: Annotated[
        Path, typer.Option(metavar="FOLDER", help="Holds the parts and jobs. It is created if it is new.")
    ] = USUAL_WORKSPACE,
    user: Annotated[str, typer.Option(metavar="NAME", help="Log in for this command. It asks for the password.")] = "",
    operator_screen: Annotated[
        bool, typer.Option("--operator-screen", help="Open the window at the operator's screen, filling the display.")
    ] = False,
) -> None:
    """A workstation for vision-guided robot assembly. With no command, it opens the window."""
    context.obj, context.meta["user"] = workspace, user
    if operator_screen if context.invoked_subcommand else user:
        raise BadInput("--user goes with a command, and --operator-screen with none.", GeneralCause.WRONG_USAGE)
    if context.invoked_subcommand:
        return
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        say("There is no display to open the window on, so the demo runs instead.")
        demo(context)
        return
    from app.ui.desktop import run_window

    run_window(workspace, operator_screen)
