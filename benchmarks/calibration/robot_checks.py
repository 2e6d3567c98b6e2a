"""The pose paper's touch test and consistency test, in simulation: python -m benchmarks.calibration.robot_checks

The Setup tab's own activities drive an arm whose readings have 0.05 mm and 0.005 degrees of noise on each axis. The
studio draws each picture, with a lens's blur and a sensor's noise. A smooth random warp then moves every marker corner
and every patch by a further 0.2 px on each axis. Hand-eye has the error of a calibration under the same noise.
"""

from __future__ import annotations

import argparse
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from app.services.calibration.part_checks import PartChecks
from benchmarks.calibration import hand_eye
from benchmarks.pose.scenes import BOARD, CAMERA, DISTANCE, MIDDLE, parts, taught, teaching_photos, through_a_lens
from core.arrays import Image
from core.calibration import Mount
from core.calibration.hand_eye import AXES, calibrate_hand_eye
from core.devices import RobotState
from core.geometry import Pose
from core.imaging import Frame
from core.motion import PERIOD_S, Activity, CalibratedCell, FrameResult, Observation, pointing_down
from core.motion.viewing import TouchTest
from core.rendering import RenderSettings, TexturedSolid, board_sheet, camera_at, table

BASE_FROM_BOARD = pointing_down((0.5, 0, 0)) @ Pose.from_translation(-MIDDLE)
PLACES = replace(hand_eye.OPEN_SPACE, table=0, free_height=0.01, crossing_height=0.2)
TOOL_FROM_CAMERA = Pose.from_translation((0, 0.06, -0.1))
LIGHT = RenderSettings((-0.5, 0.3, -0.8), 0.45, 0.35, blur=0, noise=0)  # not that of teaching
WARP_PITCH = 24  # pixels: wider than a patch, so that none averages its own shift away


def warped(image: Image, rng: Generator) -> Image:
    height, width = image.shape[:2]
    knots = rng.standard_normal((height // WARP_PITCH, width // WARP_PITCH, 2), np.float32)
    shifts = cv2.resize(knots, (width, height), interpolation=cv2.INTER_CUBIC)
    pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(height))) + shifts * hand_eye.PIXEL_NOISE / shifts.std()
    return cv2.remap(image, pixels.astype(np.float32), None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


class Bench:
    """A part on its board, a camera that sees it from a random side, and an arm that goes where it is told."""

    def __init__(self, scene: list[TexturedSolid], mount: Mount, rng: Generator) -> None:
        self._scene, self._rng = scene, rng
        turn, elevation = rng.uniform(0, 2 * np.pi), np.radians(rng.uniform(50, 65))
        base_from_camera = BASE_FROM_BOARD @ camera_at(turn, elevation, DISTANCE, scene[-1].box.centre).inverse()
        wrist = mount is Mount.WRIST
        self.start = base_from_camera @ TOOL_FROM_CAMERA.inverse() if wrist else pointing_down((0.3, 0.3, 0.3))
        true = TOOL_FROM_CAMERA if wrist else base_from_camera
        self._true = CalibratedCell(**vars(PLACES), camera=CAMERA, mount=mount, mount_from_camera=true)
        samples, other = hand_eye.trial(mount, rng, 1.0)
        error = other.inverse() @ calibrate_hand_eye(samples, mount).stand_from_camera
        self.calibrated = replace(self._true, mount_from_camera=true @ error)

    def frame(self, base_from_tool: Pose, time: float = 0.0) -> Frame:
        camera_from_board = self._true.base_from_camera(base_from_tool).inverse() @ BASE_FROM_BOARD
        return Frame(warped(through_a_lens(camera_from_board, self._scene, self._rng, LIGHT), self._rng), time)

    def run(self, activity: Activity) -> None:
        time, pose, reading, frame_result = 0.0, self.start, self.start, None
        while command := activity.step(Observation(RobotState(time, reading, None), False, frame_result)):
            time += PERIOD_S
            if not command.rest and not np.allclose(command.base_from_tool.matrix, pose.matrix, 0, 1e-9):
                pose, reading = command.base_from_tool, hand_eye.misread(command.base_from_tool, self._rng)
            if activity.wants_frames:
                frame_result = FrameResult.of(self.frame(pose, time), reading, activity.analysis)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--places", type=int, default=4, help="of the fixed camera, with five touches from each")
    parser.add_argument("--frames", type=int, default=TouchTest.frames, help="averaged for each touch")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    TouchTest.frames = options.frames
    rng, ground = np.random.default_rng(options.seed), [table(2), board_sheet(BOARD)]
    print(f"{'':24} views" + "".join(f"{f'{axis} {unit}':>8}" for axis, unit in AXES.items()) + "   worst: °, mm")
    for name, part in parts().items():
        checks = PartChecks(name, taught(list(teaching_photos(part))), BOARD, CAMERA)
        touches = []
        for _ in range(options.places):
            bench = Bench([*ground, part], Mount.FIXED, rng)
            bench.run(test := checks.touch_test(bench.calibrated, bench.start, checks(bench.frame(bench.start))))
            touches += test.deviations
        bench = Bench([*ground, part], Mount.WRIST, rng)
        bench.run(visits := checks.consistency_test(bench.calibrated, bench.start, checks(bench.frame(bench.start))))
        steadiness = checks.consistency_outcome(visits, bench.calibrated).details["deviations"]
        for kind, deviations in ("touch", np.abs(touches)), ("consistency", np.abs(steadiness)):
            means = "".join(f"{mean:8.3f}" for mean in deviations.mean(axis=0))
            worst = f"{deviations[:, :3].max():.3f}, {deviations[:, 3:].max():.3f}"
            print(f"{name:11} {kind:12} {len(deviations):5}{means}   {worst}", flush=True)


if __name__ == "__main__":
    main()
