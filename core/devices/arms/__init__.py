"""Arm drivers, and the process with a watchdog in which each runs."""
