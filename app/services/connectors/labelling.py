"""Labelling one connector's photos: every change saved at once, undo and redo, and what to look at next."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from core.arrays import Array
from core.landmarks import Marking, Origin
from core.parts import ViewClick, line_of_sight
from core.reconstruction.patches import aim_of, directions_from
from database import Connector, StoredPhoto

Change = Mapping[int, Marking | None]  # by the photos' ids
Save = Callable[[Change, Mapping[int, StoredPhoto]], int]

MAX_WEIGHED = 100  # photos, in choosing the next to click
GOOD_PARALLAX_RAD = np.radians(25)
DEPTHS_M = np.geomspace(0.02, 20, 150)  # along a line of sight


class Labelling:
    def __init__(self, save: Save, connector: Connector, photos: Sequence[StoredPhoto]) -> None:
        """`save` takes a change and the photos as they were. It gives the connector's new count of edits."""
        self._save = save
        self.connector, self.photos = connector, {stored.id: stored for stored in photos}
        self._undone: list[Change] = []
        self._done: list[Change] = []  # each as what it replaced
        self._written = connector.edits

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def catch_up(self, newer: Labelling) -> None:
        """Take on a newer reading of the catalog, unless a click was saved while it was being read."""
        if newer.connector.edits < self._written:
            return
        if newer.connector.landmarks != self.connector.landmarks:
            self._done, self._undone = [], []
        self.connector, self.photos = newer.connector, newer.photos

    def mark(self, change: Change) -> None:
        if change:
            self._done.append(self._saved(change))
            self._undone.clear()

    def propose(self, proposals: Change) -> None:
        """But not over what the technician has done meanwhile."""
        self.mark({key: one for key, one in proposals.items() if key in self.photos and is_open(self.photos[key])})

    def accept(self, photo_ids: Collection[int]) -> None:
        markings = {key: self.photos[key].marking for key in photo_ids}
        waiting = {key: one for key, one in markings.items() if one and one.proposed}
        self.mark({key: replace(one, origin=Origin.ACCEPTED, uncertainty=0.0) for key, one in waiting.items()})

    def undo(self) -> list[int]:
        """Gives the photos that changed."""
        return self._move(self._done, self._undone)

    def redo(self) -> list[int]:
        return self._move(self._undone, self._done)

    def worst_first(self) -> list[int]:
        return sorted(self.photos, key=lambda key: -urgency(self.photos[key]))

    def next_to_see(self, present: int | None = None) -> int | None:
        """The most urgent; of unlabelled photos, the one that is best clicked next. None once nothing is left."""
        others = [stored for stored in self.photos.values() if stored.id != present]
        if (worst := max(others, key=urgency, default=None)) and worst.marking and urgency(worst) >= 0:
            return worst.id
        left = [stored for stored in others if not stored.marking]
        after = next((stored for stored in left if stored.id > (present or 0)), left[0] if left else None)
        scene = self.photos[present].scene if present in self.photos else after and after.scene
        if posed := [stored for stored in left if stored.scene == scene and stored.camera_from_board]:
            return self._best_to_click(posed[:: len(posed) // MAX_WEIGHED + 1]).id
        return after.id if after else None

    def clicked_in(self, scene: int) -> list[StoredPhoto]:
        clicked = (stored for stored in self.photos.values() if stored.scene == scene and lends_clicks(stored))
        return list(islice(clicked, MAX_WEIGHED))

    def unlabelled_in(self, scene: int) -> bool:
        return any(stored.scene == scene and not stored.marking for stored in self.photos.values())

    def line_in(self, stored: StoredPhoto, instance: int, landmark: int) -> Array:
        """Pixels (n, 2) along which a landmark must lie, by its click in another photo."""
        if stored.camera and stored.camera_from_board:
            for other in self.clicked_in(stored.scene):
                assert other.marking and other.camera_from_board
                pixel = other.marking.pixels[instance : instance + 1, landmark]
                if other.id != stored.id and pixel.size and np.isfinite(pixel).all():
                    click = ViewClick(other.camera_from_board, pixel[0])
                    return line_of_sight(click, stored.camera_from_board, stored.camera, DEPTHS_M)
        return np.zeros((0, 2))

    def _best_to_click(self, posed: Sequence[StoredPhoto]) -> StoredPhoto:
        """The closest, where a click is finest; then one that sees the clicked spot from well aside."""
        poses = [stored.camera_from_board for stored in posed if stored.camera_from_board]
        aim = aim_of(poses)
        costs = np.log([np.linalg.norm(pose.apply(aim)) + 1e-6 for pose in poses])
        if clicked := [one.camera_from_board for one in self.clicked_in(posed[0].scene) if one.camera_from_board]:
            cosines = directions_from(aim, poses) @ directions_from(aim, clicked).T
            costs += 5 * (GOOD_PARALLAX_RAD - np.arccos(cosines.max(axis=1).clip(-1, 1))).clip(0)
        return posed[int(np.argmin(costs))]

    def _move(self, source: list[Change], target: list[Change]) -> list[int]:
        if not source:
            return []
        change = {key: marking for key, marking in source[-1].items() if key in self.photos}
        target.append(self._saved(change))
        source.pop()
        return list(change)

    def _saved(self, change: Change) -> Change:
        """Gives what it replaced. If the disk refuses it, nothing changes here either."""
        self._written = self._save(change, self.photos)
        self.connector = replace(self.connector, edits=self.connector.edits + 1)
        replaced = {key: self.photos[key].marking for key in change}
        self.photos |= {key: replace(self.photos[key], marking=marking) for key, marking in change.items()}
        return replaced


def is_open(stored: StoredPhoto) -> bool:
    """Whether a proposal may go there."""
    return stored.marking is None or stored.marking.proposed


def lends_clicks(stored: StoredPhoto) -> bool:
    marking = stored.marking
    clicked = (
        marking and marking.origin in (Origin.CLICKED, Origin.IMPORTED) and marking.usable and len(marking.instances)
    )
    return bool(clicked and stored.camera_from_board)


def urgency(stored: StoredPhoto) -> float:
    """Half-clicked photos, proposals that training leaves out, unlabelled photos, other proposals. Below 0 if done."""
    if (marking := stored.marking) is None:
        return 1
    if not marking.finished:
        return 4
    return marking.uncertainty + 2 * (not marking.usable) if marking.proposed else -1
