import re
import sys
import tomllib
from pathlib import Path
from types import ModuleType

import pytest

from app.runtime.inline import run_inline
from core.jobs import STEPS_ADAPTER, JobCycle, Program, step_kinds
from core.motion import PERIOD_S
from core.sim import ConnectorPair, SimSignals
from tests import error_page

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_and_named_source_file_exists(page):
    text, broken = page.read_text(encoding="utf-8"), []
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{name}#{anchor}")
    sources = re.findall(r"`((?:app|benchmarks|core|database|resources|tests|widgets)/[\w./-]+)`", text)
    sources += [name.replace(".", "/") + ".py" for name in re.findall(r"\bbenchmarks\.(?!md)\w+(?:\.\w+)*", text)]
    assert broken + [source for source in sources if not (ROOT / source).exists()] == []


def test_each_error_has_a_number_of_its_own_on_the_page_of_errors():
    numbers = [int(cause) for cause in error_page.causes()]
    text = error_page.PAGE.read_text(encoding="utf-8")
    assert text == error_page.page(), "run `python -m tests.error_page`"
    assert [int(number) for number in re.findall(r"^\| (\d+) ", text, re.MULTILINE)] == numbers == sorted(set(numbers))


def sample(page, number):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)[number]


def defined_by(source, monkeypatch):
    monkeypatch.setitem(sys.modules, "recipe", module := ModuleType("recipe"))
    exec(source, vars(module))
    return module


def test_the_recipes_driver_switches_a_valve_and_reads_its_sensor(monkeypatch):
    signals = SimSignals()
    gripper = defined_by(sample("extending.md", 0), monkeypatch).JawSettings(valve=2, sensor=5).wired_to(signals)
    gripper.grip()
    assert signals.outputs[2] and not gripper.holding()
    signals.inputs[5] = True
    assert gripper.holding()


def test_the_recipes_step_is_stored_checked_and_run(monkeypatch, cell):
    step, signals, levels = defined_by(sample("extending.md", 1), monkeypatch).Pulse(output=3), SimSignals(), []
    monkeypatch.setitem(step_kinds(), "pulse", type(step))
    program = Program(
        STEPS_ADAPTER.validate_json(STEPS_ADAPTER.dump_json((step,))), cell.calibrated, cell.spec.abilities
    )
    program.check()
    run_inline(cell, cycle := JobCycle(program, signals, homing=False), lambda _: levels.append(signals.outputs[3]))
    assert sum(levels) * PERIOD_S == pytest.approx(0.5, abs=0.02) and not signals.outputs[3]
    assert cycle.results[step.id].switched


def test_the_recipes_pair_loads():
    source = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/extending.md").read_text(encoding="utf-8"), re.DOTALL)[-1]
    assert ConnectorPair.model_validate(tomllib.loads(source)).depth == 0.01
