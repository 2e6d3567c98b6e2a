from app.demo.insertion_job import demo_job
from app.runtime.cell_setup import name_of
from core.jobs.steps import Locate, Move
from core.motion.viewing import looking_at_board
from core.sim import CELLS, DEFAULT_CELL
from database import Workspace
from tests.late_loading import during_runs, in_a_new_process


def test_a_run_compiles_loads_and_imports_nothing(with_demo):
    """One run finds a printed part and inserts a plug. One looks for it in vain. One places the nut."""
    with Workspace(with_demo) as workspace:
        locate, insertion = Locate(part=workspace.parts.named("Demo carton").id), demo_job(workspace)
        workspace.jobs.create(
            "Both", [Move(waypoint=looking_at_board(DEFAULT_CELL.calibrated)), locate, *insertion.steps], insertion.cell
        )
        workspace.jobs.create("In vain", [locate], str(name_of(CELLS["aubo"])))
    assert in_a_new_process(during_runs, with_demo) == {"Both": set(), "In vain": set(), "nut": set()}
