"""The page for the tool centre point."""

from __future__ import annotations

from app.runtime.cell_setup import NO_ARM
from app.services.calibration.tcp import TcpProcedure
from app.ui.calibration.samples import SamplesPresenter
from app.ui.common.jog import JogPresenter
from app.ui.workbench import Workbench
from core.calibration import TCP
from core.calibration.hand_eye import MIN_TOUCHES
from widgets.calibration.pages import TcpPage

HINT = "Stand a sharp point on the table. Jog the tool's tip onto it, leaning another way by about 30° each time."


class ToolPointPresenter(SamplesPresenter[TcpProcedure]):
    title, icon, verdict_key = TcpProcedure.title, "target", TCP
    introduction = (
        "This measures the tool centre point: where the tool's tip is. Skip it if the arm's controller knows that "
        f"already. A verdict comes after {MIN_TOUCHES} touches, and 6 are better."
    )
    tab: TcpPage

    def __init__(self, bench: Workbench) -> None:
        jog = JogPresenter(bench)
        super().__init__(bench, tab := TcpPage(jog.pad), bench.api.calibration.tcp)
        self._jog = jog
        tab.hint.setText(HINT)
        tab.record.clicked.connect(lambda: self.procedure.add_touch())

    def tick(self) -> None:
        super().tick()
        self._jog.tick()
        status = self.station.status()
        moving = "Wait for the arm to stop." if status.doing and not self._jog.pad.by_hand.isChecked() else ""
        self.tab.record.block((status.stopped or moving) if self.station.abilities else NO_ARM)

    def leave(self) -> None:
        self._jog.leave()
