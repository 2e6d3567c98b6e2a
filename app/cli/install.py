"""Making this PC ready for a shift."""

from __future__ import annotations

import typer

from app.cli.common import USUAL_WORKSPACE, say


def install(context: typer.Context) -> None:
    """Add Pegwright to the desktop's menu of programs. It then starts with no network."""
    from app.launcher import add_launcher

    launcher = add_launcher(None if context.obj == USUAL_WORKSPACE else context.obj)
    say(f"Pegwright is now in the menu of programs. To take it out, delete {launcher}.")
