"""Label all: proposals for the photos that are still open, from clicks in posed photos or else from the network."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from app.services.connectors.labelling import is_open, lends_clicks
from app.services.connectors.models import finder_of, labelled_photos, networks_of
from app.services.wording import counted
from core.calibration import View
from core.errors import BadInput
from core.geometry import evenly
from core.landmarks import LandmarkCause, LandmarkFinder, Marking, Origin, propagate_labels
from core.progress import Progress
from database import Catalog, StoredPhoto

MAX_CLICKED = 40  # photos of a scene whose clicks are triangulated


@dataclass
class Proposals:
    markings: dict[int, Marking] = field(default_factory=dict)
    troubles: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        waiting = sum(not marking.usable for marking in self.markings.values())
        check = f"Training leaves out {waiting} until you accept or correct them." if waiting else "None is uncertain."
        return " ".join([f"Proposed labels for {counted(len(self.markings), 'photo')}.", check, *self.troubles[:2]])


def propose_labels(catalog: Catalog, connector_id: int, progress: Progress) -> Proposals:
    """Nothing is stored. Raises `BadInput` if no photo can be given a proposal."""
    connector, photos = catalog.connectors.album(connector_id)
    scenes, proposals = defaultdict[int, list[StoredPhoto]](list), Proposals()
    for stored in photos:
        scenes[stored.scene].append(stored)
    left, done = [stored for stored in photos if is_open(stored)], 0
    for scene in scenes.values():
        clicked = evenly([stored for stored in scene if lends_clicks(stored)], MAX_CLICKED)
        others = {one.id: View(one.photo, pose) for one in scene if is_open(one) and (pose := one.camera_from_board)}
        if len(clicked) >= 2 and others and (camera := clicked[0].camera):
            stretch = progress.stretch(done / len(left), (done := done + len(others)) / len(left))
            try:
                markings = propagate_labels(
                    labelled_photos(clicked), [*others.values()], camera, connector.landmarks, stretch
                )
                proposals.markings |= dict(zip(others, markings, strict=True))
            except BadInput as error:
                proposals.troubles.append(str(error))

    rest = [stored for stored in left if stored.id not in proposals.markings]
    fitting = [model for model in networks_of(catalog, connector) if {*model.landmarks} == {*connector.landmarks}]
    if rest and fitting:
        finder, order = finder_of(fitting[0]), [fitting[0].landmarks.index(name) for name in connector.landmarks]
        for stored in progress.stretch(done / len(left), 1).over(rest, "Running the network"):
            try:
                proposals.markings[stored.id] = _detected(finder, stored, order)
            except BadInput as error:
                proposals.troubles.append(str(error))
    elif rest and not proposals.troubles:
        proposals.troubles.append(_why_not(rest))
    if not proposals.markings:
        raise BadInput(
            " ".join(proposals.troubles[:2]) or "Every photo is labelled already.", LandmarkCause.NOTHING_TO_PROPOSE
        )
    return proposals


def _detected(finder: LandmarkFinder, stored: StoredPhoto, order: Sequence[int]) -> Marking:
    found = finder.find(stored.photo.load())
    pixels = np.reshape([one.pixels for one in found], (len(found), len(order), 2))[:, order]
    return Marking.of(pixels, Origin.DETECTED, 1 - min((float(one.confidence) for one in found), default=0))


def _why_not(rest: Sequence[StoredPhoto]) -> str:
    if posed := next((stored for stored in rest if stored.camera_from_board), None):
        return f"Click every landmark in two of the photos that were taken with {posed.photo.name}."
    return "Photos with no pose need a network to propose their labels. Label some yourself, and train one."
