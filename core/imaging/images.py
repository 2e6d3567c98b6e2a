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
from pillow_heif import register_heif_opener

from core.arrays import Array, Image
from core.errors import BadInput, GeneralCause
from core.files import MB, opened, read_bytes
from core.imaging.causes import ImagingCause

FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "PPM", "HEIF", "AVIF")
JPEG_QUALITY = 96  # for a picture that was compressed already
MAX_PIXELS = 80_000_000
MAX_BYTES = 500 * MB  # holds that many pixels of 16-bit colour
MAX_SIDE_PX = 32_000  # the most that OpenCV resamples
WHITE_LEVELS = tuple(
    2**bits - 1 for bits in (8, 10, 12, 14, 16)
)  # industrial cameras put any of these into a 16-bit file
STRIP_ROWS = 256  # rows converted at a time, so that a large photo is not held several times over
THUMBNAIL_PX = 128
FLIPPED_BY = (2, 3, 6, 7), (3, 4, 7, 8)  # the EXIF orientations that flip x, and y, after any transposition

# Pillow warns of sizes past a limit above ours, and of damaged tags that it passes over.
warnings.filterwarnings("ignore", module=r"PIL\.")
register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


class Header(NamedTuple):
    """What a camera's JPEG or HEIC file says of how it was held. Any other picture counts as stored upright."""

    size: tuple[int, int]  # in the sensor's axes
    orientation: int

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


def photo_bytes(path: Path) -> bytes:
    return read_bytes(path, "photo", MAX_BYTES)


def sensor_bytes(path: Path) -> bytes:
    """A file that `read_image` gives as the sensor lay, however the camera was held."""
    content = photo_bytes(path)
    with _picture(path, content) as picture:
        kind, header = picture.format, _header(picture)
    if header.orientation == 1:
        return content
    if kind != "HEIF":
        return content.replace(b"Exif\0\0", b"Void\0\0").replace(b"tiff:Orientation", b"void:Orientation")
    image = read_image(path, content)  # which its library always turns upright
    flips = (-1 if header.orientation in tags else 1 for tags in FLIPPED_BY[::-1])
    image = image[:: next(flips), :: next(flips)]
    return jpeg_bytes(image.swapaxes(0, 1) if header.orientation >= 5 else image)


def jpeg_bytes(image: Image) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def header_of(path: Path, *, decode: bool = False) -> Header:
    """It refuses a picture past the limits, and with `decode` any that is damaged."""
    with _picture(path, None) as picture:
        header = _header(picture)
        if decode:
            picture.draft(None, (1, 1))  # a JPEG is then decoded at an eighth of its size
            picture.load()
        return header


def upright_pixels(pixels: Array, size: tuple[int, int], orientation: int) -> Array:
    """Where pixels (..., 2) of the stored picture lie in the upright one, which has `size`."""
    pixels = pixels[..., ::-1] if orientation >= 5 else pixels
    return np.where([orientation in tags for tags in FLIPPED_BY], np.subtract(size, 1) - pixels, pixels)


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
    return cv2.resize(square, (THUMBNAIL_PX, THUMBNAIL_PX), interpolation=cv2.INTER_AREA)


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
                f"{path.name} is cut short, damaged or not a picture. Copy it again or remove it.",
                ImagingCause.PHOTO_DAMAGED,
            ) from error


def _too_large(name: str) -> BadInput:
    return BadInput(
        f"{name} is over {MAX_PIXELS // 10**6} megapixels or {MAX_SIDE_PX} pixels a side. Save it smaller.",
        GeneralCause.FILE_TOO_LARGE,
    )


def _header(picture: Pillow.Image) -> Header:
    if picture.format not in ("JPEG", "MPO", "HEIF"):  # MPO: a JPEG with a preview or a depth map after it
        transposed = picture.format != "TIFF" and picture.info.get("exif") and _orientation(picture) >= 5
        return Header(picture.size[::-1] if transposed else picture.size, 1)
    orientation = _orientation(picture)
    return Header(picture.size[::-1] if picture.format == "HEIF" and orientation >= 5 else picture.size, orientation)


def _orientation(picture: Pillow.Image) -> int:
    orientation = picture.info.get("original_orientation") or picture.getexif().get(ExifTags.Base.Orientation, 1)
    return int(orientation) if orientation in range(1, 9) else 1


def _bgr(picture: Pillow.Image) -> Image:
    # Some cameras' programs write a fourth channel and leave it at zero.
    clear = picture.has_transparency_data and not (picture.mode == "RGBA" and not picture.getbbox())
    image = np.empty((picture.height, picture.width, 3), np.uint8)
    for top in range(0, picture.height, STRIP_ROWS):
        strip = picture.crop((0, top, picture.width, min(top + STRIP_ROWS, picture.height)))
        if clear:
            strip = Pillow.alpha_composite(Pillow.new("RGBA", strip.size, "white"), strip.convert("RGBA"))
        strip = strip if strip.mode == "RGB" else strip.convert("RGB")
        cv2.cvtColor(np.asarray(strip), cv2.COLOR_RGB2BGR, image[top : top + STRIP_ROWS])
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
    whites = WHITE_LEVELS
    if deep.dtype.kind == "f":
        whites, deep = (1, *WHITE_LEVELS), np.nan_to_num(deep, copy=False, posinf=0, neginf=0)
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
