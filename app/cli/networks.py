"""`pegwright networks`: making again the small networks that ship with the program."""

from __future__ import annotations

from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import emit, progress_bar
from core.errors import BadInput

networks = typer.Typer(help="Train the networks that ship with the program.", no_args_is_help=True)


@networks.command()
def p2hnet(
    output: Annotated[Path, typer.Argument(metavar="FILE", dir_okay=False, help="The ONNX file to write.")],
    pictures: Annotated[int, typer.Option(min=1, max=50_000, help="Each takes 0.3 MB of memory.")] = 12_000,
    steps: Annotated[int, typer.Option(min=1)] = 12_000,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Train P2HNet on synthetic pictures of the DB-25 socket, and print its score on others."""
    require_training(output)
    from app.usecases.landmark_network import score_socket_network, train_socket_network

    with progress_bar() as progress:
        train_socket_network(output, pictures, steps, seed, progress.stretch(0, 0.98))
        score = score_socket_network(output, seed + 1, progress.stretch(0.98, 1))
    emit(asdict(score))


def require_training(output: Path) -> None:
    """Refuse now what would otherwise fail after the long part."""
    if not all(find_spec(package) for package in ("torch", "onnxscript")):
        raise BadInput("Training needs PyTorch. Install Pegwright with its extra: pip install 'pegwright[train]'.")
    if not output.absolute().parent.is_dir():
        raise BadInput(f"The folder {output.parent} does not exist. Create it, or choose another file.")
