"""Why a picture cannot be measured."""

from core.errors import Cause


class GeometryCause(Cause):
    PICTURE_SIZE = 400, "A picture is not of the size that its camera was calibrated for"
