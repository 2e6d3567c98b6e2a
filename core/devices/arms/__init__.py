"""Arm drivers, and the watchdog that runs each."""
