from dataclasses import replace

import numpy as np
import pytest

from benchmarks.pose.masks import CASES, Case, misses, photographed
from core.calibration.boards import STOCK_BOARDS
from core.errors import BadInput
from core.geometry import Pose
from core.progress import Progress
from core.reconstruction.carving import MaskClick
from core.reconstruction.carving.visual_hull import carve
from core.rendering import CsgShape, block, nut, plastic, rod

PHOTOS = 20


def carved(case):
    views, camera, truth = photographed(replace(case, photos=PHOTOS))
    solid, masks = carve(views, camera, case.board, {}, Progress())
    return solid, [masks[view.photo.name].whole() for view in views], truth


def near(masks, truth):
    return np.mean(np.concatenate([misses(*pair) for pair in zip(masks, truth, strict=True)]) <= 2)


@pytest.mark.parametrize("name", ["white housing", "steel bolt, grid", "plaster figure, no board"])
def test_the_outlines_lie_within_two_pixels(name):
    assert near(*carved(CASES[name])[1:]) > 0.88


def test_a_nut_keeps_its_size_and_its_bore_and_loses_its_shadow():
    solid, masks, truth = carved(Case(nut()))
    assert near(masks, truth) > 0.9
    points = solid.points()[0] - solid.box.centre
    assert np.linalg.norm(points[:, :2], axis=1).max() == pytest.approx(0.036 / np.sqrt(3), abs=0.0015)
    assert solid.distance(solid.box.centre[None] - (0, 0, 0.005)) > 0.003


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        (CASES["glass bolt"], "show through it or are mirrored in it"),
        (replace(CASES["mirrored housing"], distance=0.5), "show through it or are mirrored in it"),
        (Case(nut(), distance=0.95), "too small in the photos, about [45]. pixels"),
        (Case(nut().moved(Pose.from_translation((5, 0, 0)))), "nothing stands out"),
    ],
)
def test_a_part_that_cannot_be_taught_is_refused_with_the_reason(case, reason):
    with pytest.raises(BadInput, match=reason):
        carved(case)


def test_clicks_in_two_photos_take_a_holder_out_of_them_all():
    part = CsgShape((rod(0.03, 0.03),), plastic((40, 40, 200)))
    holder = CsgShape((block((0.02, 0.02, 0.012), (0.024, 0, 0)),), plastic((40, 180, 40)))
    case = Case(part, STOCK_BOARDS["charuco"], photos=PHOTOS, beside=holder)
    views, camera, truth = photographed(case)

    def greenest(view):
        blue, green, red = view.photo.load().astype(int).T
        return np.unravel_index(np.argmax(green - np.maximum(blue, red)), green.shape)

    def overlap(corrections):
        masks = [mask.whole() for mask in carve(views, camera, case.board, corrections, Progress())[1].values()]
        return np.sum(np.logical_and(masks, truth)) / np.sum(np.logical_or(masks, truth))

    assert overlap({}) < 0.85
    assert overlap({view.photo.name: [MaskClick(*greenest(view), False)] for view in views[-2:]}) > 0.92
