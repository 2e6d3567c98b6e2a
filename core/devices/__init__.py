"""Cameras, arms and grippers."""
