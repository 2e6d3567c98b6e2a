import cv2
import huggingface_hub
import numpy as np
import pytest

from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.parts import PartCause
from core.progress import Progress
from core.reconstruction.carving import MaskClick
from core.reconstruction.carving.visual_hull import carve
from core.reconstruction.selection import Candidates, Prompt, read_clicks, weights
from core.reconstruction.selection.consensus import carve_clicked
from core.rendering import CsgShape, Studio, block, dome, plastic, rod, table

CAMERA = Intrinsics.pinhole((320, 240), 400)
PART = CsgShape((block((0.06, 0.04, 0.03)),), plastic((30, 30, 230))).moved(Pose.from_translation((0.04, 0, 0)))
OTHER = CsgShape((rod(0.04, 0.05),), plastic((30, 220, 30))).moved(Pose.from_translation((-0.03, 0.02, 0)))
ON_PART, ON_OTHER, ON_TABLE = (0.04, 0, -0.029), (-0.03, 0.02, -0.049), (0, -0.07, 0)


@pytest.fixture(scope="module")
def views():
    return Studio(CAMERA).views(dome(14, 0.35)[::-1], [table(2), PART, OTHER])


def by_colour(image):
    """Stands in for the segmenter: the scene has one red thing, one green, and the rest."""
    blue, green, red = image.astype(int).transpose(2, 0, 1)
    kinds = ((red > 3 * np.maximum(blue, green)) + 2 * (green > 3 * np.maximum(blue, red))).astype(np.uint8)

    def decode(prompt):
        x, y = np.round(prompt.pixels[0] if prompt.box is None else prompt.box.mean(axis=0)).astype(int)
        regions = cv2.connectedComponents((kinds == kinds[y, x]).view(np.uint8))[1]
        return Candidates((regions == regions[y, x])[None], np.ones(1))

    return decode


def carved(views, *points):
    pairs = zip(views[1::2], points, strict=False)
    clicks = {v.photo.name: [MaskClick(*CAMERA.project(v.camera_from_board.apply(p))[0], True, True)] for v, p in pairs}
    return carve_clicked(views, CAMERA, True, clicks, by_colour, Progress())[0]


def test_three_clicks_give_the_part_and_not_its_neighbour(views):
    box = carved(views, ON_PART, ON_PART, ON_PART).box
    assert box.low[:2] == pytest.approx((0.01, -0.02), abs=0.006)
    assert box.high[:2] == pytest.approx((0.07, 0.02), abs=0.006)
    assert 0.03 < box.size[2] < 0.05  # the hull rises over a flat top


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ((ON_PART, ON_PART, ON_TABLE), "click in 0005.png is on the table"),
        ((ON_PART, ON_OTHER, ON_PART), "not on one thing"),
        ((ON_PART,), "One click"),
        ((ON_PART, (1, 1, 0)), "outside the photo"),
    ],
)
def test_bad_clicks_get_their_cause(views, points, cause):
    with pytest.raises(BadInput, match=f"{cause}.*Click on the part itself"):
        carved(views, *points)


def test_without_clicks_or_a_board_a_crowded_table_is_not_carved(views):
    with pytest.raises(BadInput, match="click on it in three photos"):
        carve(views, CAMERA, None, {}, Progress())


@pytest.mark.parametrize("text", ["[]", "{}", '{"a.png": [1]}', '{"a.png": [1, NaN]}', '{"a.png": ["1", 2]}'])
def test_a_malformed_clicks_file_is_refused(tmp_path, text):
    (file := tmp_path / "clicks.json").write_text(text)
    with pytest.raises(BadInput, match=r"clicks\.json"):
        read_clicks(file, ["a.png"])


def test_with_no_network_the_models_folder_is_named_and_its_file_is_checked(tmp_path, monkeypatch):
    def unreachable(*_, **__):
        raise ConnectionError

    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)
    with pytest.raises(BadInput, match="could not be downloaded") as refusal:
        weights.load_segmenter(Progress())
    assert str(weights.weights_file()) in str(refusal.value) and refusal.value.cause is PartCause.NO_SEGMENTER
    weights.weights_file().parent.mkdir()
    weights.weights_file().write_bytes(b"half a file")
    with pytest.raises(BadInput, match="is damaged"):
        weights.load_segmenter(Progress())


def test_sam_outlines_what_is_clicked(views):
    if not isinstance(
        huggingface_hub.try_to_load_from_cache(weights.REPOSITORY, weights.FILE, revision=weights.REVISION), str
    ):
        pytest.skip("the model has not been downloaded")
    view = views[1]
    true = Studio(CAMERA).photo(view.camera_from_board, [PART], depth=True).depth > 0
    click = Prompt(CAMERA.project(view.camera_from_board.apply(ON_PART)), np.array([True]))
    masks, _ = weights.load_segmenter(Progress())(view.photo.load())(click)
    assert max((mask & true).sum() / (mask | true).sum() for mask in masks) > 0.88
