import base64
import json

import cv2
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image as Pillow

from app.services.connectors.label_export import export_labels
from core.errors import BadInput
from core.imaging import read_image
from core.landmarks import Marking, Origin
from core.landmarks.formats import read_labelled
from core.progress import Progress
from database import NewPhoto, Workspace
from tests.annotate.scenes import grain, service_on

PAIR = np.array([[[10.0, 20.0], [100.25, 60.0]]])


def point(label, pixel, group=None):
    return {"label": label, "points": [np.add(pixel, 0.5).tolist()], "group_id": group, "shape_type": "point"}


def labelme(folder, stem="p", shapes=None, photo=True, encoding="utf-8", **fields):
    if photo:
        cv2.imwrite(str(folder / f"{stem}.png"), grain(len(list(folder.iterdir()))))
    shapes = [point("a", PAIR[0, 0]), point("b", PAIR[0, 1])] if shapes is None else shapes
    file = {"version": "5.4.1", "shapes": shapes, "imagePath": f"{stem}.png", "imageData": None} | fields
    (folder / f"{stem}.json").write_text(json.dumps(file), encoding=encoding)


def read(folder, known=()):
    return read_labelled(folder, "socket", known, Progress())


def labels(workspace, connector):
    return {one.photo.name: one.marking and one.marking.pixels for one in workspace.connectors.album(connector.id)[1]}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos").mkdir()
    return tmp_path / "photos"


@pytest.mark.parametrize(
    "variant",
    [
        {},
        {"shapes": [point("b", PAIR[0, 1]), point(" a", PAIR[0, 0])]},
        {
            "version": None,
            "shapes": [{"label": n, "points": [(p + 0.5).tolist()]} for n, p in zip("ab", PAIR[0], strict=True)],
        },
        {"imagePath": "..\\photos\\p.png"},
        {"imagePath": "C:\\Users\\Zoë\\Pictures\\P.PNG"},
        {"imagePath": "/home/zoe/before-it-was-renamed.png"},
        {"photo": False, "imageData": base64.b64encode(cv2.imencode(".png", grain(0))[1]).decode()},
        {"imageData": base64.b64encode(cv2.imencode(".jpg", grain(0))[1]).decode()},
        {"encoding": "utf-8-sig"},
        {"encoding": "utf-16"},
    ],
    ids=lambda variant: "-".join(variant),
)
def test_every_way_of_saving_labelme_gives_the_same_pixels(folder, variant):
    labelme(folder, **variant)
    found = read(folder)
    assert (found.names, found.notes) == (("a", "b"), [])
    (photo,) = found.photos
    assert photo.instances == pytest.approx(PAIR)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("version", ["3.5.0", "5.4.1", "0.4.15", "2.4.4", "3.2.3"])
def test_a_label_stays_on_its_spot_however_exif_turns_the_photo(folder, orientation, version):
    """The last three versions are AnyLabeling's and X-AnyLabeling's."""
    stored, exif = np.zeros((40, 60), np.uint8), Pillow.Exif()
    stored[7, 11], exif[0x0112] = 255, orientation
    Pillow.fromarray(stored).save(folder / "p.jpg", exif=exif, quality=100)
    shown = stored if version == "3.5.0" else cv2.imread(str(folder / "p.jpg"), cv2.IMREAD_GRAYSCALE)
    sizes = {} if version == "3.5.0" else {"imageWidth": shown.shape[1], "imageHeight": shown.shape[0]}
    labelme(
        folder, shapes=[point("a", cv2.minMaxLoc(shown)[3])], photo=False, version=version, imagePath="p.jpg", **sizes
    )
    (photo,) = read(folder).photos
    assert photo.instances[0, 0].tolist() == list(cv2.minMaxLoc(read_image(folder, photo.read())[..., 0])[3])


def test_groups_are_instances_and_what_a_group_lacks_is_hidden(folder):
    labelme(folder, shapes=[point("a", (1, 2), 7), point("b", (5, 6), 0), point("b", (3, 4), 7)])
    np.testing.assert_equal(read(folder).photos[0].instances, [[[1, 2], [3, 4]], [[np.nan, np.nan], [5, 6]]])


def test_only_a_file_with_no_shapes_at_all_calls_a_photo_empty(folder):
    box = {"label": "socket", "points": [[1, 1], [50, 50]], "shape_type": "rectangle"}
    labelme(folder, "1", [box, point("a", (1, 2))])
    labelme(folder, "2", [box])
    labelme(folder, "3", [])
    cv2.imwrite(str(folder / "4.png"), grain(9))
    found = read(folder)
    assert [None if one.instances is None else len(one.instances) for one in found.photos] == [1, None, 0, None]
    assert found.notes == ["Only points are read, so each rectangle was skipped in: 2.json."]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"shapes": "none"}, "damaged at shapes"),
        ({"shapes": [point("a", (np.nan, 1))]}, "finite"),
        ({"shapes": [point("a", (1, 1)), point("a", (9, 9))]}, "group_id"),
        ({"shapes": [point("aa", (1, 1)), point("b", (9, 9))]}, "the landmarks are a, b"),
        ({"imageWidth": 640, "imageHeight": 480}, "another size"),
        ({"photo": False}, "is missing"),
        ({"photo": False, "imageData": "bm8gcGljdHVyZQ=="}, "not a picture"),
        ({"photo": False, "imageData": "b"}, "damaged"),
        ({"photo": False, "imagePath": "x" * 5000 + "\0"}, "is missing"),
    ],
)
def test_a_broken_file_is_named_and_the_rest_still_load(folder, fields, cause):
    for number in range(5):
        labelme(folder, str(number))
    labelme(folder, "broken", **fields)
    found = read(folder)
    (note,) = found.notes
    assert "broken.json" in note
    assert cause in note
    assert found.names == ("a", "b")
    assert [one.name for one in found.photos if one.instances is not None] == [f"{n}.png" for n in range(5)]


def test_coco_keeps_its_order_of_keypoints_and_hides_those_that_are_covered(folder):
    (folder / "images").mkdir()
    for name in "xy":
        cv2.imwrite(str(folder / "images" / f"{name}.png"), grain(0))
    file = {
        "images": [{"id": n, "file_name": f"{name}.png"} for n, name in enumerate("xyz")],
        "annotations": [{"image_id": 0, "category_id": 5, "keypoints": [10, 20, 2, 30, 40, 1, 0, 0, 0]}],
        "categories": [
            {"id": 1, "name": "person", "keypoints": ["nose"]},
            {"id": 5, "name": "Socket", "keypoints": [*"cab"]},
        ],
    }
    (folder / "train.json").write_text(json.dumps(file))
    found = read(folder / "train.json")
    assert found.names == ("c", "a", "b")
    np.testing.assert_equal(found.photos[0].instances, [[[10, 20], [np.nan] * 2, [np.nan] * 2]])
    assert found.photos[1].instances.shape == (0, 3, 2)
    assert ["covered" in found.notes[0], "x.png" in found.notes[0], "missing: z.png" in found.notes[1]] == [True] * 3


def test_coco_finds_its_photos_and_annotations_however_names_and_ids_are_spelt(folder):
    cv2.imwrite(str(folder / "x.png"), grain(0))
    (folder / "x.png").rename(folder / "Größe 2.png")
    file = {
        "images": [{"id": 7, "file_name": "GRO\u0308SSE\xa02.png"}],
        "annotations": [{"image_id": "7", "category_id": "1", "keypoints": [10, 20, 2]}],
        "categories": [{"id": 1, "keypoints": ["a"]}],
    }
    (folder / "coco.json").write_text(json.dumps(file))
    assert [one.instances.tolist() for one in read(folder).photos] == [[[[10, 20]]]]


def test_two_files_that_disagree_leave_their_photo_unlabelled(folder):
    labelme(folder)
    labelme(folder, "p - Copy", [point("a", (1, 2))], photo=False, imagePath="p.png")
    labelme(folder, "camera")
    (folder / "board.json").write_text("{}")
    found = read(folder)
    assert [(one.name, one.instances is None) for one in found.photos] == [("camera.png", False), ("p.png", True)]
    assert ["differently" in note for note in found.notes] == [True]
    assert len(read([folder / "camera.png"]).photos) == 1


pixel = st.tuples(st.floats(0, 319), st.floats(0, 239))
instance = st.lists(st.one_of(pixel, st.just((np.nan, np.nan))), min_size=3, max_size=3).filter(
    lambda marks: np.isfinite(marks).any()
)


@settings(max_examples=10, suppress_health_check=list(HealthCheck))
@given(st.lists(st.lists(instance, max_size=3), min_size=1, max_size=3), st.sampled_from(["labelme", "coco"]))
def test_what_is_exported_comes_back_the_same(tmp_path_factory, photos, kind):
    root = tmp_path_factory.mktemp("trip")
    with Workspace(root / "workspace") as workspace:
        first, second = (workspace.connectors.create(name, ["ü", "a", "b 2"]) for name in ("first", "second"))
        markings = [Marking.of(np.reshape(marks, (-1, 3, 2))) for marks in ([[(1.0, 2.0)] * 3], *photos)]
        new = [NewPhoto(f"{n}.png", grain(n), marking=marking) for n, marking in enumerate(markings)]
        workspace.connectors.add_photos(first.id, new)
        export_labels(workspace, first.id, root / "out", kind, Progress())
        service_on(workspace).import_photos("second", root / "out", Progress())
        for name, pixels in labels(workspace, first).items():
            np.testing.assert_allclose(labels(workspace, second)[name], pixels, atol=1e-9)


def test_an_export_leaves_out_proposals_and_overwrites_nothing(workspace, tmp_path):
    connector, out = workspace.connectors.create("socket"), tmp_path / "out"
    proposal = Marking.of(PAIR, Origin.DETECTED)
    photos = [NewPhoto("a:1.png", grain(0), marking=Marking.of(PAIR)), NewPhoto("A:1.png", grain(1), marking=proposal)]
    workspace.connectors.add_photos(connector.id, photos)
    assert export_labels(workspace, connector.id, out, "labelme", Progress()) == (2, 1)
    assert sorted(path.name for path in out.iterdir()) == ["A_1-2.png", "a_1.json", "a_1.png"]
    with pytest.raises(BadInput, match="there already"):
        export_labels(workspace, connector.id, out, "coco", Progress())


def test_importing_again_corrects_the_labels_and_doubles_no_photo(workspace, folder, tmp_path):
    labelme(folder)
    connector = service_on(workspace).import_photos("socket", folder, Progress()).connector
    labelme(folder, shapes=[point("B", (7, 8)), point("A", (5, 6))], photo=False)
    assert service_on(workspace).import_photos("socket", folder, Progress()).known == 1
    labelme(folder)  # another picture under the same name
    service_on(workspace).import_photos("socket", folder, Progress())
    np.testing.assert_equal(labels(workspace, connector), {"p.png": [[[5, 6], [7, 8]]], "p (2).png": PAIR})
    assert len(list((workspace.folder / "store").iterdir())) == 3  # with the thumbnail


def test_importing_again_keeps_what_was_corrected_in_annotate(workspace, folder):
    labelme(folder)
    connector = service_on(workspace).import_photos("socket", folder, Progress()).connector
    [photo] = workspace.connectors.album(connector.id)[1]
    workspace.connectors.mark(connector.id, {photo.id: photo.marking.placed(0, 0, np.array([1.0, 2.0]))})
    service_on(workspace).import_photos("socket", folder, Progress())
    assert labels(workspace, connector)["p.png"][0][0] == pytest.approx([1, 2])


def test_the_commands_print_rows_and_refuse_with_status_2(folder, tmp_path, pegwright):
    def run(*words):
        return pegwright("landmarks", *words)

    assert run("import", "socket", folder)[0] == 2
    picture = cv2.resize(np.random.default_rng(0).integers(0, 256, (60, 80, 3), np.uint8), (320, 240))
    cv2.imwrite(str(folder / "p.png"), picture)
    labelme(folder, shapes=[point("a", (100, 120)), point("b", (220, 120))], photo=False)
    (folder / "bad.json").write_text("[")
    status, rows, err = run("import", "socket", folder)
    assert (status, rows[0]["labelled"], "bad.json" in err) == (0, 1, True)
    for words, cause in (
        (("train", "socket"), "photo"),
        (("train", "plug"), "no connector named"),
        (("detect", "socket", folder), "has not been trained"),
    ):
        status, rows, err = run(*words)
        assert (status, rows, cause in err) == (2, [], True), err

    cv2.imwrite(str(folder / "q.png"), np.roll(picture, 9, axis=1))
    cv2.imwrite(str(folder / "r.png"), np.zeros_like(picture))
    _, (_, moved, blank), _ = run("detect", "socket", folder, "--method", "orb")
    assert (moved["image"], blank["instances"]) == ("q.png", [])
    assert moved["instances"][0]["b"] == pytest.approx([229, 120], abs=1)
    assert moved["ms"] > 0
    assert run("export", "socket", tmp_path / "out", "--format", "coco")[1][0]["labelled"] == 1
