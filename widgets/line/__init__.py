"""The Line tab."""
