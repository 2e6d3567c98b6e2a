"""Refining hand-eye with both the picture and the arm taken as noisy.

A sample's residual is the motion from where the arm puts the board to where the photo does. Its covariance is the
photo's, which is long in depth and tilt, plus the arm's, carried from the flange to the board. To first order, least
squares under it equals adjusting every arm pose along with the pixels. The arm's noise is seldom known, so it is
estimated from the residuals, by restricted maximum likelihood.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from core.arrays import Array
from core.calibration.cell_calibration import Mount
from core.calibration.cross_validation import jackknife_covariance, leave_one_out, rms
from core.calibration.hand_eye.closed_form import InitialEstimate
from core.geometry import Pose

ITERATIONS = 6
LOG_ARM_NOISE_BOUNDS = np.log([(1e-6, 0.3), (1e-6, 0.3)])  # in radians and in metres
# A few samples cannot tell the two apart. Both come from the joints, so they are taken to be about a link apart.
LOG_LINK_M, LOG_LINK_STD = np.log(0.5), 1.5
MAX_CHI_SQUARE = 17.0  # a sample's squared residual, in variances, stays below this 99 times in 100


@dataclass(frozen=True, eq=False)
class HandEyeFit:
    stand_from_camera: Pose
    carrier_from_board: Pose
    held_out: Array  # (n, 6) each sample's rotation and translation from where the others put the board
    covariance: Array  # (6, 6) of the camera's rotation and translation, in its own axes
    arm_noise: Array  # (2,) radians and metres on each axis
    board_scale: float  # the board's true size over its stated size, going by the arm
    board_scale_std: float


def refined(initial: InitialEstimate, carrier_from_stand: Sequence[Pose], mount: Mount) -> HandEyeFit:
    camera, board = initial.stand_from_camera, initial.carrier_from_board
    pixel = rms(np.array([each.noise_px for each in initial.poses]))
    of_photos = np.array([max(pixel, each.noise_px / 2) ** 2 * each.unit_covariance for each in initial.poses])
    centres = np.array([each.camera_from_board.apply(each.centre) for each in initial.poses])
    arm_noise, weights = np.full(2, np.clip(initial.residual_m, 1e-5, 0.1)), np.ones(len(centres))
    for iteration in range(ITERATIONS):
        rows = []
        for arm, pose in zip(carrier_from_stand, initial.poses, strict=True):
            camera_from_carrier, seen = (arm @ camera).inverse(), pose.camera_from_board
            expected = camera_from_carrier @ board
            centre = expected.apply(pose.centre)
            residual = np.append((seen @ expected.inverse()).rotvec, seen.apply(pose.centre) - centre)
            by_both = np.hstack([-lever_jacobian(Pose.identity(), centre), lever_jacobian(expected, centre)])
            by_arm = lever_jacobian(camera.inverse() if mount is Mount.WRIST else camera_from_carrier, centre)
            rows.append((residual, by_both, by_arm))
        residuals, jacobian, by_arms = map(np.array, zip(*rows, strict=True))
        samples = _Samples(np.dstack([jacobian, residuals]), of_photos, by_arms)
        weights = samples.weights(arm_noise)
        if iteration < ITERATIONS - 2:
            arm_noise = samples.likeliest_noise(arm_noise, weights)
        white = samples.whitened(arm_noise, weights)[0]
        step = _solved(white)[0]
        camera, board = camera @ Pose.from_rotvec(step[:3], step[3:6]), board @ Pose.from_rotvec(step[6:9], step[9:])

    steps, covariance = leave_one_out((each[:, :-1], each[:, -1]) for each in white)
    covariance = max(covariance[:6, :6], jackknife_covariance(steps)[:6, :6], key=lambda each: np.trace(each[3:, 3:]))
    # A board that is larger than stated seems nearer than it is, by the same share.
    by_scale = -np.hstack([np.zeros_like(centres), centres])
    scaled = _Samples(np.dstack([jacobian, by_scale, residuals]), of_photos, by_arms)
    growth, normal, _ = _solved(scaled.whitened(scaled.likeliest_noise(arm_noise, weights), weights)[0])
    held_out = residuals - np.einsum("nij,nj->ni", jacobian, steps)
    return HandEyeFit(
        camera, board, held_out, covariance, arm_noise, 1 + growth[-1], np.sqrt(np.linalg.inv(normal)[-1, -1])
    )


def lever_jacobian(camera_from_frame: Pose, point: Array) -> Array:
    """(6, 6): how a small motion of a frame, in its own axes, rotates and translates a point that it carries."""
    rotation, jacobian = camera_from_frame.rotation, np.zeros((6, 6))
    jacobian[:3, :3] = jacobian[3:, 3:] = rotation
    jacobian[3:, :3] = np.cross(rotation.T, point - camera_from_frame.translation).T
    return jacobian


@dataclass(frozen=True, eq=False)
class _Samples:
    rows: Array  # (n, 6, unknowns + 1) the Jacobian, then the residual
    of_photos: Array  # (n, 6, 6) covariance
    by_arms: Array  # (n, 6, 6) Jacobian by the flange's pose

    def whitened(self, arm_noise: Array, weights: Array) -> tuple[Array, float]:
        """The rows scaled to unit variance, and the logarithm of the covariances' determinant."""
        of_arms = self.by_arms * np.repeat(arm_noise, 3)
        roots = np.linalg.cholesky(self.of_photos + of_arms @ of_arms.transpose(0, 2, 1))
        volume = 2 * np.log(roots.diagonal(axis1=1, axis2=2)).sum()
        return np.linalg.solve(roots, self.rows) * weights[:, None, None], float(volume)

    def weights(self, arm_noise: Array) -> Array:
        """1 for a sample that fits as the others do, falling to 0 for one that has slipped or been misread."""
        squares = np.sum(self.whitened(arm_noise, np.ones(len(self.rows)))[0][..., -1] ** 2, axis=1)
        usual = MAX_CHI_SQUARE * max(1.0, float(np.median(squares)) / 5.35)  # the median of six squared unit normals
        return usual / np.maximum(squares, usual)

    def likeliest_noise(self, start: Array, weights: Array) -> Array:
        def negative_log_likelihood(logarithms: Array) -> float:
            white, volume = self.whitened(np.exp(logarithms), weights)
            _, normal, left_over = _solved(white)
            prior = ((logarithms[1] - logarithms[0] - LOG_LINK_M) / LOG_LINK_STD) ** 2
            return volume + np.linalg.slogdet(normal)[1] + left_over + prior

        return np.exp(
            minimize(
                negative_log_likelihood, np.log(start), bounds=LOG_ARM_NOISE_BOUNDS, tol=1e-5, options={"eps": 1e-4}
            ).x
        )


def _solved(white: Array) -> tuple[Array, Array, float]:
    """The least-squares step, its normal matrix, and the squared residuals that it leaves."""
    flat = white.reshape(-1, white.shape[2])
    jacobian, residuals = flat[:, :-1], flat[:, -1]
    normal = jacobian.T @ jacobian
    step = np.linalg.solve(normal, jacobian.T @ residuals)
    return step, normal, float(np.sum((residuals - jacobian @ step) ** 2))
