"""`pegwright support`: the support bundle, for when the window does not open."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import emit, open_workspace


def support(
    context: typer.Context,
    file: Annotated[Path | None, typer.Argument(help="A zip file. By default it goes into the workspace.")] = None,
) -> None:
    """Save the log, the versions and the cell's settings in one file, with no photo and no password."""
    from app.services.support import save_support_bundle

    emit({"bundle": str(save_support_bundle(open_workspace(context), file))})
