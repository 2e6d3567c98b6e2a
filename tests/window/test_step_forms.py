from app.ui.assemble.tab import AssemblePresenter
from core.jobs.steps import Wait


def test_a_form_takes_the_place_of_the_one_that_was_open(user, window):
    window.bench.reload(job_id=window.bench.catalog.jobs.create("Job", [Wait()]).id)
    steps = user.open_tab(AssemblePresenter).steps
    for button in (steps.edit, steps.edit, steps.wiring):
        user.click(button)
    assert user.dialog().windowTitle() == "Wiring"  # which also fails unless it is the only one
