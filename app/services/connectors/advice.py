"""What a technician who labels a connector should do next, and what a click on the photo would do."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from app.services.connectors.labelling import Labelling
from app.services.wording import TRAINING_TAKES, counted
from core.landmarks import Marking, Origin
from database import Connector, StoredPhoto

ENOUGH_LABELLED_RATIO = 0.75  # of the photos labelled, from which on the rest can be left out
FIRST_TRAINING_PHOTOS = 12  # photos with no pose, from which a network can be trained to propose the rest
UNFINISHED = "Click or hide each landmark first."
NO_CONNECTOR_YET = (
    "A connector is a socket that the arm learns to plug into. Add one, or drop a folder of its photos here."
)
WHAT_TO_CLICK = (
    "Landmarks are sharp spots on the socket's face, far apart. The two near corners of its opening are good ones. "
    "Click one, then the other."
)


class Act(StrEnum):
    ADD = "Add a connector"
    SWEEP = "Sweep"
    NEXT_PHOTO = "Next photo"
    ACCEPT = "Accept, and next"
    LABEL_ALL = "Label all"
    TRAIN = "Train"
    SEE_MODEL = "Go to Train"


@dataclass(frozen=True)
class Advice:
    act: Act
    text: str
    why_not: str = ""


def advice_for(connector: Connector | None, labelling: Labelling | None, shown: StoredPhoto | None) -> Advice:
    if not connector:
        return Advice(Act.ADD, NO_CONNECTOR_YET)
    if not connector.photos:
        return Advice(Act.SWEEP, "The arm photographs the socket from all round. Or drop photos or a video here.")
    if not labelling:
        return Advice(Act.NEXT_PHOTO, "", "The photos are being loaded.")
    if shown and shown.marking and not shown.marking.finished:
        return _clicking(connector)
    unlabelled = next((stored for stored in labelling.photos.values() if not stored.marking), None)
    at_hand = shown if shown and labelling.unlabelled_in(shown.scene) else unlabelled
    if at_hand and at_hand.camera_from_board and len(labelling.clicked_in(at_hand.scene)) >= 2:
        return Advice(Act.LABEL_ALL, "Two views are enough. The landmarks can now be worked out in the other photos.")
    if connector.trained_at == connector.edits and (not unlabelled or _mostly_labelled(connector)):
        return Advice(Act.SEE_MODEL, "These labels have been trained on. The Train tab shows how well.")
    if shown and shown.marking and not shown.marking.usable:
        return Advice(Act.ACCEPT, "Check that each ring sits on its spot. A click moves the nearest ring there.")
    if _mostly_labelled(connector):
        left = connector.photos - connector.labelled
        check = f"{counted(left, 'photo')} would be left out." if left else "Check a few rings against their spots."
        return Advice(Act.TRAIN, f"{check} Then train the network that finds them. It takes {TRAINING_TAKES}.")
    if at_hand and not at_hand.camera_from_board:
        if connector.versions:
            return Advice(Act.LABEL_ALL, "The trained network can propose labels for the other photos.")
        if not connector.versions and connector.labelled >= FIRST_TRAINING_PHOTOS:
            return Advice(Act.TRAIN, "Train on the labels so far. That network will then propose the others.")
    if shown and not shown.marking:
        return _clicking(connector)
    if at_hand and at_hand.camera_from_board:
        return Advice(Act.NEXT_PHOTO, "Now click the same spots in a photo from another side.")
    return Advice(Act.NEXT_PHOTO, f"{counted(connector.photos - connector.labelled, 'photo')} still to go.")


def state_of(marking: Marking) -> str:
    """Of a photo in which no landmark waits to be clicked."""
    empty = not len(marking.pixels)
    if not marking.proposed:
        return "Saved as showing no socket." if empty else "Saved. A click moves the nearest ring; arrow keys nudge it."
    source = "Worked out from your clicks" if marking.origin is Origin.PROJECTED else "Proposed by the network"
    waiting = "" if marking.usable else " Training leaves it out until you accept or correct it."
    return (
        f"{source}{' as showing no socket' * empty}, with an uncertainty of {100 * marking.uncertainty:.0f} %.{waiting}"
    )


def _clicking(connector: Connector) -> Advice:
    text = "Click the same spots as before, in the same order." if connector.labelled else WHAT_TO_CLICK
    return Advice(Act.NEXT_PHOTO, text, UNFINISHED)


def _mostly_labelled(connector: Connector) -> bool:
    return connector.labelled >= ENOUGH_LABELLED_RATIO * connector.photos
