"""Calibrating a cell, and checking that its calibration still holds."""
