"""A board on paper, at its true size."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRectF, QSizeF, Qt
from PySide6.QtGui import QFont, QPageLayout, QPageSize, QPainter, QPainterPath, QPdfWriter

from core.arrays import Array
from core.calibration.boards import Board, artwork, describe_board
from core.files import save

DOTS_PER_INCH = 1200
MM = DOTS_PER_INCH / 25.4
MARGIN_MM, FOOTER_MM, BAR_MM = 12, 18, 100
PAPERS = [QPageSize.PageSizeId[f"A{n}"] for n in (4, 3, 2, 1, 0)]


def write_board_pdf(board: Board, path: Path) -> str:
    """Gives the name of the paper: the smallest of the A series that holds the board."""
    art = artwork(board)
    size = art.size * 1000
    layout = _page_for(size + 2 * MARGIN_MM + np.array([0, FOOTER_MM]))
    page = np.array(layout.fullRect(QPageLayout.Unit.Millimeter).size().toTuple())
    paper = layout.pageSize().name()

    # One path, since abutting rectangles that are filled one by one show seams.
    ink = QPainterPath()
    ink.setFillRule(Qt.FillRule.WindingFill)
    for left, top, right, bottom in art.rectangles * 1000 * MM:
        ink.addRect(left, top, right - left, bottom - top)
    for x, y, radius in art.discs * 1000 * MM:
        ink.addEllipse(x - radius, y - radius, 2 * radius, 2 * radius)
    ink.translate(*(page - size - (0, FOOTER_MM)) / 2 * MM)

    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(describe_board(board))
    writer.setCreator("Pegwright")
    writer.setResolution(DOTS_PER_INCH)
    writer.setPageLayout(layout)
    with QPainter(writer) as painter:
        painter.fillPath(ink, Qt.GlobalColor.black)
        painter.translate(MARGIN_MM * MM, (page[1] - FOOTER_MM - 2) * MM)
        note = f"Print on {paper} at 100 %, not fitted to the page. The bar must measure {BAR_MM} mm."
        _paint_footer(painter, f"{note}\n{describe_board(board)}", page[0] - 2 * MARGIN_MM)
    save(path, bytes(buffer.data().data()))
    return paper


def _page_for(needed: Array) -> QPageLayout:
    upright, sideways = QPageLayout.Orientation.Portrait, QPageLayout.Orientation.Landscape
    for paper in PAPERS:
        for orientation in (upright, sideways):
            layout = QPageLayout(QPageSize(paper), orientation, QMarginsF())
            if np.all(needed <= layout.fullRect(QPageLayout.Unit.Millimeter).size().toTuple()):
                return layout
    width, height = np.ceil(np.maximum(needed, (210, 0))).tolist()
    own = QPageSize(QSizeF(width, height), QPageSize.Unit.Millimeter, f"{width:.0f} x {height:.0f} mm")
    return QPageLayout(own, upright, QMarginsF())


def _paint_footer(painter: QPainter, text: str, width: float) -> None:
    painter.fillRect(QRectF(0, 2 * MM, BAR_MM * MM, MM), Qt.GlobalColor.black)
    for start in range(10, BAR_MM, 10):
        painter.fillRect(QRectF((start - 0.1) * MM, 0, 0.2 * MM, 2 * MM), Qt.GlobalColor.black)
    painter.setFont(QFont(painter.font().family(), 8))
    painter.drawText(QRectF(0, 4 * MM, width * MM, 10 * MM), Qt.TextFlag.TextWordWrap, text)
