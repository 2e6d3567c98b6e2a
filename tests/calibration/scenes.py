"""Photos of boards, with their true poses."""

from functools import cache

import cv2
import numpy as np

from core.calibration.boards import dark_modules
from core.geometry import Intrinsics, Pose
from core.imaging import Photo
from core.rendering import RenderSettings, Studio, board_sheet, cuboid, dome, sheet, table

CAMERA = Intrinsics((960, 720), np.array([[1000.0, 0, 484], [0, 999, 355], [0, 0, 1]]), np.array([-0.15, 0.1, 0, 0, 0]))
DISTANCE = 0.5


@cache
def studio():
    return Studio(CAMERA)


@cache
def bare_table():
    return table(seed=1, cluttered=False)


def part_at(spot):
    return cuboid((0.08, 0.05, 0.04), seed=1).moved(Pose.from_translation(spot))


def shot(camera_from_board, solids, seed=0):
    """Grey, and blurred in linear light as a lens does it, which makes every black shape look smaller."""
    sharp = studio().photo(camera_from_board, solids, RenderSettings(blur=0, noise=0)).image[..., 1].astype(np.float32)
    soft = np.sqrt(cv2.GaussianBlur(sharp**2, (0, 0), 0.7))
    return (soft + np.random.default_rng(seed).normal(0.5, 2, soft.shape)).clip(0, 255).astype(np.uint8)


def photos_of(images):
    return [Photo(f"{n}.png", lambda image=image: image) for n, image in enumerate(images)]


def round_the_board(board, count, with_part=True):
    middle = np.append(board.extent.mean(axis=0), 0)
    solids = [bare_table(), board_sheet(board), *([part_at(middle)] if with_part else [])]
    poses = dome(count, DISTANCE, middle, np.radians([35, 80]))
    return [shot(pose, solids, seed) for seed, pose in enumerate(poses)], poses


def loose_code(board, name, board_from_code):
    """One code on its own scrap of paper."""
    dark = dark_modules(board, name)
    texels, margin = 168 // len(dark), len(dark) // 4 + 1
    picture = np.where(np.pad(dark, margin), 20, 235).astype(np.uint8).repeat(texels, 0).repeat(texels, 1)
    module = board.code_mm / 1000 / len(dark)
    scrap = sheet(np.dstack([picture] * 3), texels / module, (-margin * module, -margin * module, 0))
    return scrap.moved(board_from_code)


def shift_mm(measured, true, spot):
    """How far a spot seems to have moved, in the board's frame."""
    return 1000 * ((measured.inverse() @ true).apply(spot) - spot)
