"""Data sets as other programs lay them out. Whatever an import leaves out, it names."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image as Pillow

from core.errors import BadInput
from tests.annotate.scenes import grain
from tests.annotate.test_label_files import point, read

SIZE = 320, 240
TWO = np.array([[[10.0, 20], [100, 60]], [[150, 100], [250, 140]]])


def put(path, content=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    if content is None:
        Pillow.fromarray(grain(len(str(path)))).save(path)
    else:
        path.write_text(content if isinstance(content, str) else json.dumps(content))


def labelme(name, instances=TWO):
    shapes = [point(label, pixel, n) for n, one in enumerate(instances) for label, pixel in zip("ab", one, strict=True)]
    return {"shapes": shapes, "imagePath": name}


def coco(name, flags=(2, 2)):
    triples = [np.column_stack([one, flags]).ravel().tolist() for one in TWO]
    return {
        "images": [{"id": 1, "file_name": name}],
        "annotations": [{"image_id": 1, "category_id": 1, "keypoints": one} for one in triples],
        "categories": [{"id": 1, "keypoints": ["a", "b"]}],
    }


def yolo(flag=" 2", kind=0):
    keypoints = (" ".join(f"{x} {y}{flag}" for x, y in (one + 0.5) / SIZE) for one in TWO)
    return "".join(f"{kind} 0.5 0.5 0.9 0.9 {row}\n" for row in keypoints)


def cvat(shapes, name="1.png"):
    return f'<annotations><image id="0" name="{name}" width="320" height="240">{shapes}</image></annotations>'


def points(label, *pixels, more=""):
    return f'<points label="{label}" {more} points="{";".join(f"{x + 0.5},{y + 0.5}" for x, y in pixels)}"/>'


def box(instance, margin=5):
    return {"label": "socket", "shape_type": "rectangle", "points": np.add(instance, [[-margin], [margin]]).tolist()}


SKELETONS = "".join(f'<skeleton label="socket">{points("b", b)}{points("a", a)}</skeleton>' for a, b in TWO)
GROUPS = "".join(points(n, TWO[i, j], more=f'group_id="{i + 1}"') for i in (0, 1) for j, n in enumerate("ab"))
BOXES = '<box label="s" xtl="5" ytl="5" xbr="110" ybr="70"/><box label="s" xtl="140" ytl="90" xbr="260" ybr="150"/>'
LOOSE = [point(label, pixel) for one in TWO for label, pixel in zip("ab", one, strict=True)]
SETS = {
    "coco beside images": {"images/1.png": None, "annotations/keypoints.json": coco("1.png")},
    "coco of a subset": {"images/val/1.png": None, "annotations/keypoints_val.json": coco("1.png")},
    "coco with every flag 1": {"1.png": None, "labels.json": coco("1.png", (1, 1))},
    "labelme beside images": {"images/1.png": None, "annotations/1.json": labelme("D:\\old\\1.png")},
    "labelme in a subfolder": {"day 1/a/1.png": None, "day 1/a/1.json": labelme("1.png")},
    "labelme on heic": {"1.HEIC": None, "1.json": labelme("1.HEIC")},
    "labelme and its conversion": {"1.png": None, "1.json": labelme("1.png"), "1.txt": yolo()},
    "rectangles first": {"1.png": None, "1.json": {"shapes": [*map(box, TWO), *LOOSE[::-1]]}},
    "rectangles that overlap": {
        "1.png": None,
        "1.json": {"shapes": [box(TWO[0], 200), *LOOSE[:2], box(TWO[1], 200), *LOOSE[2:]]},
    },
    "yolo": {"images/train/1.png": None, "labels/train/1.txt": yolo()},
    "yolo with every flag 1": {"1.png": None, "1.txt": yolo(" 1")},
    "yolo with no flags, and two classes": {
        "images/1.png": None,
        "labels/1.txt": yolo("", 1) + "0 0.5 0.5 0.1 0.1 0.1 0.1 0.2 0.2",
        "data.yaml": "kpt_shape: [2, 2]\nnames: [plug, socket]\nkpt_names: {1: [a, b]}",
    },
    "cvat skeletons": {"images/1.png": None, "annotations.xml": cvat(SKELETONS)},
    "cvat groups": {"1.png": None, "job.xml": cvat(GROUPS)},
    "cvat lists": {"1.png": None, "job.xml": cvat("".join(points("socket", *one) for one in TWO))},
    "cvat boxes": {"1.png": None, "job.xml": cvat(BOXES + GROUPS.replace("group_id", "z_order"))},
}


def laid_out(folder, files):
    for name, content in files.items():
        put(folder / name, content)
    return folder


@pytest.mark.parametrize("kind", SETS)
def test_each_kind_of_set_gives_the_same_pixels_whichever_of_its_folders_is_chosen(tmp_path, kind):
    laid_out(tmp_path, SETS[kind])
    for place in {tmp_path, *((tmp_path / name).parent for name in SETS[kind])}:
        found = read(place)
        (photo,) = found.photos
        assert found.names == ("a", "b")
        np.testing.assert_allclose(photo.instances, TWO, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "content", "note"),
    [
        ("1.txt", "0 0.5 0.5 0.2 0.2", "only boxes"),
        ("1.txt", "0 0.1 0.1 0.5 0.1 0.5 0.5 0.3 0.6 0.1 0.5", "keypoints or polygons"),
        ("1.txt", "0 nan", "1.txt"),
        ("2.txt", yolo(), "no photo: 2.txt"),
        ("1.xml", "<annotation><object/></annotation>", "no label files of LabelMe, COCO, CVAT or YOLO: 1.xml"),
        ("job.xml", "<annotations><track/></annotations>", "CVAT for images"),
        ("job.xml", "<annotations>", "job.xml is not valid XML"),
        ("job.xml", cvat('<points label="a" points="1"/>'), "job.xml (1.png)"),
        ("job.xml", cvat(SKELETONS.replace("<points", '<points occluded="1"')), "left unlabelled: 1.png"),
        ("1.json", labelme("1.png", TWO + 1000), "left unlabelled: 1.png"),
        ("1.json", {"shapes": [*map(box, TWO), *LOOSE[:2]]}, "rectangle with no points"),
        ("1.json", {"shapes": [box(TWO[0], 200), box(TWO[1], 200), *LOOSE]}, "two rectangles"),
        ("studio.json", [{"annotations": []}], "studio.json"),
        ("points.csv", "1,2", "points.csv"),
        ("2.HEIC", "cut short", "2.HEIC is cut short"),
        ("2.dng", "raw", "saved as JPEG or PNG: 2.dng"),
        ("1.MOV", "live photo", "by itself: 1.MOV"),
        ("masks/1.png", None, "by themselves: masks"),
    ],
)
def test_what_is_left_out_is_named_and_labels_nothing(tmp_path, name, content, note):
    found = read(laid_out(tmp_path, {"1.png": None, name: content}))
    assert [(photo.name, photo.instances) for photo in found.photos] == [("1.png", None)]
    assert note in " ".join(found.notes)


def test_photos_of_one_name_keep_to_the_labels_of_their_own_subset(tmp_path):
    files = {f"images/{subset}/1.png": None for subset in ("train", "val")} | {"images/val/2.png": None}
    found = read(laid_out(tmp_path, files | {"labels/train/1.txt": yolo(), "labels/val/1.txt": ""}))
    put(tmp_path / "labels/train/2.txt", yolo())
    for photos in found.photos, read(tmp_path).photos:
        counts = {photo.name: None if photo.instances is None else len(photo.instances) for photo in photos}
        assert counts == {"images-train-1.png": 2, "images-val-1.png": 0, "2.png": None}


def test_a_point_alone_in_its_rectangle_is_not_paired_with_anothers(tmp_path):
    found = read(laid_out(tmp_path, {"1.png": None, "1.json": {"shapes": [*map(box, TWO), *LOOSE[::3]]}}))
    assert np.isfinite(found.photos[0].instances[..., 0]).tolist() == [[True, False], [False, True]]


def test_a_folder_of_videos_gives_their_frames_and_names_a_damaged_one(tmp_path):
    put(tmp_path / "cut.mp4", "cut short")
    with pytest.raises(BadInput, match=r"cut\.mp4 is damaged"):
        read(tmp_path / "cut.mp4")
    video = cv2.VideoWriter(str(tmp_path / "walk.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, SIZE)
    for frame in range(9):
        video.write(grain(frame // 3))
    video.release()
    found = read(tmp_path)
    assert (len(found.photos), [note[:7] for note in found.notes]) == (3, ["cut.mp4"])
    assert len(read(tmp_path / "walk.avi").photos) == 3
