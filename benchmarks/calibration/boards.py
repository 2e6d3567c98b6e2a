"""How exactly and how quickly each kind of board places rendered photos: python -m benchmarks.calibration.boards"""

from __future__ import annotations

from itertools import cycle, islice
from time import process_time

import cv2
import numpy as np

from core.arrays import Image
from core.calibration import survey_board
from core.calibration.boards import STOCK_BOARDS, Board
from core.geometry import Intrinsics, Pose
from core.imaging import Photo
from core.progress import Progress
from core.reconstruction import middle_of
from core.rendering import RenderSettings, Studio, board_sheet, cuboid, dome, table

CAMERA = Intrinsics((1292, 964), Intrinsics.pinhole((1292, 964), 1600).matrix, np.array([-0.1, 0.1, 0, 0, 0]))
PHOTOS, MANY, DISTANCE = 48, 1700, 0.6


def photographed(board: Board, poses: list[Pose]) -> list[Image]:
    """Grey, and blurred in linear light as by a lens, which makes black shapes look smaller."""
    part = cuboid((0.12, 0.07, 0.05), seed=1).moved(Pose.from_translation(middle_of(board)))
    studio, solids, rng = (
        Studio(CAMERA),
        [table(1, cluttered=False), board_sheet(board), part],
        np.random.default_rng(0),
    )
    images = []
    for pose in poses:
        sharp = studio.photo(pose, solids, RenderSettings(blur=0, noise=0)).image[..., 1].astype(np.float32)
        soft = np.sqrt(cv2.GaussianBlur(sharp**2, (0, 0), 0.7))
        images.append((soft + rng.normal(0.5, 2, soft.shape)).clip(0, 255).astype(np.uint8))
    return images


def main() -> None:
    print(f"board    placed  median mm  worst mm  mean mm  CPU ms a photo: of {PHOTOS}, of {MANY}")
    for kind in "charuco", "grid", "qr":
        board = STOCK_BOARDS[kind]
        spot = middle_of(board) - (0, 0, 0.025)
        poses = dome(PHOTOS, DISTANCE, spot)
        images, surveys, costs = photographed(board, poses), [], []
        for count in PHOTOS, MANY:
            photos = [Photo(str(n), image.view) for n, image in enumerate(islice(cycle(images), count))]
            began = process_time()
            surveys.append(survey_board(photos, board, CAMERA, Progress()))
            costs.append(1000 * (process_time() - began) / count)
        views = surveys[0].views
        seeming = [(view.camera_from_board.inverse() @ poses[int(view.photo.name)]).apply(spot) for view in views]
        shifts = 1000 * (np.array(seeming) - spot)
        errors, bias = np.linalg.norm(shifts, axis=1), np.linalg.norm(shifts.mean(axis=0))
        print(
            f"{kind:8} {len(views):6} {np.median(errors):10.4f} {errors.max():9.4f} {bias:8.4f}"
            f" {costs[0]:22.1f} {costs[1]:8.1f}"
        )


if __name__ == "__main__":
    main()
