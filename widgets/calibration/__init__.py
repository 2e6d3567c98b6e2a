"""The Setup tab's calibration pages."""
