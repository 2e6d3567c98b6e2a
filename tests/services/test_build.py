from dataclasses import replace

import numpy as np
import pytest

from app.services.parts.teaching import DAMAGED, OTHER_BOARD, OTHER_CAMERA, build_part
from core.calibration.boards import QrSheet
from core.errors import BadInput
from core.geometry import Box, Intrinsics, Pose
from core.parts import PartFrame
from core.progress import Progress
from database import NewView

FRAME = PartFrame(Pose.from_rotvec((3, 0, 0), (0.1, 0.1, 0)), Box(np.zeros(3), np.full(3, 0.05)), {"tip": np.ones(3)})


@pytest.fixture
def part(with_demo, workspace):
    return workspace.parts.named("Demo carton")


def test_a_rebuild_keeps_the_frame_and_sets_strays_aside(part, workspace):
    parts = workspace.parts
    parts.set_frame(part.id, FRAME)
    views = parts.views(part.id)
    parts.remove_views(part.id, [view.id for view in views[::2]])
    usual = NewView("", views[1].photo.load(), board=views[1].board, camera=views[1].camera)
    strays = [
        replace(usual, name="twice"),
        replace(usual, name="camera", camera=Intrinsics.pinhole((640, 480), 500)),
        replace(usual, name="board", board=QrSheet(size_mm=70, codes={"Q0": (0, 0)})),
    ]
    stored = set((workspace.folder / "store").iterdir())
    parts.add_views(part.id, [replace(usual, name="damaged")])
    (set((workspace.folder / "store").iterdir()) - stored).pop().write_bytes(b"")
    parts.add_views(part.id, strays)
    files = len(list((workspace.folder / "store").iterdir()))
    assert parts.get(part.id).outdated

    build_part(workspace, part.id, None, Progress())
    model = parts.model(part.id)
    assert np.allclose(model.frame.board_from_part.matrix, FRAME.board_from_part.matrix)
    assert np.array_equal(model.frame.points["tip"], np.ones(3))
    assert len(model.views) == 24
    copy = f"it is a copy of {views[1].photo.name}"
    assert [view.set_aside for view in parts.views(part.id)[-5:]] == ["", DAMAGED, copy, OTHER_CAMERA, OTHER_BOARD]
    assert (parts.get(part.id).build, parts.get(part.id).outdated) == (2, False)
    assert len(list((workspace.folder / "store").iterdir())) == files


def test_the_frame_does_not_outlast_the_photos_that_it_was_measured_in(part, workspace):
    parts = workspace.parts
    parts.set_frame(part.id, FRAME)
    parts.remove_views(part.id, [view.id for view in parts.views(part.id)])
    parts.add_views(part.id, [NewView("afresh", np.zeros((8, 8, 3), np.uint8))])
    assert not parts.get(part.id).own_frame


def test_if_all_photos_are_damaged_the_last_model_stays(part, workspace):
    for path in (workspace.folder / "store").glob("*.png"):
        path.write_bytes(b"")
    with pytest.raises(BadInput, match=r"stored photo Photo \d+ is missing or damaged"):
        build_part(workspace, part.id, None, Progress())
    assert len(workspace.parts.model(part.id).views) == 48
