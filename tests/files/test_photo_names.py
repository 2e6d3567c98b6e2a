import pytest

from core.errors import BadInput
from core.imaging import by_photo


@pytest.mark.parametrize(
    ("written", "photo"),
    [
        ("IMG_1.JPG", "img_1.jpg"),
        ("C:\\Fotos\\Gro\u0308ße\xa02.jpg", "Größe 2.jpg"),
        ("Größe.jpg", "Gro\u0308ße.jpg"),
        ("teach/a", "a.png"),
        ("7", "007.png"),
    ],
)
def test_a_name_finds_its_photo_however_it_is_spelt(written, photo):
    assert by_photo({written: 1, "unknown": 2}, ["other.png", photo], "poses.json") == {photo: 1}


def test_photos_that_differ_only_in_letter_case_keep_their_own_rows():
    assert by_photo({"a.jpg": 1, "A.jpg": 2}, ["A.jpg", "a.jpg"], "") == {"a.jpg": 1, "A.jpg": 2}
    assert by_photo({"a.jpg": 1}, ["A.jpg", "a.jpg"], "") == {"a.jpg": 1}


@pytest.mark.parametrize(
    ("written", "cause"),
    [(["1"], "'1' may be 1.jpg or 01.png"), (["left/1.jpg", "right/1.jpg"], "both name 1.jpg"), (["2"], "none of")],
)
def test_a_name_that_leaves_a_doubt_is_refused(written, cause):
    with pytest.raises(BadInput, match=f"poses.json.*{cause}"):
        by_photo(dict.fromkeys(written), ["1.jpg", "01.png"], "poses.json")
