"""The Assemble tab."""
