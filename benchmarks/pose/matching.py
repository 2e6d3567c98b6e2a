"""The patch paper's Table 5: how often M_R_Net, SSD and NCC place a disturbed template within one pixel.

python -m benchmarks.pose.matching                                     # three parts from the studio
python -m benchmarks.pose.matching PHOTOS --board FILE [--camera FILE]  # your own part; or --poses FILE --camera FILE
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from time import perf_counter

import cv2
import numpy as np
from numpy.random import Generator, default_rng

from core.arrays import Array, Image
from core.calibration import View, read_poses, survey_board
from core.calibration.boards import read_board
from core.calibration.lens import read_camera
from core.geometry import Intrinsics
from core.imaging import choose_photos, grey
from core.pose.patches import REACH, TEMPLATE, WINDOW
from core.pose.patches.matcher import SHIPPED, Matcher
from core.progress import Progress
from core.reconstruction import teach
from core.rendering import Studio, cuboid, dome, prism, stepped_box, table

PAIRS = 1500
MAX_OFFSET = 12
SURROUNDINGS = 48  # pixels kept round each point
CENTRE = (TEMPLATE - 1) / 2
# For each disturbance: the paper's SSD, NCC and M_R_Net, and our target, in per cent.
PAPER = {
    "None": (100, 100, 100, 100),
    "HSV": (54.66, 96.82, 99.40, 99.7),
    "Scale": (71.22, 70.41, 89.05, 94.5),
    "Rotation": (43.51, 41.62, 58.45, 79.2),
    "Perspective": (57.97, 57.16, 67.03, 83.5),
}

Spot = tuple[Image, Array]  # a piece of a photo, and the taught point's pixel in it
Pairs = tuple[Array, Array, Array]  # grey windows and templates, and true offsets


def studio_spots(rng: Generator) -> list[Spot]:
    """Training draws its parts from seeds above 2^30."""
    camera = Intrinsics.pinhole((1292, 964), 1600)
    studio, ground = Studio(camera), table(seed=1, cluttered=False)
    parts = [cuboid((0.10, 0.07, 0.05), seed=2), stepped_box((0.15, 0.07, 0.05), seed=3), prism(0.033, 0.12, seed=4)]
    sets = (studio.views(dome(48, 0.6, part.box.centre), [ground, part]) for part in parts)
    return [spot for views in sets for spot in taught_spots(views, camera, PAIRS // len(parts), rng)]


def folder_spots(folder: Path, board: Path | None, poses: Path | None, lens: Path | None, rng: Generator) -> list[Spot]:
    camera = read_camera(lens) if lens else None
    photos = choose_photos(folder, camera, Progress()).photos
    if board:
        surveyed = survey_board(photos, read_board(board), camera, Progress())
        return list(taught_spots(surveyed.views, surveyed.camera, PAIRS, rng))
    if not (poses and camera):
        raise SystemExit("Photos need --board, or --poses and --camera.")
    posed = read_poses(poses, [photo.name for photo in photos])
    return list(taught_spots([View(photo, posed[photo.name]) for photo in photos], camera, PAIRS, rng))


def taught_spots(views: Sequence[View], camera: Intrinsics, count: int, rng: Generator) -> Iterator[Spot]:
    """Teach the part, then draw evenly from all the sights of its points in its photos."""
    model, photos = teach(views, camera, Progress()), {view.photo.name: view.photo for view in views}
    frame_results = []
    for keyframe, reach in zip(model.keyframes, model.reach.T, strict=True):
        name = min(
            model.views, key=lambda name: np.abs(model.views[name].matrix - keyframe.camera_from_board.matrix).max()
        )
        pixels = model.camera.project(model.views[name].apply(model.points[reach > 0]))
        inside = ((pixels >= SURROUNDINGS) & (pixels < np.subtract(camera.size, SURROUNDINGS))).all(axis=1)
        frame_results += [(name, pixel) for pixel in pixels[inside]]
    drawn = [frame_results[number] for number in rng.choice(len(frame_results), count, replace=False)]
    for name, photo in photos.items():
        image = photo.load()
        for pixel in (pixel for seen_in, pixel in drawn if seen_in == name):
            left, top = pixel.astype(int) - SURROUNDINGS
            yield image[top : top + 2 * SURROUNDINGS, left : left + 2 * SURROUNDINGS].copy(), pixel - (left, top)


def pairs_of(spots: Sequence[Spot], disturbance: str, rng: Generator) -> Pairs:
    windows, templates, offsets = [], [], []
    for image, point in spots:
        # The window is cut at whole pixels and the template at the point, so the truth is a fraction.
        left, top = corner = np.ceil(point - (WINDOW - 1) / 2).astype(int) + rng.integers(-MAX_OFFSET, MAX_OFFSET, 2)
        window = image[top : top + WINDOW, left : left + WINDOW]
        image_from_template = np.array([[1, 0, point[0]], [0, 1, point[1]], [0, 0, 1]]) @ _warp(disturbance, rng)
        image_from_template = image_from_template @ [[1, 0, -CENTRE], [0, 1, -CENTRE], [0, 0, 1]]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        template = cv2.warpPerspective(image, image_from_template, (TEMPLATE, TEMPLATE), flags=flags)
        if disturbance == "HSV":
            window, template = _hsv_changed(window, rng), _hsv_changed(template, rng)
        truth = image_from_template @ (CENTRE, CENTRE, 1)
        windows.append(grey(window))
        templates.append(grey(template))
        offsets.append(truth[:2] / truth[2] - corner - (WINDOW - 1) / 2)
    return np.array(windows), np.array(templates), np.array(offsets)


def _warp(disturbance: str, rng: Generator) -> Array:
    """(3, 3) from the disturbed template to the plain one, both about their centres."""
    if disturbance == "Scale":
        return np.diag([1, 1, rng.uniform(0.8, 1.2)])
    if disturbance == "Rotation":
        return cv2.Rodrigues(np.array([0, 0, np.radians(rng.uniform(-30, 30))]))[0]
    if disturbance == "Perspective":
        # As imgaug does it: the corners move inwards at random, and what they enclose fills the template.
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        moved = corners * (CENTRE - TEMPLATE * np.abs(rng.normal(0, rng.uniform(0, 0.08), (4, 2))))
        return cv2.getPerspectiveTransform((corners * CENTRE).astype(np.float32), moved.astype(np.float32))
    return np.eye(3)


def _hsv_changed(patch: Image, rng: Generator) -> Image:
    """Hue by up to 10 % of the circle, saturation and value by up to 50 %, each either way."""
    hsv = cv2.cvtColor(patch.astype(np.float32) / 255, cv2.COLOR_BGR2HSV)
    hsv[..., 0] = (hsv[..., 0] + rng.uniform(-36, 36)) % 360
    hsv[..., 1:] = np.minimum(hsv[..., 1:] * rng.uniform(0.5, 1.5, 2), 1)
    return cv2.convertScaleAbs(cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR), alpha=255)


def classic(method: int, sign: int, windows: Array, templates: Array) -> Array:
    """OpenCV's best place, moved to the top of a parabola so that it too is finer than a pixel."""
    offsets = []
    for window, template in zip(windows, templates, strict=True):
        scores = np.pad(sign * cv2.matchTemplate(window, template, method).astype(float), 1, mode="reflect")
        x, y = cv2.minMaxLoc(scores[1:-1, 1:-1])[3]
        before, top, after = np.column_stack([scores[y + 1, x : x + 3], scores[y : y + 3, x + 1]])
        offsets.append(np.subtract((x, y), REACH) + (after - before) / np.maximum(4 * top - 2 * (before + after), 1e-9))
    return np.array(offsets)


def share_right(match: Callable[[Array, Array], Array], pairs: Pairs) -> float:
    windows, templates, truth = pairs
    return 100 * float(np.mean(np.linalg.norm(match(windows, templates) - truth, axis=1) <= 1))


def report(spots: Sequence[Spot], matcher: Matcher, rng: Generator) -> None:
    sets = [pairs_of(spots, disturbance, rng) for disturbance in PAPER]
    methods = {
        "SSD": partial(classic, cv2.TM_SQDIFF, -1),
        "NCC": partial(classic, cv2.TM_CCOEFF_NORMED, 1),
        "M_R_Net": lambda windows, templates: matcher.match(windows, templates)[0],
    }
    rows = {name: [share_right(match, pairs) for pairs in sets] for name, match in methods.items()}
    quoted = zip(*PAPER.values(), strict=True)
    rows |= zip(("The paper's SSD", "The paper's NCC", "The paper's M_R_Net", "Target"), map(list, quoted), strict=True)
    print(f"| % of {len(spots)} pairs | {' | '.join(PAPER)} |\n|---|{'---:|' * len(PAPER)}")
    for name, shares in rows.items():
        print(f"| {name} | {' | '.join(f'{share:.1f}' for share in shares)} |")
    times = []
    for _ in range(50):
        start = perf_counter()
        matcher.match(sets[0][0][:20], sets[0][1][:20])
        times.append((perf_counter() - start) / 20)
    print(f"\nM_R_Net takes {1000 * np.median(times):.2f} ms a pair, 20 at a time on one thread.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path, nargs="?")
    for option in ("--board", "--poses", "--camera"):
        parser.add_argument(option, type=Path, metavar="FILE")
    parser.add_argument("--network", type=Path, metavar="FILE", default=SHIPPED)
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    rng = default_rng(asked.seed)
    spots = (
        folder_spots(asked.photos, asked.board, asked.poses, asked.camera, rng) if asked.photos else studio_spots(rng)
    )
    report(spots, Matcher(asked.network), rng)


if __name__ == "__main__":
    main()
