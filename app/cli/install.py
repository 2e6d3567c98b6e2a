"""Making this PC ready for a shift."""

from __future__ import annotations

import typer

from app.cli.common import USUAL_WORKSPACE, progress_bar, say


def install(context: typer.Context) -> None:
    """Add Pegwright to the desktop's menu of programs, and compile its hot loops. It then starts with no network."""
    from app.demo.compiling import compile_kernels
    from app.ui.launcher import add_launcher

    launcher = add_launcher(None if context.obj == USUAL_WORKSPACE else context.obj)
    say(f"Pegwright is now in the menu of programs. To take it out, delete {launcher}.")
    say("Compiling its hot loops, so that no first use waits for them. This takes about two minutes.")
    with progress_bar() as progress:
        compile_kernels(progress)
