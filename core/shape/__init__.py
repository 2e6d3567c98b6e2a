"""A plain part's outlines, coarse surface and symmetry, from its teaching photos."""
