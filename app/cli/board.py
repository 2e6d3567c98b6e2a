"""Printing a board."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import say
from core.errors import BadInput, GeneralCause

KINDS = "charuco, grid, aprilgrid, qr, loose-qr, loose-markers, chessboard or circles"


def board(
    which: Annotated[str, typer.Argument(metavar="BOARD", help=f"A board file, or a stock board: {KINDS}.")],
    pdf: Annotated[Path, typer.Argument(metavar="PDF", help="The file to write.")],
) -> None:
    """Write a board as a PDF at true size, and print its board file."""
    from PySide6.QtGui import QGuiApplication

    from core.calibration.boards import STOCK_BOARDS, board_json, read_board
    from widgets.common.board_pdf import write_board_pdf

    if pdf.suffix.lower() != ".pdf":
        raise BadInput(f"{pdf.name} is not a name for a PDF. End it in .pdf.", GeneralCause.WRONG_USAGE)
    if which not in STOCK_BOARDS and not Path(which).exists():
        raise BadInput(f"There is no board file {which}. Give one, or one of {KINDS}.", GeneralCause.FILE_UNREADABLE)
    chosen = STOCK_BOARDS.get(which) or read_board(Path(which))
    # Fonts need an application. Linux may have no display, and on Windows only the usual platform has fonts.
    platform = ["-platform", "offscreen"] if sys.platform == "linux" else []
    _application = QGuiApplication.instance() or QGuiApplication(["pegwright", *platform])
    paper = write_board_pdf(chosen, pdf)
    say(f"Wrote {pdf}. Print it on {paper} at 100 %, and check the scale bar with a rule.")
    print(board_json(chosen))
