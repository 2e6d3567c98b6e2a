import cv2
import numpy as np
import pytest

from core.imaging import Photo
from core.landmarks import LabelledPhoto
from core.rendering import clouds, printed

CORNERS = np.array([[10.0, 20], [150, 20], [150, 70], [10, 70], [50, 45]])  # in the label's print


@pytest.fixture(scope="session")
def label_photos():
    """Photos of a printed label that lies anywhere and any way up, with its first few corners marked."""
    label = printed(np.random.default_rng(5), (160, 90))

    def photos(count, landmarks=2, seed=0):
        rng, made = np.random.default_rng(seed), []
        for number in range(count):
            warp = cv2.getRotationMatrix2D((80, 45), rng.uniform(0, 360), rng.uniform(0.85, 1.1))
            warp[:, 2] += rng.uniform((50, 75), (190, 135))
            image = clouds(rng, (400, 300), [90, 100, 110], [150, 150, 140], cell=50)
            cv2.warpAffine(label, warp, (400, 300), image, borderMode=cv2.BORDER_TRANSPARENT)
            pixels = cv2.transform(CORNERS[None, :landmarks], warp)
            made.append(LabelledPhoto(Photo(f"{number}.png", image.copy), pixels))
        return made

    return photos
