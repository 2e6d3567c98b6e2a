"""Hand-eye against OpenCV's seven solvers, on the same simulated samples: python -m benchmarks.calibration.hand_eye

Each trial draws a mount at any angle. The arm takes the 30 poses that the Setup tab would give it. The board's corners
get 0.2 px of noise, and the arm's readings 0.05 mm and 0.005 degrees, each on every axis.
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from app.services.calibration.moves import HAND_EYE_POSES
from core.calibration import Markers, Mount
from core.calibration.boards import CharucoBoard, board_poses
from core.calibration.cross_validation import rms
from core.calibration.hand_eye import HandEyeSample, calibrate_hand_eye
from core.geometry import Box, Intrinsics, Pose
from core.motion import CellLayout
from core.motion.viewing import viewpoints

CAMERA = Intrinsics((1292, 964), Intrinsics.pinhole((1292, 964), 1600).matrix, np.array([-0.1, 0.1, 0, 0, 0]))
BOARD = CharucoBoard(squares=(11, 8), square_mm=28, marker_mm=21, dictionary="DICT_5X5_100")
POINTS = np.pad(BOARD.corners * BOARD.square_mm / 1000, ((0, 0), (0, 1)))
DISTANCE = 0.6
PIXEL_NOISE, SHIFT_NOISE, TURN_NOISE = 0.2, 0.00005, np.radians(0.005)
OPEN_SPACE = CellLayout(
    home=Pose.identity(),
    table=-9,
    workspace=Box(np.full(3, -9), np.full(3, 9)),
    teaching_spot=np.zeros(3),
    viewing_distance=DISTANCE,
    socket_spot=np.zeros(3),
    free_height=-9,
    crossing_height=-9,
)
OURS = "Pegwright"


def misread(base_from_flange: Pose, rng: Generator, times: float = 1.0) -> Pose:
    return base_from_flange @ Pose.from_rotvec(
        rng.normal(0, times * TURN_NOISE, 3), rng.normal(0, times * SHIFT_NOISE, 3)
    )


def trial(mount: Mount, rng: Generator, arm_noise: float) -> tuple[list[HandEyeSample], Pose]:
    """The samples, and the true place of the camera."""
    start = Pose.from_rotvec((np.pi, 0, 0), (0.5, 0, 0.4))
    target = Pose.from_rotvec(rng.normal(0, 0.1, 3), (0, 0, DISTANCE))
    camera_from_board = target @ Pose.from_translation(-POINTS.mean(axis=0))
    on_flange = Pose(Rotation.random(random_state=rng).as_matrix(), rng.uniform(-0.1, 0.1, 3))
    camera = on_flange
    if mount is Mount.FIXED:
        camera = start @ on_flange @ Pose.from_translation(-POINTS.mean(axis=0)) @ camera_from_board.inverse()
    board = mount.carrier_from_stand(start) @ camera @ camera_from_board
    samples = []
    for number, pose in enumerate(viewpoints(OPEN_SPACE, start, mount, camera, target, HAND_EYE_POSES, CAMERA)):
        pixels = CAMERA.project(((mount.carrier_from_stand(pose) @ camera).inverse() @ board).apply(POINTS))
        shown = np.all((pixels > 0) & (pixels < CAMERA.size), axis=1)
        markers = Markers(POINTS[shown], rng.normal(pixels[shown], PIXEL_NOISE), np.zeros((0, 4, 2)))
        samples.append(HandEyeSample(str(number), misread(pose, rng, arm_noise), board_poses(markers, CAMERA, BOARD)))
    return samples, camera


def by_opencv(samples: Sequence[HandEyeSample], mount: Mount) -> Iterator[tuple[str, Pose]]:
    """From the same board poses as ours, each of which is already refined on its own pixels."""

    def apart(poses: Sequence[Pose]) -> tuple[list[np.ndarray], list[np.ndarray]]:
        return [pose.rotation for pose in poses], [pose.translation.reshape(3, 1) for pose in poses]

    arm = [mount.carrier_from_stand(sample.base_from_flange) for sample in samples]
    seen = apart([sample.poses[0].camera_from_board for sample in samples])
    for name in "Tsai", "Park", "Horaud", "Andreff", "Daniilidis":
        turn, shift = cv2.calibrateHandEye(*apart(arm), *seen, method=getattr(cv2, f"CALIB_HAND_EYE_{name.upper()}"))
        yield name, Pose(turn, shift.ravel())
    for name in "Shah", "Li":
        method = getattr(cv2, f"CALIB_ROBOT_WORLD_HAND_EYE_{name.upper()}")
        *_, turn, shift = cv2.calibrateRobotWorldHandEye(*seen, *apart([a.inverse() for a in arm]), method=method)
        yield name, Pose(turn, shift.ravel()).inverse()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--arm-noise", type=float, default=1.0, help="times the usual")
    options = parser.parse_args()
    print("mount  solver      median mm  median deg  95 % mm  95 % deg")
    for mount in Mount:
        rng, errors, stated = np.random.default_rng(options.seed), defaultdict(list), []
        for _ in range(options.trials):
            samples, true = trial(mount, rng, options.arm_noise)
            ours = calibrate_hand_eye(samples, mount)
            stated.append(1000 * np.sqrt(ours.fit.covariance.diagonal()[3:].sum()))
            for name, pose in (OURS, ours.stand_from_camera), *by_opencv(samples, mount):
                gap = true.inverse() @ pose
                errors[name].append(np.nan_to_num((1000 * gap.distance, np.degrees(gap.angle)), nan=1e9))
        medians = {name: np.median(each, axis=0) for name, each in errors.items()}
        for name, (mm, degrees) in medians.items():
            far_mm, far_degrees = np.percentile(errors[name], 95, axis=0)
            print(f"{mount:6} {name:11} {mm:9.4f} {degrees:11.4f} {far_mm:8.3f} {far_degrees:9.4f}")
        ratios = medians.pop(OURS) / np.min(list(medians.values()), axis=0)
        print(f"{mount:6} ours over OpenCV's best: {ratios[0]:.2f} in mm, {ratios[1]:.2f} in degrees")
        true_mm = rms(np.array(errors[OURS])[:, 0])
        print(f"{mount:6} RMS mm: {true_mm:.4f}; the verdict's position uncertainty: {rms(np.array(stated)):.4f}")


if __name__ == "__main__":
    main()
