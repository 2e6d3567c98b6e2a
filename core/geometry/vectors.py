"""Many vectors at once."""

import numpy as np

from core.arrays import Array


def unit_vectors(vectors: Array) -> Array:
    """Each of the vectors (n, k) at length one. One of no length stays so."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)
