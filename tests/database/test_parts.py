import errno
import os
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from core.calibration.boards import QrSheet
from core.errors import BadInput, Cancelled
from core.geometry import Intrinsics, Pose
from core.imaging import PhotoFile, photo_bytes
from core.progress import Progress
from core.reconstruction.carving import MaskClick
from database import NewView, Side
from database.errors import WorkspaceError

PICTURE = np.random.default_rng(0).integers(256, size=(24, 32, 3), dtype=np.uint8)


def file_at(path):
    return PhotoFile.of(path.name, lambda: photo_bytes(path))


def stored(workspace):
    return list((workspace.folder / "store").iterdir())


def test_a_view_comes_back_as_it_went_in(workspace):
    board = QrSheet(size_mm=70, codes={"Q0": (0, 0)})
    camera, pose = Intrinsics.pinhole((32, 24), 40.5), Pose.from_rotvec((0.1, 2, 0.3), (0, 0.1, 0.6))
    part = workspace.parts.create("cup")
    workspace.parts.add_views(part.id, [NewView("a", PICTURE, Side.TURNED, board, camera, pose), NewView("a", PICTURE)])
    full, bare = workspace.parts.views(part.id)
    assert (full.photo.name, full.side, full.board, full.camera.size) == ("a", Side.TURNED, board, (32, 24))
    assert np.array_equal(full.photo.load(), PICTURE)
    assert np.array_equal(full.camera.matrix, camera.matrix)
    assert np.allclose(full.camera_from_board.matrix, pose.matrix, rtol=0, atol=1e-14)
    assert (bare.photo.name, bare.board, bare.camera, bare.camera_from_board) == ("a (2)", None, None, None)


def test_an_imported_photo_keeps_its_bytes(workspace, tmp_path):
    original = cv2.imencode(".jpg", PICTURE)[1].tobytes()
    (tmp_path / "A.JPG").write_bytes(original)
    workspace.parts.add_views(workspace.parts.create("cup").id, [NewView("A.JPG", file_at(tmp_path / "A.JPG"))])
    assert [path.read_bytes() for path in stored(workspace)] == [original]


def test_removing_views_and_parts_removes_their_files_and_no_others(workspace):
    cup, pot = workspace.parts.create("cup"), workspace.parts.create("pot")
    ours, theirs = (workspace.parts.add_views(part.id, [NewView("a", PICTURE)] * 2) for part in (cup, pot))
    workspace.parts.remove_views(cup.id, [ours[0].id, theirs[0].id])
    assert ([part.photos for part in workspace.parts.all()], len(stored(workspace))) == ([1, 2], 3)
    workspace.parts.delete(pot.id)
    assert len(stored(workspace)) == 1
    assert np.array_equal(ours[1].photo.load(), PICTURE)


def test_a_failed_or_cancelled_import_leaves_nothing(workspace, tmp_path):
    part = workspace.parts.create("cup")
    with pytest.raises(BadInput, match=r"gone\.png cannot be read"):
        workspace.parts.add_views(part.id, [NewView("a", PICTURE), NewView("b", file_at(tmp_path / "gone.png"))])
    progress = Progress(lambda share, doing: share and progress.cancel.set())
    with pytest.raises(Cancelled):
        workspace.parts.add_views(part.id, [NewView("a", PICTURE)] * 9, progress)
    assert (workspace.parts.get(part.id).photos, stored(workspace)) == (0, [])


def test_a_full_disk_is_explained_and_leaves_nothing(workspace, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    part = workspace.parts.create("cup")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(WorkspaceError, match="is full"):
        workspace.parts.add_views(part.id, [NewView("a", PICTURE)])
    assert (workspace.parts.get(part.id).photos, stored(workspace)) == (0, [])


def test_threads_may_add_photos_at_once(workspace):
    part = workspace.parts.create("cup")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: workspace.parts.add_views(part.id, [NewView("a", PICTURE)]), range(12)))
    assert len({view.photo.name for view in workspace.parts.views(part.id)}) == 12


@pytest.mark.parametrize("name", ["../x", "<b>x</b>", "=1+1", "'; DROP TABLE parts; --", "CON", "零件 7"])
def test_a_name_is_only_text(workspace, name):
    workspace.parts.add_views(workspace.parts.create(name).id, [NewView(name, PICTURE)])
    assert workspace.parts.named(name).name == name
    assert len(list(workspace.folder.parent.rglob("*.png"))) == len(stored(workspace)) == 1


@pytest.mark.parametrize("name", ["", "  ", "x" * 81, "bell\a", "\udcff"])
def test_unusable_names_are_refused(workspace, name):
    with pytest.raises(BadInput, match="printable characters"):
        workspace.parts.create(name)


def test_names_that_look_the_same_are_the_same(workspace):
    workspace.parts.create("Zo\u00eb cup")
    with pytest.raises(BadInput, match="already a part"):
        workspace.parts.create(" Zoe\u0308  cup")


def test_an_unknown_part_is_answered_with_the_known_ones(workspace):
    workspace.parts.create("cup")
    with pytest.raises(BadInput, match=r"no part named 'cap'.*: cup"):
        workspace.parts.named("cap")


def test_clicks_come_back_as_they_went_in(workspace):
    part = workspace.parts.create("cup")
    (view,) = workspace.parts.add_views(part.id, [NewView("a", PICTURE)])
    workspace.parts.set_clicks(view.id, [MaskClick(1.5, 2, False), MaskClick(7, 8, True)])
    assert workspace.parts.views(part.id)[0].clicks == (MaskClick(1.5, 2, False), MaskClick(7, 8, True))


def test_a_detector_replaces_the_last_and_is_refused_for_an_older_build(workspace):
    part = workspace.parts.create("cup")
    workspace.parts.set_detector(part.id, part.build, b"first")
    workspace.parts.set_detector(part.id, part.build, b"second")
    with pytest.raises(BadInput, match="built again"):
        workspace.parts.set_detector(part.id, part.build - 1, b"late")
    assert workspace.parts.get(part.id).trained
    assert [path.read_bytes() for path in stored(workspace)] == [b"second"]
    workspace.parts.delete(part.id)
    assert not stored(workspace)
