"""Reading photos as people really save them."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import ExifTags, ImageFile, ImageOps
from PIL import Image as Pillow

from core.arrays import Array, Image
from core.errors import BadInput
from core.files import MB, opened, read_bytes

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp", ".pgm", ".ppm")
FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "PPM")
MAX_PIXELS = 80_000_000
MAX_BYTES = 500 * MB  # holds that many pixels of 16-bit colour
MAX_SIDE_PX = 32_000  # the most that OpenCV resamples
WHITES = tuple(2**bits - 1 for bits in (8, 10, 12, 14, 16))  # industrial cameras put any of these into a 16-bit file
STRIP = 256  # rows converted at a time, so that a large photo is not held several times over
THUMBNAIL = 128

# Pillow warns of sizes past a limit above ours, and of damaged tags that it passes over.
warnings.filterwarnings("ignore", module=r"PIL\.")


class Header(NamedTuple):
    """What a camera's JPEG file says of how it was held. Any other picture counts as stored upright."""

    size: tuple[int, int]  # as stored
    orientation: int
    from_camera: bool

    @property
    def upright_size(self) -> tuple[int, int]:
        return self.size[::-1] if self.orientation >= 5 else self.size


def read_image(path: Path, content: bytes | None = None) -> Image:
    """The picture upright, in 8-bit BGR. What is transparent becomes white, as on paper.

    With `content`, the path only names it.
    """
    with _picture(path, content) as picture:
        if _is_deep(picture):
            return _from_deep(content or photo_bytes(path))
        ImageOps.exif_transpose(picture, in_place=True)
        return _bgr(picture)


def photo_bytes(path: Path, upright: bool = True) -> bytes:
    """The file itself. Unless `upright`, a JPEG loses its tags, so that it is read the way that the sensor lay."""
    content = read_bytes(path, "photo", MAX_BYTES)
    if upright:
        return content
    return content.replace(b"Exif\0\0", b"Void\0\0").replace(b"tiff:Orientation", b"void:Orientation")


def header_of(path: Path) -> Header:
    """Quick, since it decodes nothing. It refuses a picture past the limits all the same."""
    with _picture(path, None) as picture:
        if picture.format not in ("JPEG", "MPO"):  # MPO: a JPEG with a preview or a depth map after it
            return Header(picture.size, 1, False)
        return Header(picture.size, _orientation(picture), ExifTags.Base.Make in picture.getexif())


def orientation_of(path: Path, content: bytes | None = None) -> int:
    """EXIF's number, from 1 to 8, for how `read_image` turns the picture."""
    with _picture(path, content) as picture:
        return _orientation(picture)


def require_within_limits(width: float, height: float, name: str) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE_PX:
        raise _too_large(name)


def grey(image: Image) -> Image:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def thumbnail_round(image: Image, middle: Array, side: float) -> Image:
    """For the catalog."""
    side = min(round(side), max(image.shape[:2]))
    square = cv2.getRectSubPix(image, (side, side), middle.tolist())
    return cv2.resize(square, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA)


@contextmanager
def _picture(path: Path, content: bytes | None) -> Iterator[ImageFile.ImageFile]:
    with opened(path, "photo", MAX_BYTES) if content is None else nullcontext(BytesIO(content)) as stream:
        try:
            with Pillow.open(stream, formats=FORMATS) as picture:
                require_within_limits(*picture.size, path.name)
                yield picture
        except Pillow.DecompressionBombError:
            raise _too_large(path.name) from None
        except BadInput:
            raise
        except Exception as error:  # a damaged file can make Pillow's plugins raise almost anything
            raise BadInput(
                f"{path.name} is cut short, damaged or not a picture. Copy it again or remove it."
            ) from error


def _too_large(name: str) -> BadInput:
    return BadInput(f"{name} is over {MAX_PIXELS // 10**6} megapixels or {MAX_SIDE_PX} pixels a side. Save it smaller.")


def _orientation(picture: Pillow.Image) -> int:
    orientation = picture.getexif().get(ExifTags.Base.Orientation, 1)
    return int(orientation) if orientation in range(1, 9) else 1


def _bgr(picture: Pillow.Image) -> Image:
    # Some cameras' programs write a fourth channel and leave it at zero.
    clear = picture.has_transparency_data and not (picture.mode == "RGBA" and not picture.getbbox())
    image = np.empty((picture.height, picture.width, 3), np.uint8)
    for top in range(0, picture.height, STRIP):
        strip = picture.crop((0, top, picture.width, min(top + STRIP, picture.height)))
        if clear:
            strip = Pillow.alpha_composite(Pillow.new("RGBA", strip.size, "white"), strip.convert("RGBA"))
        strip = strip if strip.mode == "RGB" else strip.convert("RGB")
        cv2.cvtColor(np.asarray(strip), cv2.COLOR_RGB2BGR, image[top : top + STRIP])
    return image


def _is_deep(picture: ImageFile.ImageFile) -> bool:
    """Over 8 bits. Of such colour Pillow keeps only the high byte, which leaves 12 bits nearly black."""
    if picture.mode.startswith(("I", "F")):
        return True
    return picture.mode == "RGB" and any(
        tile.codec_name == "ppm" or "RGB;16" in str(tile.args) for tile in picture.tile
    )


def _from_deep(content: bytes) -> Image:
    deep = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if deep is None:
        raise ValueError("OpenCV cannot decode it")
    whites = WHITES
    if deep.dtype.kind == "f":
        whites, deep = (1, *WHITES), np.nan_to_num(deep, copy=False, posinf=0, neginf=0)
    brightest = float(deep.max())
    image = cv2.convertScaleAbs(deep, alpha=255 / next((white for white in whites if brightest <= white), brightest))
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image


def halved(image: Image, step: float) -> tuple[Image, int]:
    """Halved until it can be sampled every `step` of its first pixels with little aliasing, and by what in all."""
    factor = 1
    while step >= 2 * factor and min(image.shape[:2]) >= 2:
        height, width = image.shape[0] // 2, image.shape[1] // 2
        image = cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
        factor *= 2
    return image, factor
