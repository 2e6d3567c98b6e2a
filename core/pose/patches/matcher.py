"""M_R_Net at work: where in each window its template lies. `core.learning.matcher.network` describes the network."""

from pathlib import Path

import numpy as np

from core.arrays import Array
from core.inference import session_of
from resources import RESOURCES

WINDOW, TEMPLATE = 64, 32  # pixels a side
REACH = (WINDOW - TEMPLATE) // 2
OFFSETS = np.arange(2 * REACH + 2) - REACH - 0.5  # of the score map's rows, and of its columns
SHIPPED = RESOURCES / "networks" / "matcher.onnx"
_AROUND = np.arange(-2, 3)


class Matcher:
    def __init__(self, network: Path = SHIPPED) -> None:
        self._session = session_of(network.read_bytes())

    def match(self, windows: Array, templates: Array) -> tuple[Array, Array]:
        """For grey levels from 0 to 255, (n, 64, 64) and (n, 32, 32): offsets (n, 2) and confidences (n,).

        An offset is x and y of the template's centre (15.5, 15.5) from the window's (31.5, 31.5), up to `REACH`.
        A confidence is the chance that it is within a pixel of the truth.
        """
        if not len(windows):
            return np.zeros((0, 2)), np.zeros(0)
        pairs = {"windows": np.asarray(windows, np.float32), "templates": np.asarray(templates, np.float32)}
        return peaks(self._session.run(None, pairs)[0])


def peaks(scores: Array) -> tuple[Array, Array]:
    """The centroid and the height of each score map's highest peak. Scores are logits."""
    side, maps = len(OFFSETS), np.arange(len(scores))[:, None, None]
    top_rows, top_columns = np.divmod(scores.reshape(len(scores), -1).argmax(axis=1)[:, None, None], side)
    rows, columns = top_rows + _AROUND[:, None], top_columns + _AROUND
    on_map = (rows >= 0) & (rows < side) & (columns >= 0) & (columns < side)
    chances = on_map / (1 + np.exp(-scores[maps, rows % side, columns % side].clip(-30, 30)))
    centroids = np.column_stack([(chances * axis).sum(axis=(1, 2)) for axis in (columns, rows)])
    return OFFSETS[0] + centroids / chances.sum(axis=(1, 2))[:, None], chances.max(axis=(1, 2))
