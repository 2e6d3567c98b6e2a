"""Wiring: the command line, the main window, its presenters and its threads."""
