"""Giving a part its CAD model, and taking it away."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from app.ui.workbench import Workbench
from core.errors import BadInput, GeneralCause
from core.progress import Progress
from core.reconstruction.cad import MESH_SUFFIXES
from database import Part
from widgets.capture.cad_form import CadForm
from widgets.capture.tab import CaptureTab
from widgets.common.dialogs import ask, choose_file, confirm
from widgets.common.drops import accept_drops, of_kind

CAD_FILES = f"CAD models ({' '.join(f'*{suffix}' for suffix in MESH_SUFFIXES)})"
Submit = Callable[[str, Callable[[Progress], None], Callable[[None], object]], None]  # a title, work, and what follows


class CadPresenter:
    """Either change builds the part at once, and counts only if that succeeds."""

    def __init__(self, bench: Workbench, tab: CaptureTab, submit: Submit) -> None:
        self._bench, self._tab, self._submit = bench, tab, submit
        tab.import_cad.clicked.connect(lambda: choose_file(tab, "Choose the CAD model", CAD_FILES, self.ask_to_add))
        tab.remove_cad.clicked.connect(self._ask_to_remove)
        accept_drops(
            tab, "Drop to teach from this CAD model", lambda paths: self.ask_to_add(paths[0]), of_kind(CAD_FILES)
        )

    def show_buttons(self, why_not: str) -> None:
        part = self._bench.part
        self._tab.import_cad.block(why_not)
        self._tab.remove_cad.setVisible(bool(part and part.has_mesh))
        self._tab.remove_cad.block(why_not or ("" if part and part.photos else "The part has no photos to teach from."))

    def ask_to_add(self, path: Path) -> None:
        if (part := self._bench.part) is None or self._tab.import_cad.why_not:
            raise BadInput(self._tab.import_cad.why_not, GeneralCause.WRONG_USAGE)
        form = CadForm(path, bool(part.photos), _losses(part))

        def begin() -> None:
            work = partial(self._bench.api.parts.add_mesh, part, path, form.unit(), form.distance.optional())
            self._build(part, work)

        ask(self._tab, "Teach from a CAD model", form, "Build", begin)

    def _ask_to_remove(self) -> None:
        if part := self._bench.part:
            loss = f"'{part.name}' is built again from its photos alone. {_losses(part)}"
            work = partial(self._bench.api.parts.remove_mesh, part)
            confirm(self._tab, "Remove the CAD model?", loss, "Remove", partial(self._build, part, work))

    def _build(self, part: Part, work: Callable[[Progress], None]) -> None:
        self._submit(f"Building {part.name}", work, lambda _: self._bench.go_to("Build"))


def _losses(part: Part) -> str:
    frame_lost = part.own_frame and (not part.photos or (part.has_mesh and part.outdated))
    detector = "Its detector must then be trained again. " * part.trained
    return detector + "Its origin, points and grasps are discarded unless this is the same mesh." * frame_lost
