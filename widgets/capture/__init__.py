"""The Capture tab."""
