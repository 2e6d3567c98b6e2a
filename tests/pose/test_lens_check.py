"""A taught part as evidence on the lens that it is located with."""

from dataclasses import replace

import pytest

from app.services.parts.locating import locate_photos
from core.errors import BadInput
from core.imaging import Photo


def test_photos_of_a_part_refuse_a_wrong_focal_length_before_any_pose_is_given(bench, block):
    images = [bench.photo(pose, block.solid, seed=n).image for n, pose in enumerate(bench.poses(8, 3, distance=0.3))]
    photos = [Photo(str(n), image.view) for n, image in enumerate(images)]
    wrong = replace(bench.camera, matrix=bench.camera.matrix * [[1.03, 1, 1], [1, 1.03, 1], [1, 1, 1]])
    with pytest.raises(BadInput, match=r"focal length of about (99|100)\d px"):
        next(locate_photos("block", block.model, photos, wrong, {}, track=False))

    taught_with_another = replace(block.model, camera=wrong)
    located = locate_photos("block", taught_with_another, photos, bench.camera, {}, track=False)
    assert [one.estimate.state for one in located] == ["found"] * 8
