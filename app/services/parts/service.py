"""The one door for parts: capture, teaching, frames, training and locating. Slow imports wait for their first use."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from app.services.session import Service
from app.services.wording import counted
from core.errors import BadInput, GeneralCause
from core.progress import Progress
from database import NewView, Part, Side, StoredView

if TYPE_CHECKING:
    from app.services.parts.locating import Located
    from app.services.parts.teaching import Taught
    from core.arrays import Array, Image
    from core.calibration.boards import Board
    from core.geometry import Intrinsics
    from core.imaging import Place
    from core.learning import OnPoint
    from core.parts import CadModel, PartFrame, Symmetry
    from core.pose import DetectorScore
    from core.reconstruction import ViewQuality
    from core.reconstruction.carving import MaskClick

File = str | PathLike[str]
_SILENT = Progress()


class PartService(Service):
    def create(self, name: str) -> Part:
        with self._change(f"Created the part '{name}'") as workspace:
            return workspace.parts.create(name)

    def rename(self, part: Part, name: str) -> None:
        with self._change("Renamed a part", part.name, name) as workspace:
            workspace.parts.rename(part.id, name)

    def delete(self, part: Part) -> None:
        with self._change(
            f"Deleted the part '{part.name}'", f"{counted(part.photos, 'photo')}, build {part.build}"
        ) as workspace:
            workspace.parts.delete(part.id)

    def add_photo(
        self, part: Part, side: Side, image: Image, quality: ViewQuality, camera: Intrinsics, depth: Array | None = None
    ) -> None:
        """With `depth`, a board that is not of its stated size is refused."""
        from app.services.parts.capture import Capture

        with self._change(f"Added a photo to '{part.name}'") as workspace:
            Capture(workspace, part.id, side).add_photo(image, quality, camera, depth)

    def import_photos(
        self,
        part: Part,
        side: Side,
        place: Place,
        placed_by: Board | Path,
        camera: Path | None,
        progress: Progress = _SILENT,
    ) -> tuple[int, dict[str, str]]:
        """`placed_by` is the board in the photos, or a poses file. Gives the count, and why any is set aside."""
        from app.services.parts.capture import Capture

        with self._change(f"Imported photos of '{part.name}'") as workspace:
            return Capture(workspace, part.id, side).import_photos(place, placed_by, camera, progress)

    def remove_photos(self, part: Part, view_ids: Collection[int]) -> None:
        names = ", ".join(view.photo.name for view in self._catalog.parts.views(part.id) if view.id in view_ids)
        with self._change(f"Removed {counted(len(view_ids), 'photo')} from '{part.name}'", names) as workspace:
            workspace.parts.remove_views(part.id, view_ids)

    def set_clicks(self, part: Part, view: StoredView, clicks: Sequence[MaskClick]) -> None:
        """They count from the next build."""
        from app.services.differences import compared

        old = next((one.clicks for one in self._catalog.parts.views(part.id) if one.id == view.id), ())
        values = compared(*({"clicks": [click._asdict() for click in each]} for each in (old, clicks)))
        with self._change(f"Marked '{part.name}' in {view.photo.name}", *values) as workspace:
            workspace.parts.set_clicks(view.id, clicks)

    def teach(
        self,
        name: str,
        photos: File | None = None,
        *,
        board: File | None = None,
        poses: File | None = None,
        camera: File | None = None,
        clicks: File | None = None,
        mesh: File | None = None,
        mesh_unit: str | None = None,
        distance: float | None = None,
        progress: Progress = _SILENT,
    ) -> Taught:
        """From a folder of photos or a video, placed by their `board` or by a file of `poses`; from a `mesh`; or both.

        `clicks` say which thing is the part. `distance` is the camera's at work, in metres, for a mesh alone.
        """
        from app.services.parts.sources import views_of_files

        if photos is None and (mesh is None or board or poses or clicks):
            raise BadInput("Teaching needs photos, or else a mesh alone with --mesh FILE.", GeneralCause.WRONG_USAGE)
        cad = None if mesh is None else _read_cad(mesh, mesh_unit, distance)
        if photos is None:
            return self.teach_views(name, [], progress, cad)
        files = _path(board), _path(poses), _path(camera), _path(clicks)
        views, unread = views_of_files(Path(photos), *files, progress.stretch(0, 0.05))
        taught = self.teach_views(name, views, progress.stretch(0.05, 1), cad)
        return taught._replace(set_aside=unread | taught.set_aside)

    def teach_views(
        self, name: str, views: Sequence[NewView], progress: Progress = _SILENT, cad: CadModel | None = None
    ) -> Taught:
        """Nothing is stored unless the part can be taught."""
        from app.services.parts.teaching import teach_new_part

        with self._change(
            f"Taught the part '{name}'", new=counted(len(views), "photo") + ", and a mesh" * bool(cad)
        ) as workspace:
            return teach_new_part(workspace, name, views, cad, progress)

    def build(self, part: Part, progress: Progress = _SILENT) -> None:
        """From the photos and the mesh that it has now. If this fails or is cancelled, its last model stays."""
        self._build(f"Built the part '{part.name}'", part, self._catalog.parts.cad(part.id), progress)

    def add_mesh(
        self, part: Part, mesh: File, unit: str | None, distance: float | None = None, progress: Progress = _SILENT
    ) -> None:
        """Builds the part with it, in place of any other. If that fails, nothing has changed."""
        self._build(
            f"Built the part '{part.name}' with {Path(mesh).name}", part, _read_cad(mesh, unit, distance), progress
        )

    def remove_mesh(self, part: Part, progress: Progress = _SILENT) -> None:
        """Builds the part from its photos alone. If that fails, nothing has changed."""
        self._build(f"Built the part '{part.name}' without its mesh", part, None, progress)

    def export_mesh(self, part: Part, file: File, unit: str = "mm") -> None:
        """Its surface in its own frame, as STL, OBJ, PLY or GLB."""
        from core.reconstruction.cad import surface_of, write_mesh

        write_mesh(surface_of(self._catalog.parts.model(part.id)), Path(file), unit)

    def _build(self, what: str, part: Part, cad: CadModel | None, progress: Progress) -> None:
        from app.services.parts.teaching import build_part

        build = self._catalog.parts.get(part.id).build
        with self._change(what, f"build {build}" if build else "", f"build {build + 1}") as workspace:
            build_part(workspace, part.id, cad, progress)

    def set_frame(self, part: Part, frame: PartFrame | None) -> None:
        """Its box, origin, points, grasps and seats. None goes back to what the build proposed."""
        from app.services.differences import compared

        old = self._catalog.parts.own_frame(part.id)
        values = compared(*({"frame": each or "as proposed"} for each in (old, frame)))
        with self._change(f"Changed the frame of '{part.name}'", *values) as workspace:
            workspace.parts.set_frame(part.id, frame)

    def symmetry(self, part: Part) -> tuple[Symmetry, bool]:
        """As confirmed, or else as proposed; and which of the two."""
        from app.services.parts.symmetry import symmetry_of

        model = self._catalog.parts.model(part.id)
        return symmetry_of(part, model), model.symmetry is not None

    def confirm_symmetry(self, part: Part, folds: int | None = None, flips: bool | None = None) -> Symmetry:
        """What is left out is taken as it stands. Slow, since the axis is fitted again."""
        from app.services.parts.symmetry import chosen_symmetry
        from app.services.parts.wording import symmetry_in_words

        symmetry = chosen_symmetry(part, model := self._catalog.parts.model(part.id), folds, flips)
        old = symmetry_in_words(model.symmetry) if model.symmetry else "not confirmed"
        with self._change(f"Confirmed the symmetry of '{part.name}'", old, symmetry_in_words(symmetry)) as workspace:
            workspace.parts.set_symmetry(part.id, symmetry)
        return symmetry

    def train(
        self, part: Part, progress: Progress = _SILENT, on_point: OnPoint = lambda point: None, steps: int | None = None
    ) -> DetectorScore:
        """If this fails or is cancelled, the part keeps the detector that it had."""
        from app.services.parts.detectors import train_detector

        with self._change(f"Trained the detector of '{part.name}'") as workspace:
            return train_detector(workspace, part, progress, on_point, steps)

    def locate(
        self,
        part: Part,
        photos: File,
        *,
        camera: File | None = None,
        starts: File | None = None,
        track: bool = False,
        paper: bool = False,
    ) -> Iterator[Located]:
        """One result a photo or frame, as they come. The workspace is read by this call, and may be closed after it.

        `starts` is a file of rough poses. With `track`, the photos are frames of a video. With `paper`, the paper's
        chain takes the place of the default method.
        """
        if track and paper:
            raise BadInput("The paper's method takes each photo alone, and cannot track.", GeneralCause.WRONG_USAGE)
        from app.services.parts.sources import frames_of_files

        model = self._catalog.parts.model(part.id)
        frames, lens, rough = frames_of_files(Path(photos), _path(camera), _path(starts), model)
        from app.services.parts.locating import locate_photos

        return locate_photos(part.name, model, frames, lens, rough, track=track, paper=paper)


def _path(file: File | None) -> Path | None:
    return None if file is None else Path(file)


def _read_cad(mesh: File, unit: str | None, distance: float | None) -> CadModel:
    from core.parts import CadModel
    from core.reconstruction.cad import read_mesh

    return CadModel(read_mesh(Path(mesh), unit), distance)
