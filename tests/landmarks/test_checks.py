from dataclasses import replace

import numpy as np
import pytest

from core.errors import BadInput
from core.imaging import Photo
from core.landmarks import LabelledPhoto, split
from core.learning.p2hnet import learn_landmarks
from core.progress import Progress


def refusal(photos, names):
    with pytest.raises(BadInput) as raised:
        learn_landmarks(photos, names, Progress())
    return str(raised.value)


def test_too_few_labels_are_counted_without_the_hidden_and_the_empty(label_photos):
    photos = label_photos(7)
    photos[0].instances[0, 1] = np.nan
    photos[1] = replace(photos[1], instances=np.empty((0, 2, 2)))
    assert "marked in 5 of the photos" in refusal(photos, "ab")


@pytest.mark.parametrize(("names", "swapped"), [("ab", [0, 1]), ("abc", [1, 2]), ("abcde", [0, 4])])
def test_a_swap_names_the_landmarks_and_that_photo_alone(label_photos, names, swapped):
    photos = label_photos(12, len(names))
    photos[7].instances[0, swapped] = photos[7].instances[0, swapped[::-1]]
    first, second = (names[landmark] for landmark in swapped)
    assert f"{first} and {second} seem to be swapped in 7.png." in refusal(photos, names)


def test_two_clicks_on_one_spot_are_named(label_photos):
    photos = label_photos(8)
    photos[3].instances[0, 1] = photos[3].instances[0, 0] + 1
    assert "In 3.png" in refusal(photos, "ab")


def test_copies_of_one_view_are_refused(label_photos):
    assert "one viewpoint" in refusal([replace(photo) for photo in label_photos(1) * 10], "ab")


def test_near_copies_are_held_out_together(label_photos):
    rng = np.random.default_rng(0)
    photos = [
        LabelledPhoto(view.photo, view.instances + rng.normal(0, 1, (1, 2, 2)))
        for view in label_photos(14)
        for _ in range(5)
    ]
    empty = [LabelledPhoto(Photo(f"empty {n}", None), np.empty((0, 2, 2))) for n in range(8)]
    training, held_out = split(photos + empty)
    assert len(training) + len(held_out) == 78
    assert 6 <= len(held_out) <= 12
    assert not {one.photo.name for one in training} & {one.photo.name for one in held_out}
    assert sum(one in empty for one in held_out) == 1
