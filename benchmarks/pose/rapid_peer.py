"""OpenCV's `rapid` on the frames that `benchmarks.pose.textureless` saved: python rapid_peer.py TASK.npz RESULT.npz

It needs opencv-contrib-python-headless, which cannot share an environment with the product's OpenCV. So it imports
nothing of the product's.
"""

import sys
from itertools import product
from time import perf_counter

import cv2
import numpy as np
from numpy import ndarray

LONGEST_EDGES = (0.012, 0.004)  # metres. It interpolates between the vertices on the outline, so it needs a fine mesh.
POINTS, REACHES = (100, 300), (4, 10)  # control points, and the pixels that it searches each way
MAX_ROUNDS = 20
SETTLED = 0.05  # pixels that the vertices move in a round, on average

Mesh = tuple[ndarray, ndarray]  # vertices (n, 3) and triangles (m, 3)


def mesh_of(triangles: ndarray, longest: float) -> Mesh:
    """From corners (m, 3, 3), with the longest edge of each halved until none is longer than `longest`."""
    fine, waiting = [], list(triangles)
    while waiting:
        corners = waiting.pop()
        lengths = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1)
        a, b, c = np.roll(corners, -lengths.argmax(), axis=0)
        if lengths.max() > longest:
            waiting += [np.array([a, (a + b) / 2, c]), np.array([(a + b) / 2, b, c])]
        else:
            fine.append(corners)
    vertices, numbers = np.unique(np.float32(fine).reshape(-1, 3), axis=0, return_inverse=True)
    return vertices, np.int32(numbers).reshape(-1, 3)


def converged(image: ndarray, start: ndarray, mesh: Mesh, matrix: ndarray, points: int, reach: int) -> ndarray:
    turn, shift = cv2.Rodrigues(start[:3, :3])[0], start[:3, 3:].copy()
    some = mesh[0][:: len(mesh[0]) // 20 + 1].copy()
    pixels = cv2.projectPoints(some, turn, shift, matrix, None)[0]
    for _ in range(MAX_ROUNDS):
        _, turn, shift, _ = cv2.rapid.rapid(image, points, reach, *mesh, matrix, turn, shift)
        before, pixels = pixels, cv2.projectPoints(some, turn, shift, matrix, None)[0]
        if np.linalg.norm(pixels - before, axis=2).mean() < SETTLED:
            break
    return np.vstack([np.hstack([cv2.Rodrigues(turn)[0], shift]), [0, 0, 0, 1]])


def main() -> None:
    cv2.setNumThreads(1)
    task, settings = dict(np.load(sys.argv[1])), list(product(LONGEST_EDGES, POINTS, REACHES))
    poses, seconds = np.zeros((len(settings), *task["starts"].shape)), np.zeros((len(settings), len(task["starts"])))
    for number, (longest, points, reach) in enumerate(settings):
        mesh = mesh_of(task["triangles"], longest)
        for frame, (image, start) in enumerate(zip(task["images"], task["starts"], strict=True)):
            began = perf_counter()
            poses[number, frame] = converged(image, start, mesh, task["matrix"], points, reach)
            seconds[number, frame] = perf_counter() - began
    np.savez(sys.argv[2], settings=settings, poses=poses, seconds=seconds)


if __name__ == "__main__":
    main()
