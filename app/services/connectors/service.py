"""What the API offers for connectors. Most commands need only one of these, so the imports are late."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from app.services.session import Service
from app.services.wording import counted
from database import Connector, LandmarkModel, Method, StoredPhoto

if TYPE_CHECKING:
    from app.services.connectors.label_export import Format
    from app.services.connectors.labelling import Labelling
    from app.services.connectors.photos import ArmScene, ImportedPhotos
    from app.services.connectors.proposals import Proposals
    from core.calibration.boards import Board
    from core.geometry import Intrinsics
    from core.imaging import Place
    from core.landmarks import LandmarkFinder, Marking
    from core.learning import OnPoint
    from core.motion import CalibratedCell
    from core.progress import Progress


class ConnectorService(Service):
    def create(self, name: str) -> Connector:
        with self._change(f"Created the connector '{name}'") as workspace:
            return workspace.connectors.create(name)

    def rename(self, connector: Connector, name: str) -> None:
        with self._change("Renamed a connector", connector.name, name) as workspace:
            workspace.connectors.rename(connector.id, name)

    def delete(self, connector: Connector) -> None:
        held = f"{counted(connector.photos, 'photo')}, {counted(connector.versions, 'model')}"
        with self._change(f"Deleted the connector '{connector.name}'", held) as workspace:
            workspace.connectors.delete(connector.id)

    def set_landmarks(self, connector: Connector, names: Sequence[str], earlier: Sequence[int | None]) -> None:
        """Each takes over the labels of the landmark that had the place in `earlier`. None is a new one."""
        what = f"Changed the landmarks of '{connector.name}'"
        with self._change(what, ", ".join(connector.landmarks), ", ".join(names)) as workspace:
            workspace.connectors.set_landmarks(connector.id, names, earlier)

    def import_photos(
        self,
        name: str,
        place: Place,
        progress: Progress,
        placed_by: Board | Path | None = None,
        camera: Intrinsics | None = None,
    ) -> ImportedPhotos:
        """With any labels, into the connector of that name, which is created if it is new.

        `place` may also be one label file. `placed_by` is a board or a poses file.
        """
        from app.services.connectors.photos import import_photos

        with self._change(f"Imported photos into '{name}'") as workspace:
            return import_photos(workspace, name, place, progress, placed_by, camera)

    def arm_scene(self, connector_id: int, calibrated: CalibratedCell) -> ArmScene:
        from app.services.connectors.photos import ArmScene

        return ArmScene(self._session, connector_id, calibrated)

    def remove_photos(self, connector: Connector, photo_ids: Collection[int]) -> None:
        names = ", ".join(
            one.photo.name for one in self._catalog.connectors.album(connector.id)[1] if one.id in photo_ids
        )
        with self._change(f"Removed {counted(len(photo_ids), 'photo')} from '{connector.name}'", names) as workspace:
            workspace.connectors.remove_photos(connector.id, photo_ids)

    def labelling(self, connector_id: int) -> Labelling:
        from app.services.connectors.labelling import Labelling
        from app.services.differences import compared

        def save(markings: Mapping[int, Marking | None], before: Mapping[int, StoredPhoto]) -> int:
            old = {before[key].photo.name: _pixels_of(before[key].marking) for key in markings}
            values = compared(old, dict(zip(old, map(_pixels_of, markings.values()), strict=True)))
            with self._change(
                f"Labelled {counted(len(markings), 'photo')} of '{connector.name}'", *values
            ) as workspace:
                return workspace.connectors.mark(connector_id, markings)

        connector, photos = self._catalog.connectors.album(connector_id)
        return Labelling(save, connector, photos)

    def propose_labels(self, connector: Connector, progress: Progress) -> Proposals:
        """For `Labelling.propose`. Raises `BadInput` if no photo can be given a proposal."""
        from app.services.connectors.photos import renew_thumbnail
        from app.services.connectors.proposals import propose_labels

        with self._change(f"Worked out labels for '{connector.name}'") as workspace:
            renew_thumbnail(workspace, connector.id)
            return propose_labels(self._catalog, connector.id, progress)

    def export_labels(self, connector: Connector, folder: Path, kind: Format, progress: Progress) -> tuple[int, int]:
        """Every photo, and the labels that are fit to train on. Gives the number of each. It overwrites nothing."""
        from app.services.connectors.label_export import export_labels

        return export_labels(self._catalog, connector.id, folder, kind, progress)

    def train(
        self, connector_id: int, progress: Progress, on_point: OnPoint = lambda point: None, steps: int | None = None
    ) -> LandmarkModel:
        """The connector's next version. However this ends, its labels and earlier versions stay as they were."""
        from app.services.connectors.models import train_network

        connector = self._catalog.connectors.get(connector_id)
        with self._change(f"Trained '{connector.name}'", new=f"version {connector.versions + 1}") as workspace:
            return train_network(workspace, connector_id, progress, on_point, steps)

    def train_baseline(self, connector_id: int, progress: Progress) -> LandmarkModel:
        """The same with ORB, in seconds."""
        from app.services.connectors.models import freeze_baseline

        connector = self._catalog.connectors.get(connector_id)
        with self._change(
            f"Made an ORB model of '{connector.name}'", new=f"version {connector.versions + 1}"
        ) as workspace:
            return freeze_baseline(workspace, connector_id, progress)

    def finder(
        self, connector: Connector, method: Method = Method.P2HNET, threads: int = 1
    ) -> tuple[LandmarkFinder, Sequence[str]]:
        """The newest network, or ORB on the labels as they are now; and the names of the landmarks that it gives."""
        from app.services.connectors.models import baseline_of, finder_of, newest_network

        if method is Method.ORB:
            return baseline_of(self._catalog, connector.id), connector.landmarks
        return finder_of(model := newest_network(self._catalog, connector), threads), model.landmarks


def _pixels_of(marking: Marking | None) -> object:
    return marking and {"pixels": marking.pixels.round(1), "origin": marking.origin}
