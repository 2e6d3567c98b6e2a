import numpy as np

from app.ui.assemble.tab import AssemblePresenter
from app.ui.build.tab import BuildPresenter
from app.ui.capture.tab import CapturePresenter
from app.ui.desktop import begin
from app.ui.live.tab import LivePresenter
from app.ui.shell.first_start import offer_job
from core.sim.scene.shapes import carton


def test_a_newcomer_captures_builds_watches_and_assembles(user, window):
    bench = window.bench
    user.click(window.parts.new)
    user.answer("Juice carton")

    capture = window.presenter(CapturePresenter).tab
    user.click(capture.sweep)
    user.answer()
    user.wait(lambda: bench.part.photos == 48)
    user.click(capture.next)

    build = window.presenter(BuildPresenter).tab
    user.click(build.build)
    user.wait(build.verdict.isVisible)
    assert build.headline.label.text() == "Ready to use"
    assert np.allclose(sorted(build.part_view.box.size), sorted(carton().size), atol=0.008)
    user.click(build.watch)

    live = window.presenter(LivePresenter).tab
    user.wait(lambda: live.pose.state.label.text() == "Found")
    offer_job(bench)

    user.click(user.open_tab(AssemblePresenter).run.start)
    user.wait(lambda: bench.catalog.history.tally(bench.job.id)[1])
    assert bench.catalog.history.tally(bench.job.id) == (1, 1)

    # The arm is at home now, and Live does not bring it back unasked.
    user.wait(lambda: bench.station.status().doing is None)
    user.open_tab(LivePresenter)
    user.wait(lambda: live.pose.state.label.text() == "Lost")
    assert bench.station.status().doing is None
    user.click(live.look)
    user.wait(lambda: live.pose.state.label.text() == "Found")


def test_the_first_start_ends_with_a_box_on_the_demo_part_and_a_job_to_run(user, window):
    before = window.bench.station.status().base_from_tool
    begin(window)
    assert "Welcome" in user.message
    user.wait(lambda: window.presenter(LivePresenter).tab.pose.state.label.text() == "Found")
    assert window.bench.part.name == "Demo carton"
    assert (before.inverse() @ window.bench.station.status().base_from_tool).distance < 0.001
    user.wait(user.open_tab(AssemblePresenter).run.start.isEnabled)
