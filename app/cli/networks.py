"""`pegwright networks`: making again the small networks that ship with the program."""

from __future__ import annotations

from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import emit, progress_bar
from app.cli.trials import Pair
from core.errors import BadInput, GeneralCause

if TYPE_CHECKING:
    from core.landmarks import LandmarkReport

networks = typer.Typer(help="Train the networks that ship with the program.", no_args_is_help=True)

Output = Annotated[Path, typer.Argument(metavar="FILE", dir_okay=False, help="The file to write.")]
Pictures = Annotated[int, typer.Option(min=20, max=3000, help="Each takes half a megabyte of memory.")]
Steps = Annotated[int, typer.Option(min=1)]
Seed = Annotated[int, typer.Option(min=0)]


@networks.command()
def pretrain(output: Output, pictures: Pictures = 3000, steps: Steps = 8000, seed: Seed = 0) -> None:
    """Pre-train P2HNet on synthetic pegs and holes, to a .npz file, and print its score on held-out pictures."""
    require_training(output, ".npz")
    from app.demo import networks as landmark_network

    with progress_bar() as progress:
        report = landmark_network.pretrain(output, pictures, steps, seed, progress)
    _emit_summary(report)


@networks.command()
def p2hnet(
    output: Output, connector: Pair = "db25", pictures: Pictures = 3000, steps: Steps = 8000, seed: Seed = 0
) -> None:
    """Fine-tune P2HNet on synthetic pictures of a socket, to a .onnx file, and print its score likewise."""
    require_training(output)
    from app.demo import networks as landmark_network

    with progress_bar() as progress:
        report = landmark_network.train_socket_network(output, connector, pictures, steps, seed, progress)
    _emit_summary(report)


def require_training(output: Path, suffix: str = ".onnx") -> None:
    """Refuse now what would otherwise fail after the long part."""
    from core.learning import require_torch

    require_torch()
    if not output.absolute().parent.is_dir():
        raise BadInput(
            f"The folder {output.parent} does not exist. Create it, or choose another file.",
            GeneralCause.FILE_UNWRITABLE,
        )
    if output.suffix.lower() != suffix:
        raise BadInput(
            f"{output.name} would hold a {suffix} file. Give it a name that ends so.", GeneralCause.WRONG_USAGE
        )


def _emit_summary(report: LandmarkReport) -> None:
    emit({"in_view": report.instances, "found": report.found, "false": report.false, "median_px": report.median})


@networks.command()
def matcher(
    output: Annotated[Path, typer.Argument(metavar="FILE", dir_okay=False, help="The ONNX file to write.")],
    steps: Annotated[int, typer.Option(min=1)] = 15_000,
    batch: Annotated[int, typer.Option(min=2, max=1024, help="Pairs in each step.")] = 32,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Train M_R_Net, the patch matcher that serves all parts, on drawn pictures, and print its last loss."""
    require_training(output)
    from core.learning.matcher import train_matcher

    with progress_bar() as progress:
        losses = train_matcher(output, steps, batch, seed, progress)
    emit({"loss": fmean(losses[-1 - len(losses) // 20 :])})
