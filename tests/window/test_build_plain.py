import numpy as np
import trimesh
from PySide6.QtCore import QPointF, Qt

from app.ui.build.tab import BuildPresenter
from app.ui.capture.tab import CapturePresenter
from benchmarks.pose.masks import Case, photographed
from core.geometry import Intrinsics
from core.rendering import Studio, bolt, dome, table
from core.rendering.csg import GLASS
from database import NewView
from tests.window.dragging import drop
from widgets.common.dialogs import Question


def built(user, window, shape, photos):
    bench, case = window.bench, Case(shape, photos=photos)
    views, camera, _ = photographed(case)
    part = bench.catalog.parts.create("bolt")
    new = [NewView(view.photo.name, view.photo.load(), board=case.board, camera=camera) for view in views]
    bench.catalog.parts.add_views(part.id, new)
    bench.reload()
    tab = user.open_tab(BuildPresenter)
    user.click(tab.build)
    user.wait_for_tasks()
    return tab


def test_a_bare_bolt_asks_for_its_detector_and_symmetry_and_takes_corrections(user, window, qtbot):
    tab, bench = built(user, window, bolt(), 36), window.bench
    parts = bench.catalog.parts
    user.wait(tab.symmetry.isVisible)
    assert tab.needs.label.text().startswith("Little texture: train the detector, about")
    assert tab.symmetry.state.label.text().startswith("Proposed:")
    assert parts.model(bench.part.id).symmetry is None
    assert (bench.part.textureless, bench.part.trained) == (True, False)
    user.pick(tab.symmetry.folds, "6-fold")
    user.click(tab.symmetry.confirm)
    user.wait(lambda: tab.symmetry.state.label.text() == "Confirmed: 6-fold.")
    assert len(parts.model(bench.part.id).symmetry.rotations()) == 6

    parts.set_detector(bench.part.id, bench.part.build, b"network")
    bench.reload()
    user.wait(tab.train.isHidden)
    user.click(tab.build)
    user.click(user.dialog().no)
    assert bench.part.trained and not bench.tasks.in_front

    user.click(tab.outlines)
    page = window.presenter(BuildPresenter).outlines.page
    canvas = page.pane.canvas
    user.wait(lambda: canvas.image is not None)
    before, (x, y) = canvas.image, canvas.to_picture(QPointF(canvas.rect().center())).round().astype(int)
    qtbot.mouseClick(canvas, Qt.MouseButton.LeftButton)
    user.wait(lambda: canvas.image is not before)
    assert canvas.image[y, x].sum() < 0.7 * before[y, x].sum()
    ((click,),) = (view.clicks for view in parts.views(bench.part.id) if view.clicks)
    assert np.hypot(click.x - x, click.y - y) < 1.5
    assert not click.on_part
    assert bench.part.outdated
    user.click(page.undo)
    user.wait(lambda: np.array_equal(canvas.image, before))
    user.click(page.done)
    assert tab.overview.isVisible()


def test_glass_gets_a_verdict_and_no_model(user, window):
    tab = built(user, window, bolt(GLASS), 16)
    assert "cannot be taught" in tab.refusal.label.text()
    assert not window.bench.part.build
    assert tab.outlines.isVisible()


def test_a_dropped_cad_file_builds_the_part_and_a_wrong_one_changes_nothing(user, window, tmp_path):
    bench = window.bench
    bench.api.parts.create("spacer")
    bench.reload()
    capture = user.open_tab(CapturePresenter)
    (broken := tmp_path / "broken.stl").write_bytes(b"solid")
    trimesh.creation.cylinder(20, 15, sections=6).export(sound := tmp_path / "spacer.stl")
    for file in broken, sound:
        assert not bench.part.build and not bench.part.has_mesh
        drop(capture, file)
        user.wait(lambda: any(question.isVisible() for question in window.findChildren(Question)))
        user.click(user.dialog().yes)
        user.wait_for_tasks()
    tab = window.presenter(BuildPresenter).tab
    user.wait(tab.symmetry.isVisible)
    assert tab.state.text() == "'spacer' is built from its CAD model."
    assert tab.symmetry.state.label.text().startswith("Proposed: 6-fold either way up")
    user.click(tab.edit_frame)
    user.wait(lambda: window.presenter(BuildPresenter).editor.page.panes[0].canvas.image is not None)


def test_a_build_in_doubt_opens_the_photos_for_one_click_in_each(user, window, qtbot):
    bench, camera = window.bench, Intrinsics.pinhole((320, 240), 400)
    part, views = bench.api.parts.create("bolt"), Studio(camera).views(dome(8, 0.3), [table(2), bolt()])
    new = [NewView(v.photo.name, v.photo.load(), camera=camera, camera_from_board=v.camera_from_board) for v in views]
    bench.catalog.parts.add_views(part.id, new)
    bench.reload()
    user.click(user.open_tab(BuildPresenter).build)
    page = window.presenter(BuildPresenter).outlines.page
    user.wait(lambda: page.isVisible() and page.pane.canvas.image is not None)
    for _ in range(2):
        qtbot.mouseClick(page.pane.canvas, Qt.MouseButton.LeftButton)
    ((click,),) = (view.clicks for view in bench.catalog.parts.views(part.id) if view.clicks)
    assert click.selects and click.on_part
