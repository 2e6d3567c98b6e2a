"""What the API offers for connectors."""

from __future__ import annotations

from app.services.session import Service
from database import Connector


class ConnectorService(Service):
    def create(self, name: str) -> Connector:
        with self._change(f"Created the connector '{name}'") as workspace:
            return workspace.connectors.create(name)

    def rename(self, connector: Connector, name: str) -> None:
        with self._change("Renamed a connector", connector.name, name) as workspace:
            workspace.connectors.rename(connector.id, name)

    def delete(self, connector: Connector) -> None:
        with self._change(f"Deleted the connector '{connector.name}'") as workspace:
            workspace.connectors.delete(connector.id)
