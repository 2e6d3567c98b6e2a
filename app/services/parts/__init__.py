"""Capturing, teaching, training and locating parts."""
