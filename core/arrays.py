"""Names for the kinds of array that cross module borders. Each field or argument states its shape."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Image = NDArray[Any]  # uint8: (height, width, 3) in OpenCV's BGR order, or (height, width) where it says grey
