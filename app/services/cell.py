"""What the API offers for the cell: its devices and its layout."""

from __future__ import annotations

from app.services.session import Service
from core.motion import TaughtLayout


class CellService(Service):
    def teach_layout(self, layout: TaughtLayout) -> None:
        with self._session.station.reconfiguring() as setup, self._change("Taught the cell's layout") as workspace:
            workspace.cells.teach(setup.cell.arm, layout)
