import re
from pathlib import Path

import pytest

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
