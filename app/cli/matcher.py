"""`pegwright networks matcher`: making M_R_Net again."""

from __future__ import annotations

from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

from app.cli.common import emit, progress_bar
from app.cli.networks import require_training


def matcher(
    output: Annotated[Path, typer.Argument(metavar="FILE", dir_okay=False, help="The ONNX file to write.")],
    steps: Annotated[int, typer.Option(min=1)] = 15_000,
    batch: Annotated[int, typer.Option(min=2, max=1024, help="Pairs in each step.")] = 32,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Train M_R_Net, the patch matcher that serves all parts, on drawn pictures, and print its last loss."""
    require_training(output)
    from core.learning.matcher_training import train_matcher

    with progress_bar() as progress:
        losses = train_matcher(output, steps, batch, seed, progress)
    emit({"loss": fmean(losses[-1 - len(losses) // 20 :])})
