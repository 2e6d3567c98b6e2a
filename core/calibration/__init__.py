"""Boards, their markers, and the lens."""
