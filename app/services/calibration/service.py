"""What the API offers for calibration. The commands that need no cell must not load one, so the imports are late."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from app.services.session import Service
from core.calibration import Calibration, CalibrationCause, CalibrationVerdict, Mount
from core.errors import BadInput

if TYPE_CHECKING:
    from app.services.calibration.from_photos import PosedPhotos
    from app.services.calibration.hand_eye import HandEyeProcedure
    from app.services.calibration.lens import LensProcedure
    from app.services.calibration.tcp import TcpProcedure
    from core.calibration.boards import Board
    from core.calibration.hand_eye import HandEye, RobotTable
    from core.calibration.lens import Lens
    from core.geometry import Intrinsics
    from core.imaging import Place
    from core.progress import Progress
    from database.cells import StoredCalibration


MAX_PRINT_ERROR = 0.1  # more than "fit to page" gives is taken for a slip in describing or in measuring
RULE_ERROR_MM = 0.3


class CalibrationService(Service):
    @cached_property
    def lens(self) -> LensProcedure:
        from app.services.calibration.lens import LensProcedure

        return LensProcedure(self._session.station, self.save)

    @cached_property
    def hand_eye(self) -> HandEyeProcedure:
        from app.services.calibration.hand_eye import HandEyeProcedure

        return HandEyeProcedure(self._session.station, self.save)

    @cached_property
    def tcp(self) -> TcpProcedure:
        from app.services.calibration.tcp import TcpProcedure

        return TcpProcedure(self._session.station, self.save)

    def lens_from_photos(
        self, place: Place, board: Board, progress: Progress, drop: Collection[str] = ()
    ) -> tuple[Lens, Mapping[str, str]]:
        """Of any camera, with why any photo was set aside. No cell is changed."""
        from app.services.calibration.from_photos import lens_from_photos

        return lens_from_photos(place, board, drop, progress)

    def hand_eye_from_photos(
        self,
        place: Place,
        board: Board,
        camera: Intrinsics,
        table: RobotTable,
        mount: Mount,
        progress: Progress,
        drop: Collection[str] = (),
    ) -> tuple[HandEye, PosedPhotos]:
        """Of any camera and arm. No cell is changed."""
        from app.services.calibration.from_photos import posed_photos
        from core.calibration.hand_eye import calibrate_hand_eye

        posed = posed_photos(place, board, camera, table, mount, progress, drop)
        return calibrate_hand_eye([sample.value for sample in posed.samples.values()], mount), posed

    def is_measured(self, board: Board) -> bool:
        """Whether a length of this board has been confirmed on the print."""
        worked_out = {"layout", "legacy"}
        measured = (one.model_dump(exclude=worked_out) for one in self._catalog.boards.measured())
        return board.model_dump(exclude=worked_out) in measured

    def measure_board(self, board: Board, measured_mm: float) -> Board:
        """Takes the length that `board.gauge` names, and gives the board at the size at which it was printed."""
        stated_mm = board.gauge[1]
        ratio = measured_mm / stated_mm
        if abs(ratio - 1) > MAX_PRINT_ERROR:
            raise BadInput(
                f"As described, that length is {stated_mm:g} mm, and yours is {ratio:.3g} times that. Measure again, "
                "in millimetres. If yours is right, correct the board's sizes first.",
                CalibrationCause.BOARD_MISMATCH,
            )
        printed = board.scaled(ratio) if abs(measured_mm - stated_mm) > RULE_ERROR_MM else board
        with self._change(f"Measured a board ({board.title})", board.sizes, printed.sizes) as workspace:
            workspace.boards.add_measured(printed)
        return printed

    def use_lens(self, camera: Intrinsics, source: str) -> None:
        """One that was calibrated elsewhere, and so has no verdict."""
        from app.services.calibration.lens import with_lens

        self.save(with_lens(self._session.station.setup.calibration, camera, None), f"Lens, from {source}")

    def save(self, calibration: Calibration, note: str) -> None:
        """As a new version, which is used from now on."""
        from app.runtime.cell_setup import add_version

        with (
            self._session.station.reconfiguring() as setup,
            self._change(f"Calibrated: {note}", *_old_and_new(setup.calibration, calibration)) as workspace,
        ):
            add_version(workspace, setup, calibration, note)

    def use(self, stored: StoredCalibration) -> None:
        from app.runtime.cell_setup import take_up

        what = f"Took up version {stored.id} of the calibration"
        with (
            self._session.station.reconfiguring() as setup,
            self._change(what, *_old_and_new(setup.calibration, stored.calibration)) as workspace,
        ):
            take_up(workspace, setup, stored)

    def save_report(self, kind: str, verdict: CalibrationVerdict, details: Mapping[str, Any]) -> None:
        """On the calibration in use. After a failure, it guides no move until the bump check passes."""
        station = self._session.station
        if (version := station.setup.version) is None:
            raise BadInput("There is no calibration to report on. Calibrate first.", CalibrationCause.NOT_CALIBRATED)
        with self._change(f"Saved a report: {kind}", new="pass" if verdict.passed else "fail") as workspace:
            workspace.cells.add_report(version, kind, verdict, details)
        station.reload_setup()


def _old_and_new(*both: Calibration) -> tuple[str, str]:
    """Of a verdict, only whether it passed."""
    from app.services.differences import compared

    passed = ({name: verdict.passed for name, verdict in one.verdicts.items()} for one in both)
    return compared(*(vars(one) | {"verdicts": {}, "passed": its} for one, its in zip(both, passed, strict=True)))
