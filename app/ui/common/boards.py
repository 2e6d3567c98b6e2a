"""Choosing, measuring and printing the marker board, which Setup and Capture both offer."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from app.ui.workbench import Workbench
from core.calibration import require_one_way_round
from core.calibration.boards import Board, board_json
from core.files import save
from widgets.capture.forms import BoardForm, MeasureForm
from widgets.common import Level
from widgets.common.board_pdf import write_board_pdf
from widgets.common.dialogs import ask, choose_save


def ask_for_board(parent: QWidget, shown: Board, then: Callable[[Board], object]) -> None:
    def choose() -> None:
        require_one_way_round(board := form.board())
        then(board)

    form = BoardForm(shown)
    ask(parent, "Choose the board", form, "Use this board", choose)


def with_measured_board(parent: QWidget, bench: Workbench, board: Board, then: Callable[[Board], object]) -> None:
    """No photo can show a board's size, so a new board is measured first. `then` gets it as it was printed."""

    def confirm() -> None:
        printed = bench.api.calibration.measure_board(board, form.length.value())
        if printed != board:
            bench.say(
                f"The print is not at its stated size, so the board now counts as {printed.sizes}.", Level.WARNING
            )
        then(printed)

    if bench.api.calibration.is_measured(board):
        then(board)
    else:
        ask(parent, "Measure the board", form := MeasureForm(board), "Confirm", confirm)


def ask_to_print(parent: QWidget, bench: Workbench, board: Board) -> None:
    choose_save(parent, "Save the board", "board.pdf", lambda path: bench.say(print_board(board, path), Level.GOOD))


def print_board(board: Board, path: Path) -> str:
    """Saves the PDF, with its board file unless one is there. Gives what to do with them."""
    paper = write_board_pdf(board, path)
    text = f"Saved {path.name}. Print it on {paper} at 100 %, check the bar with a rule, and glue it down flat."
    if not (beside := path.with_suffix(".json")).exists():
        save(beside, board_json(board).encode())
        text += f" Its board file is {beside.name}."
    return text
