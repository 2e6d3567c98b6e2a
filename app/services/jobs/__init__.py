"""Editing jobs, and making one ready to run in a cell."""
