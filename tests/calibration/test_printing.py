import json
import shutil
import subprocess

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from app.cli.board import board as board_command
from core.calibration.boards import STOCK_BOARDS, LooseBoard, board_from, find_markers, measured_codes
from core.calibration.boards.code_fit import ANCHORS
from core.errors import BadInput
from core.imaging import grey, read_image
from widgets.common.board_pdf import write_board_pdf

PX_PER_MM = 5
PAPERS = {
    "charuco": "A3",
    "grid": "A3",
    "qr": "A3",
    "loose-qr": "A4",
    "loose-markers": "A4",
    "chessboard": "A4",
    "aprilgrid": "A3",
    "circles": "A4",
}


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs Poppler to draw the page")
@pytest.mark.parametrize("kind", STOCK_BOARDS)
def test_the_printed_board_and_its_bar_are_true_to_size(qapp, tmp_path, kind):
    board = STOCK_BOARDS[kind]
    assert write_board_pdf(board, tmp_path / "b.pdf") == PAPERS[kind]
    drawing = ["pdftoppm", "-gray", "-singlefile", "-r", str(25.4 * PX_PER_MM), "b.pdf", "page"]
    subprocess.run(drawing, cwd=tmp_path, check=True)
    page = grey(read_image(tmp_path / "page.pgm"))

    if isinstance(board, LooseBoard):
        codes, _ = measured_codes(page, board)
        assert len(codes) == 12
        found = [(ANCHORS * board.code_mm, pixels) for pixels in codes.values()]
    else:
        markers = find_markers(page, board)
        found = [(markers.points[:, :2] * 1000, markers.pixels)]
    for millimetres, pixels in found:
        assert np.ptp(pixels / PX_PER_MM - millimetres, axis=0).max() < 0.15
    bar = page[round(len(page) - 17.5 * PX_PER_MM)]
    assert (255 - bar).sum() / 255 / PX_PER_MM == pytest.approx(100, abs=0.3)


def test_the_command_writes_a_pdf_and_prints_the_board_file(qapp, tmp_path):
    (cli := typer.Typer()).command()(board_command)
    result = CliRunner().invoke(cli, ["qr", str(tmp_path / "b.pdf")])
    assert board_from(json.loads(result.stdout), "") == STOCK_BOARDS["qr"]
    assert (tmp_path / "b.pdf").read_bytes().startswith(b"%PDF")
    for arguments in ["dots", "b.pdf"], ["qr", "board.json"], ["qr", "b.pdf/under a file.pdf"]:
        assert isinstance(CliRunner().invoke(cli, [arguments[0], str(tmp_path / arguments[1])]).exception, BadInput)
