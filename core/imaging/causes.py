"""Why photos or a video cannot be used."""

from core.errors import Cause


class ImagingCause(Cause):
    NO_PHOTOS = 200, "There are no photos to work on"
    PHOTO_DAMAGED = 201, "A photo is damaged, or is no picture"
    VIDEO_DAMAGED = 202, "A video is damaged, or is no video"
    PHOTOS_DIFFER = 203, "The photos differ in size, or in how the camera was held"
    NAMES_UNMATCHED = 204, "A file's names for the photos do not match them"
