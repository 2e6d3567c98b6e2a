"""The station as the camera of a robot that runs its own program. Nothing here moves an arm."""

from __future__ import annotations

from dataclasses import dataclass
from time import perf_counter

from app.services.calibration.hand_eye import HandEyeProcedure
from app.services.calibration.service import CalibrationService
from app.services.session import Service, Session
from core.calibration import CalibrationVerdict, Mount
from core.devices import Tool
from core.errors import BadInput, GeneralCause
from core.geometry import Intrinsics, Pose
from core.imaging import Frame
from core.jobs import JobCause
from core.motion import MotionCause
from core.motion.handling import Workpiece, grasp_poses
from core.pose import PoseState, Tracker
from database import Part

MAX_COPIES = 8
MAX_HAND_EYE_POSES = 100  # each keeps its picture


@dataclass(frozen=True, eq=False)
class Grasp:
    base_from_tool: Pose
    bound_m: float  # of the part's position; it holds in 95 % of pictures


@dataclass(frozen=True, eq=False)
class _Chosen:
    part: Part
    copies: int
    grasp: str
    camera: Intrinsics
    tracker: Tracker
    workpiece: Workpiece


class RobotCamera(Service):
    """One for each robot. Every call is slow. The flange must rest at the given pose until the call returns."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._station = session.station
        self._chosen: _Chosen | None = None
        self._hand_eye = HandEyeProcedure(self._station, CalibrationService(session).save)

    def choose(self, name: str, copies: int = 1, grasp: str = "") -> None:
        """With no `grasp`, any of the part's serves. If it raises, no part is chosen."""
        self._chosen = None
        if not 1 <= copies <= MAX_COPIES:
            raise BadInput(f"Ask for 1 to {MAX_COPIES} copies.", GeneralCause.WRONG_USAGE)
        part, camera = self._catalog.parts.named(name), self._station.setup.calibration.camera
        if not camera:
            raise BadInput(self._station.setup.why_no_lens, JobCause.NOT_CALIBRATED)
        model = self._catalog.parts.model(part.id)
        if not part.good:
            raise BadInput(f"'{name}' failed its verdict. Add photos, and build it again.", JobCause.PART_UNUSABLE)
        if not model.frame.grasps or (grasp and grasp not in model.frame.grasps):
            raise BadInput(f"'{name}' has no such grasp. Teach it one.", JobCause.PART_UNUSABLE)
        tracker = Tracker({part.name: model}, camera, copies)
        self._chosen = _Chosen(part, copies, grasp, camera, tracker, Workpiece.of(part.name, model))

    def find(self, base_from_flange: Pose) -> tuple[list[Grasp], float]:
        """A grasp for each copy that is `found`, the highest first; and the seconds that seeing them took.

        Of a copy's grasps, and those that its symmetry adds, it is the one that rotates the flange least.
        """
        setup, chosen = self._station.setup, self._current()
        if setup.why_not_calibrated or not (stand_from_camera := setup.calibration.hand_eye):
            cause = JobCause.CALIBRATION_UNCHECKED if setup.unchecked else JobCause.NOT_CALIBRATED
            raise BadInput(setup.why_not_calibrated, cause)
        began = perf_counter()
        frame = self._picture()
        estimates = chosen.tracker.locate(frame.image, frame.depth)
        seconds = perf_counter() - began

        base_from_camera = base_from_flange @ stand_from_camera if setup.mount is Mount.WRIST else stand_from_camera
        names, grasps = [chosen.grasp] if chosen.grasp else list(chosen.workpiece.frame.grasps), []
        for estimate in estimates:
            if estimate.state is PoseState.FOUND and estimate.camera_from_part:
                base_from_part = base_from_camera @ estimate.camera_from_part
                nearest = grasp_poses(chosen.workpiece, base_from_part, names, base_from_flange, tool=Tool())[0]
                grasps.append(Grasp(nearest, estimate.translation_bound))
        if not grasps:
            message = f"'{chosen.part.name}' was not found. {estimates[0].explanation}"
            raise BadInput(message, MotionCause.PART_NOT_FOUND)
        return sorted(grasps, key=lambda grasp: -grasp.base_from_tool.translation[2]), seconds

    def begin_hand_eye(self) -> None:
        self._hand_eye.clear()

    def add_hand_eye_pose(self, base_from_flange: Pose) -> int:
        """Gives how many there now are."""
        if len(self._hand_eye.samples) >= MAX_HAND_EYE_POSES:
            raise BadInput(f"{MAX_HAND_EYE_POSES} poses are enough. Solve, or begin again.", GeneralCause.WRONG_USAGE)
        self._hand_eye.add_picture(self._picture().image, base_from_flange)
        return len(self._hand_eye.samples)

    def finish_hand_eye(self) -> CalibrationVerdict:
        """If it passes, it becomes the cell's calibration."""
        if self._station.devices.robot and not self._station.setup.simulated:
            message = "Another program's poses cannot calibrate the station's own arm. Choose a cell with no arm."
            raise BadInput(message, JobCause.CALIBRATION_UNFIT)
        self._hand_eye.follow_cell()
        if (solution := self._hand_eye.solve()).verdict.passed:
            self._hand_eye.use(solution)
        return solution.verdict

    def _current(self) -> _Chosen:
        """It is loaded again if the part or the lens has changed since it was chosen."""
        if not (old := self._chosen):
            raise BadInput("Choose a part first.", GeneralCause.WRONG_USAGE)
        part = self._catalog.parts.get(old.part.id)
        if part != old.part or self._station.setup.calibration.camera is not old.camera:
            self.choose(part.name, old.copies, old.grasp)
        return self._chosen or old

    def _picture(self) -> Frame:
        station = self._station
        if station.status().doing is not None:
            raise BadInput("The station's own arm is at work.", JobCause.ARM_BUSY)
        return station.vision.still(station.devices.clock.now())
