import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from app.services.connectors.proposals import propose_labels
from core.errors import BadInput
from core.geometry import Pose
from core.imaging import Photo
from core.landmarks import LabelledPhoto, propagate_labels, triangulated
from core.landmarks.formats import Exported, labelme_json
from core.progress import Progress
from core.reconstruction.patches import directions_from
from core.sim import DEFAULT_CELL
from tests.annotate.scenes import service_on, swept

CLICKED = 47, 33
OTHERS = [n for n in range(48) if n not in CLICKED]


def clicks(views, pixels, photos=CLICKED):
    return [
        LabelledPhoto(views[n].photo, pixels[n].reshape(-1, *pixels.shape[-2:]), views[n].camera_from_board)
        for n in photos
    ]


def spread_over(views, pixels):
    return propagate_labels(
        clicks(views, pixels), [views[n] for n in OTHERS], DEFAULT_CELL.calibrated.camera, "ab", Progress()
    )


def median_error(markings, truth):
    return np.median(np.linalg.norm([marking.pixels[0] for marking in markings] - truth[OTHERS], axis=2))


@pytest.mark.parametrize("connector", ["db25", "usb-a", "rj45", "pin"])
def test_two_shaky_clicks_a_landmark_label_the_rest_within_a_pixel(connector):
    scene, rng = swept(connector), np.random.default_rng(0)
    truth = scene.pixels()
    names = "ab"[: truth.shape[1]]
    errors = []
    for _ in range(4):
        clicked = clicks(scene.views, truth + rng.normal(0, 0.5, truth.shape))
        markings = propagate_labels(
            clicked, [scene.views[n] for n in OTHERS], DEFAULT_CELL.calibrated.camera, names, Progress()
        )
        errors.append(median_error(markings, truth))
        assert sum(marking.usable for marking in markings) >= 36
    assert np.median(errors) < 1


def test_the_patches_take_out_an_error_of_depth_that_the_clicks_cannot_show():
    scene = swept("rj45")
    poses = [scene.views[n].camera_from_board @ DEFAULT_CELL.fixture.base_from_socket for n in CLICKED]
    towards_both = directions_from(np.zeros(3), poses).mean(axis=0)
    truth, sunk = scene.pixels(), scene.pixels(scene.landmarks - 0.0008 * towards_both)
    projected_only = np.median(np.linalg.norm(sunk - truth, axis=2))
    assert median_error(spread_over(scene.views, sunk), truth) < 0.6 * projected_only


def test_the_patches_take_out_most_of_the_poses_errors():
    scene, rng = swept("db25"), np.random.default_rng(0)
    turns = rng.normal(0, 1.2 / DEFAULT_CELL.calibrated.camera.focal, (48, 3))
    views = [
        replace(v, camera_from_board=Pose.from_rotvec(t) @ v.camera_from_board)
        for v, t in zip(scene.views, turns, strict=True)
    ]
    projected_only = np.median(np.linalg.norm(replace(scene, views=views).pixels() - scene.pixels(), axis=2))
    assert median_error(spread_over(views, scene.pixels()), scene.pixels()) < 0.7 * projected_only


def test_a_covered_landmark_is_the_most_uncertain_and_one_out_of_the_picture_is_hidden():
    scene = swept("db25")
    views, truth = list(scene.views), scene.pixels()
    (x, y), covered = truth[20, 1].astype(int), views[20].photo.load()
    covered[y - 15 : y + 15, x - 15 : x + 15] = 90
    views[20] = replace(views[20], photo=Photo("covered", covered.copy))
    views[21] = replace(views[21], camera_from_board=Pose.from_rotvec((0, 2, 0)) @ views[21].camera_from_board)
    markings = dict(zip(OTHERS, spread_over(views, truth), strict=True))
    assert markings[20].uncertainty == 1
    assert not markings[20].usable
    assert len(markings[21].pixels) == 0


def test_instances_need_not_be_clicked_in_the_same_order():
    scene = swept("db25")
    both = np.array([scene.landmarks, scene.landmarks / 2 + (0.004, -0.012, 0.003)])
    pixels = np.stack([scene.pixels(one) for one in both], axis=1)
    pixels[33] = pixels[33, ::-1]
    points, _ = triangulated(clicks(scene.views, pixels), DEFAULT_CELL.calibrated.camera, "ab")
    assert points == pytest.approx(DEFAULT_CELL.fixture.base_from_socket.apply(both), abs=1e-6)


def test_clicks_that_cannot_be_one_spot_are_refused_with_their_photos():
    scene = swept("db25")
    swapped, hidden = scene.pixels(), scene.pixels()
    swapped[33], hidden[33, 1] = swapped[33, ::-1], np.nan
    with pytest.raises(BadInput, match=r"'a' in 47\.png and 33\.png.*not on the same spot"):
        spread_over(scene.views, swapped)
    with pytest.raises(BadInput, match=r"'b' .* 47\.png .* no second photo"):
        spread_over(scene.views, hidden)
    with pytest.raises(BadInput, match="further apart"):
        triangulated(clicks(scene.views, scene.pixels(), (46, 47)), DEFAULT_CELL.calibrated.camera, "ab")


def test_a_folder_with_a_poses_file_and_two_labelled_photos_is_labelled_all_through(workspace, tmp_path):
    scene, folder, numbers = swept("usb-a"), tmp_path / "photos", range(5, 48, 2)
    folder.mkdir()
    for n in numbers:
        cv2.imwrite(str(folder / f"{n}.png"), scene.views[n].photo.load())
    for n in CLICKED:
        photo = Exported(f"{n}.png", DEFAULT_CELL.calibrated.camera.size, scene.pixels()[n][None])
        (folder / f"{n}.json").write_text(labelme_json(photo, "ab").decode())
    poses = {f"{n}.png": scene.views[n].camera_from_board.matrix.tolist() for n in numbers[1:]}
    (folder / "poses.json").write_text(json.dumps(poses))
    imported = service_on(workspace).import_photos(
        "usb", folder, Progress(), folder / "poses.json", DEFAULT_CELL.calibrated.camera
    )
    proposals = propose_labels(workspace, imported.connector.id, Progress())
    pixels = [marking.pixels[0] for marking in proposals.markings.values()]
    assert pixels == pytest.approx(scene.pixels()[[n for n in numbers[1:] if n not in CLICKED]], abs=0.7)
    assert "no pose" in proposals.summary  # of the photo that the poses file does not name
