"""Calibrating the cell's lens, from pictures of the board."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace

from app.services.calibration.moves import LENS_POSES, BoardAnalyser, visits_round
from app.services.calibration.procedure import Procedure, Sample, Solution
from core.arrays import Array, Image
from core.calibration import HAND_EYE, LENS, Calibration, CalibrationCause, CalibrationVerdict, Markers, detect_boards
from core.calibration.boards import Board
from core.calibration.lens import AMPLE_PHOTOS, MIN_PHOTOS, cell_centres, coverage, fit_lens
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.imaging import Photo, Place, choose_photos
from core.motion.viewing import Visits
from core.progress import Progress

SAME_LENS_PX = 0.3


class LensProcedure(Procedure[Markers]):
    title, noun = LENS, "photo"
    _size = 1, 1  # of the photos

    @property
    def coverage(self) -> Array:
        return coverage((sample.value for sample in self.kept.values()), self._size)

    @property
    def why_no_more(self) -> str:
        """What keeps the cell's camera from adding a photo, if anything."""
        setup = self._station.setup
        if not setup.picture_size:
            return setup.why_no_lens
        if self.samples and self._size != setup.picture_size:
            return "These photos are not this camera's. Clear them first."
        return "There are enough." if len(self.samples) >= AMPLE_PHOTOS else ""

    def add_picture(self, image: Image, markers: Markers) -> None:
        self._add(lambda name: Sample(markers, Photo(name, image.view), markers))
        self._size = image.shape[1], image.shape[0]

    def import_photos(self, place: Place, board: Board, progress: Progress) -> Mapping[str, str]:
        """In place of the samples so far. Gives why any photo was set aside, by its name."""
        chosen = choose_photos(place, None, progress.stretch(0, 0.3))
        seen = detect_boards(chosen.photos, board, None, progress.stretch(0.3, 1))
        shown = [(photo, seen.markers[photo.name]) for photo in chosen.photos if photo.name in seen.markers]
        self._replace({photo.name: Sample(markers, photo, markers) for photo, markers in shown})
        self._size = seen.size
        return chosen.set_aside | seen.set_aside

    def visits_round(self, camera_from_target: Pose, analyser: BoardAnalyser) -> Visits:
        """For an arm whose hand-eye is known already."""
        setup, start = self._station.setup, self._station.status().base_from_tool
        if not (hand_eye := setup.calibration.hand_eye):
            raise BadInput(setup.why_not_calibrated, CalibrationCause.NOT_CALIBRATED)
        return visits_round(setup, hand_eye, start, camera_from_target, LENS_POSES, analyser)

    def _conditions(self) -> Hashable:
        return self._station.setup.cell.camera

    def _solved(self, samples: Mapping[str, Sample[Markers]]) -> Solution:
        if len(samples) < MIN_PHOTOS:
            raise BadInput(
                f"A verdict comes after {MIN_PHOTOS} photos, and about 20 are enough.", CalibrationCause.TOO_FEW_SAMPLES
            )
        lens = fit_lens({name: sample.value for name, sample in samples.items()}, self._size)
        return Solution(
            verdict := lens.verdict,
            {name: f"{error:.2f} px" for name, error in lens.residuals.items()},
            lens.outliers,
            {"Focal length": f"{lens.camera.focal:.1f} px"},
            lambda calibration: with_lens(calibration, lens.camera, verdict),
        )


def with_lens(calibration: Calibration, camera: Intrinsics, verdict: CalibrationVerdict | None) -> Calibration:
    """Hand-eye absorbs the errors of the lens that it was solved with, so it does not outlast that lens."""
    old, pixels = calibration.camera, cell_centres(camera.size)
    verdicts = {key: verdict for key, verdict in calibration.verdicts.items() if key != LENS}
    if not (old and abs(camera.project(old.rays(pixels)) - pixels).max() < SAME_LENS_PX):
        calibration = replace(calibration, hand_eye=None, board_pose=None)
        verdicts.pop(HAND_EYE, None)
    return replace(calibration, camera=camera, verdicts=verdicts | ({LENS: verdict} if verdict else {}))
