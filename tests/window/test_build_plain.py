import numpy as np
from PySide6.QtCore import QPointF, Qt

from app.ui.build.tab import BuildPresenter
from benchmarks.pose.masks import Case, photographed
from core.rendering import bolt
from core.rendering.csg import GLASS
from database import NewView


def built(user, window, shape, photos):
    bench, case = window.bench, Case(shape, photos=photos)
    views, camera, _ = photographed(case)
    part = bench.workspace.parts.create("bolt")
    new = [NewView(view.photo.name, view.photo.load(), board=case.board, camera=camera) for view in views]
    bench.workspace.parts.add_views(part.id, new)
    bench.reload()
    tab = user.open_tab(BuildPresenter)
    user.click(tab.build)
    user.wait_for_tasks()
    return tab


def test_a_bare_bolt_asks_for_its_detector_and_symmetry_and_takes_corrections(user, window, qtbot):
    tab, bench = built(user, window, bolt(), 36), window.bench
    parts = bench.workspace.parts
    user.wait(tab.symmetry.isVisible)
    assert tab.needs.label.text().startswith("Little texture: train the detector, about")
    assert tab.symmetry.state.label.text().startswith("Proposed:")
    assert parts.model(bench.part.id).symmetry is None
    assert (bench.part.plain, bench.part.trained) == (True, False)
    user.pick(tab.symmetry.folds, "6-fold")
    user.click(tab.symmetry.confirm)
    user.wait(lambda: tab.symmetry.state.label.text() == "Confirmed: 6-fold.")
    assert len(parts.model(bench.part.id).symmetry.turns()) == 6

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
