"""A teaching photo with the part's outline on it, as the technician's clicks have corrected it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from core.arrays import Array, Image
from core.geometry import Intrinsics, Pose
from core.imaging import GREEN, RED, WHITE, YELLOW, Dots, Label, Lines, Overlay, Photo, outlines
from core.parts import PartModel
from core.reconstruction.carving import MaskClick, PhotoCrop, whole_of

MAX_PIXELS = 1_500_000
DIMMED = 0.55


@dataclass(frozen=True, eq=False)
class Outlined:
    crop: PhotoCrop
    mask: Array  # from the last build; empty if there was none
    span: float | None

    @staticmethod
    def of(photo: Photo, model: PartModel | None) -> Outlined:
        image = photo.load()
        if model and model.solid and (pose := model.views.get(photo.name)):
            crop = PhotoCrop.of(photo.name, image, model.camera, pose, whole_of(model.camera), MAX_PIXELS)
            return Outlined(crop, model.solid.mask(crop.camera, pose), model.solid.span(crop.camera, pose))
        camera = Intrinsics.pinhole(image.shape[1::-1], 1)
        crop = PhotoCrop.of(photo.name, image, camera, Pose.identity(), whole_of(camera), MAX_PIXELS)
        return Outlined(crop, np.zeros(crop.shape, bool), None)

    def drawn(self, clicks: Sequence[MaskClick]) -> tuple[Image, list[Overlay]]:
        """What is not the part is dimmed."""
        said = self.crop.said_by([click for click in clicks if not click.selects], self.span)
        mask = np.where(said == 0, self.mask, said > 0).astype(np.uint8)
        picture = self.crop.bgr
        if mask.any():
            picture = cv2.copyTo(picture, mask, cv2.convertScaleAbs(picture, alpha=DIMMED))
        loops = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        segments = [outlines(cv2.approxPolyDP(loop, 0.8, True).swapaxes(0, 1), YELLOW).segments for loop in loops]
        overlays: list[Overlay] = [Lines(np.concatenate(segments), YELLOW, 1.5)] if segments else []
        for x, y, on_part, selects in clicks:
            pixel = self.crop.from_photo(x, y)
            overlays += [
                Dots(pixel[None], GREEN if on_part else RED, 5),
                Label("this is the part" if selects else "part" if on_part else "not part", pixel, WHITE),
            ]
        return picture, overlays
