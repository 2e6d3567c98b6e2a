"""What the API offers for parts."""

from __future__ import annotations

from app.services.session import Service
from database import Part


class PartService(Service):
    def create(self, name: str) -> Part:
        with self._change(f"Created the part '{name}'") as workspace:
            return workspace.parts.create(name)

    def rename(self, part: Part, name: str) -> None:
        with self._change("Renamed a part", part.name, name) as workspace:
            workspace.parts.rename(part.id, name)

    def delete(self, part: Part) -> None:
        with self._change(f"Deleted the part '{part.name}'") as workspace:
            workspace.parts.delete(part.id)
