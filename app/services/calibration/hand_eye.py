"""Calibrating the cell's hand-eye, from poses that the arm takes, that its own program sends or that a file gives."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from app.services.calibration.from_photos import PosedPhotos, posed_photos
from app.services.calibration.moves import BoardAnalyser, hand_eye_poses, sample_of, visits_round
from app.services.calibration.pendant import listed
from app.services.calibration.procedure import Procedure, Sample, Solution
from app.services.exports import save_picture, write_csv
from core.arrays import Image
from core.calibration import HAND_EYE, Calibration, CalibrationCause
from core.calibration.boards import Board, board_json, board_poses, find_markers
from core.calibration.hand_eye import USUAL_HEADER, HandEyeSample, RobotTable, calibrate_hand_eye
from core.calibration.lens import save_camera
from core.errors import BadInput, GeneralCause
from core.files import save
from core.geometry import Intrinsics, Pose
from core.imaging import Photo, Place
from core.motion import FrameResult
from core.motion.viewing import Visits
from core.progress import Progress


class HandEyeProcedure(Procedure[HandEyeSample]):
    """With no window: `clear`, then `add_picture` at each pose, then `use(solve())`."""

    title, noun = HAND_EYE, "pose"
    rough: Pose | None = None  # the camera's pose, well enough to plan moves with
    _imported: Board | None = None  # the board of samples that came from files

    @property
    def why_no_more(self) -> str:
        return "These samples come from files. Clear them first." if self._imported else ""

    def clear(self) -> None:
        super().clear()
        self.rough = self._imported = None

    def add_picture(self, image: Image, base_from_flange: Pose) -> None:
        """A picture of the cell's camera, taken while the flange rested at that pose."""
        camera, board = self._camera, self._station.board
        camera.require_size(image, "The picture")
        if not ((markers := find_markers(image, board)) and (poses := board_poses(markers, camera, board))):
            raise BadInput("The camera does not see the board from this pose.", CalibrationCause.BOARD_NOT_FOUND)
        self._require_own()
        self._add(lambda name: Sample(HandEyeSample(name, base_from_flange, poses), Photo(name, image.view), markers))

    def add_frame(self, seen: FrameResult) -> None:
        """One of the frames of `visits_round` or `visit_here`. It is passed over unless it shows the board."""
        if sample := sample_of("", seen, self._station.setup):
            self._require_own()
            image, markers = seen.frame.image, seen.result.markers
            self._add(lambda name: Sample(replace(sample, name=name), Photo(name, image.view), markers))

    def visits_round(self, camera_from_target: Pose, analyser: BoardAnalyser) -> Visits:
        if not self.rough:
            raise BadInput("Find the board first.", CalibrationCause.NOT_CALIBRATED)
        station, spread = self._station, hand_eye_poses(self._station.board)
        return visits_round(
            station.setup, self.rough, station.status().base_from_tool, camera_from_target, spread, analyser
        )

    def visit_here(self, analyser: BoardAnalyser) -> Visits:
        """It waits for the arm to rest, and takes one frame."""
        setup, here = self._station.setup, self._station.status().base_from_tool
        if not setup.layout:
            raise BadInput(setup.why_not(Visits.needs), CalibrationCause.NOT_CALIBRATED)
        return Visits(setup.layout, here, [here], analyser)

    def import_photos(self, place: Place, board: Board, table: RobotTable, progress: Progress) -> PosedPhotos:
        """In place of the samples so far."""
        posed = posed_photos(place, board, self._camera, table, self._station.setup.mount, progress)
        self._replace(posed.samples)
        self._imported = board
        return posed

    def export(self, folder: Path, progress: Progress) -> None:
        """All that `calibrate hand-eye`, or an import, needs to solve the samples again."""
        rows: list[Sequence[object]] = [USUAL_HEADER.split(",")]
        for number, sample in enumerate(progress.over(self.kept.values(), "Saving the photos"), 1):
            assert sample.photo
            save_picture(folder / (name := f"{number:03}.png"), sample.photo.load())
            pose = sample.value.base_from_flange
            rows.append([name, *pose.translation.tolist(), *pose.rotvec.tolist()])
        write_csv(folder / "robot.csv", rows)
        save(folder / "board.json", board_json(self._imported or self._station.board).encode())
        save_camera(folder / "camera.yml", self._camera)

    @property
    def _camera(self) -> Intrinsics:
        if camera := self._station.setup.calibration.camera:
            return camera
        raise BadInput(self._station.setup.why_no_lens, CalibrationCause.NOT_CALIBRATED)

    def _require_own(self) -> None:
        if self.why_no_more:
            raise BadInput(self.why_no_more, GeneralCause.WRONG_USAGE)

    def _conditions(self) -> Hashable:
        setup = self._station.setup
        lens = setup.calibration.camera
        return setup.cell, setup.mount, repr(self._station.board), lens and (*lens.matrix.flat, *lens.distortion)

    def _solved(self, samples: Mapping[str, Sample[HandEyeSample]]) -> Solution:
        mount = self._station.setup.mount
        solved = calibrate_hand_eye([sample.value for sample in samples.values()], mount)
        poses = solved.stand_from_camera, solved.fit.carrier_from_board

        def put_into(old: Calibration) -> Calibration:
            verdicts = {**old.verdicts, HAND_EYE: verdict}
            return replace(old, mount=mount, hand_eye=poses[0], board_pose=poses[1], verdicts=verdicts)

        return Solution(
            verdict := solved.verdict,
            {name: f"{mm:.2f} mm, {degrees:.2f}°" for name, (mm, degrees) in solved.residuals.items()},
            solved.outliers,
            {f"From the {mount.stand}": f"{listed(1000 * poses[0].translation, 1)} mm"},
            put_into,
        )
