"""The marker boards whose printed size a technician has measured."""

from sqlalchemy import select

from core.calibration.boards import Board
from database.tables import MeasuredBoardRow
from database.transactions import Transactions


class BoardReader:
    def __init__(self, catalog: Transactions) -> None:
        self._catalog = catalog

    def measured(self) -> list[Board]:
        with self._catalog.reading() as session:
            return list(session.scalars(select(MeasuredBoardRow.board)))


class Boards(BoardReader):
    def add_measured(self, board: Board) -> None:
        with self._catalog.writing() as session:
            session.add(MeasuredBoardRow(board=board))
