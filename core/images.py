"""Reading photos as people really save them."""

from __future__ import annotations

import warnings
from collections.abc import Collection
from functools import partial
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from natsort import natsorted, ns
from PIL import ExifTags, ImageOps
from PIL import Image as Pillow

from core.arrays import Array, Image
from core.calibration.views import Photo
from core.errors import BadInput

SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".pgm", ".ppm")
FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "PPM")
MOST_PIXELS = 80_000_000
LONGEST_SIDE = 32_000  # the most that OpenCV resamples
THUMBNAIL = 128

# Our own limit is the lower one, and its message says what to do.
warnings.simplefilter("ignore", Pillow.DecompressionBombWarning)


def read_image(path: Path, content: bytes | None = None) -> Image:
    """The picture upright, in 8-bit BGR. What is transparent becomes white, as on paper.

    With `content`, the path only names it.
    """
    too_large = BadInput(
        f"{path.name} is over {MOST_PIXELS // 10**6} megapixels or {LONGEST_SIDE} pixels a side. Save it smaller."
    )
    try:
        with Pillow.open(path if content is None else BytesIO(content), formats=FORMATS) as picture:
            if picture.width * picture.height > MOST_PIXELS or max(picture.size) > LONGEST_SIDE:
                raise too_large
            ImageOps.exif_transpose(picture, in_place=True)
            return _bgr(picture)
    except Pillow.DecompressionBombError:
        raise too_large from None
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise BadInput(f"{path} cannot be opened: {error.strerror}. Check the name and who may read it.") from None
    except (OSError, SyntaxError, ValueError) as error:  # Pillow raises each of these for a damaged file
        raise BadInput(f"{path.name} is cut short, damaged or not a picture. Copy it again or remove it.") from error


def orientation_of(content: bytes) -> int:
    """EXIF's number, from 1 to 8, for how `read_image` turns a picture that it can read."""
    with Pillow.open(BytesIO(content), formats=FORMATS) as picture:
        orientation = picture.getexif().get(ExifTags.Base.Orientation)
    return int(orientation or 1) if orientation in range(1, 9) else 1


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """Those that are not hidden, with 2.jpg before 10.jpg."""
    try:
        paths = [path for path in folder.iterdir() if path.suffix.lower() in suffixes and path.is_file()]
    except OSError as error:
        raise BadInput(f"The folder {folder} cannot be read: {error.strerror}. Choose a folder of photos.") from None
    shown = sorted(path for path in paths if not path.name.startswith("."))
    return natsorted(shown, key=lambda path: path.name, alg=ns.PATH | ns.IGNORECASE)


def photo_paths(folder: Path) -> list[Path]:
    if paths := files_in(folder, SUFFIXES):
        return paths
    raise BadInput(f"There are no photos in {folder}. Choose a folder of JPEG, PNG, TIFF or BMP files.")


def photos_in(folder: Path) -> list[Photo]:
    return [Photo(path.name, partial(read_image, path)) for path in photo_paths(folder)]


def grey(image: Image) -> Image:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def thumbnail_round(image: Image, middle: Array, side: float) -> Image:
    """For the catalog."""
    side = min(round(side), max(image.shape[:2]))
    square = cv2.getRectSubPix(image, (side, side), middle.tolist())
    return cv2.resize(square, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA)


def _bgr(picture: Pillow.Image) -> Image:
    if picture.mode.startswith(("I", "F")):
        return cv2.cvtColor(_eight_bit(np.asarray(picture)), cv2.COLOR_GRAY2BGR)
    if picture.has_transparency_data:
        picture = Pillow.alpha_composite(Pillow.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return cv2.cvtColor(np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB")), cv2.COLOR_RGB2BGR)


def _eight_bit(shades: Image) -> Image:
    # Industrial cameras put 10 or 12 bits into a 16-bit file, and floats run to 1 or to 255.
    brightest = float(shades.max())
    white = next((level for level in (1, 255, 1023, 4095, 65535) if brightest <= level), brightest)
    return cv2.convertScaleAbs(shades.astype(np.float32), alpha=255 / white)
