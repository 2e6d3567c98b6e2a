"""Algorithms and devices, with no Qt and no SQL."""
