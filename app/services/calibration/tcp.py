"""Finding the tool centre point, by touching one spot from several directions."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace

from app.services.calibration.pendant import listed
from app.services.calibration.procedure import Procedure, Sample, Solution
from core.calibration import TCP, Calibration, CalibrationCause
from core.calibration.hand_eye import fit_tcp
from core.errors import BadInput
from core.geometry import Pose

SAME_TOUCH_RAD = 0.02


class TcpProcedure(Procedure[Pose]):
    title, noun = TCP, "touch"

    def add_touch(self) -> None:
        """At the pose that the arm has now."""
        flange = self._station.status().base_from_tool @ self._station.setup.calibration.flange_from_tool.inverse()
        if any((flange.inverse() @ other.value).angle < SAME_TOUCH_RAD for other in self.kept.values()):
            raise BadInput(
                "There is a touch from this direction already. Lean the tool another way.",
                CalibrationCause.SAMPLES_TOO_ALIKE,
            )
        self._add(lambda _: Sample(flange))

    def _conditions(self) -> Hashable:
        return self._station.setup.cell.arm

    def _solved(self, samples: Mapping[str, Sample[Pose]]) -> Solution:
        found = fit_tcp({name: sample.value for name, sample in samples.items()})

        def put_into(old: Calibration) -> Calibration:
            tool = Pose(old.flange_from_tool.rotation, found.tip)  # touches fix no direction
            return replace(old, flange_from_tool=tool, verdicts={**old.verdicts, TCP: found.verdict})

        errors = {name: f"{mm:.2f} mm" for name, mm in found.residuals.items()}
        summary = {"From the flange": f"{listed(1000 * found.tip, 2)} mm"}
        return Solution(found.verdict, errors, found.outliers, summary, put_into)
