"""Adding, renaming and removing a connector's landmarks."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from app.usecases.labelling import Labelling
from app.workbench import Workbench
from core.landmarks.labels import checked_names
from widgets.annotate_forms import NamesForm
from widgets.dialogs import ask, confirm


def ask_for_names(parent: QWidget, bench: Workbench, labelling: Labelling) -> None:
    connector = labelling.connector
    form = NamesForm(connector.landmarks)

    def save(names: Sequence[str], earlier: Sequence[int | None]) -> None:
        bench.workspace.connectors.set_landmarks(connector.id, names, earlier)
        bench.reload()

    def check() -> None:
        save_these = partial(save, checked_names(form.names), form.earlier)
        gone = [f"'{name}'" for place, name in enumerate(connector.landmarks) if place not in form.earlier]
        if gone and any(stored.marking for stored in labelling.photos.values()):
            loss = f"The labels of {', '.join(gone)} will be deleted from every photo. This cannot be undone."
            confirm(parent, "Remove landmarks?", loss, "Remove", save_these)
        else:
            save_these()

    ask(parent, "Name the landmarks", form, "Save", check)
