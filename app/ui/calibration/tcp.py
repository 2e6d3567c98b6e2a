"""Finding the tool's tip by touching one spot from several directions."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from functools import partial

from app.runtime.cell_setup import NO_ARM
from app.services.calibration.pendant import listed
from app.services.calibration.saving import with_tool_point
from app.ui.calibration.samples import Entry, SamplesPresenter, Solution
from app.ui.common.jog import JogPresenter
from app.ui.workbench import Workbench
from core.calibration import TCP
from core.calibration.hand_eye import MAX_MM, MIN_TOUCHES, fit_tcp
from core.errors import BadInput
from core.geometry import Pose
from widgets.calibration.pages import ToolPointPage

HINT = "Stand a sharp point on the table. Jog the tool's tip onto it, leaning another way by about 30° each time."
SAME_TOUCH = 0.02  # radians


class ToolPointPresenter(SamplesPresenter[Pose]):
    title, icon = TCP, "target"
    sample_word = "touch"
    before_any = (
        "This measures where the tool's tip is. Skip it if the arm's controller knows that already. "
        f"A verdict comes after {MIN_TOUCHES} touches, and 6 are better."
    )
    tab: ToolPointPage

    def __init__(self, bench: Workbench) -> None:
        jog = JogPresenter(bench)
        super().__init__(bench, tab := ToolPointPage(jog.pad))
        self._jog = jog
        tab.hint.setText(HINT)
        tab.record.clicked.connect(self._record)

    def owner(self) -> Hashable:
        return self.station.setup.cell.arm

    def tick(self) -> None:
        super().tick()
        self._jog.tick()
        status = self.station.status()
        moving = "Wait for the arm to stop." if status.doing and not self._jog.pad.limp.isChecked() else ""
        self.tab.record.block((status.stopped or moving) if self.station.abilities else NO_ARM)

    def leave(self) -> None:
        self._jog.leave()

    def solver(self, values: Mapping[str, Pose]) -> Callable[[], Solution]:
        return partial(_solution, values)

    def _record(self) -> None:
        flange = self.station.status().base_from_tool @ self.station.setup.calibration.flange_from_tool.inverse()
        if any((flange.inverse() @ other).angle < SAME_TOUCH for other in self.kept.values()):
            raise BadInput("There is a touch from this direction already. Lean the tool another way.")
        self.add({self.next_name: Entry(flange)})


def _solution(touches: Mapping[str, Pose]) -> Solution:
    found = fit_tcp(touches)
    return Solution(
        found.verdict,
        {name: f"{mm:.2f} mm" for name, mm in found.misses.items()},
        [name for name, mm in found.misses.items() if mm > MAX_MM],
        {"From the flange": f"{listed(1000 * found.tip, 2)} mm"},
        partial(with_tool_point, found=found),
    )
