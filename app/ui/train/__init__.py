"""The workflow behind the Train tab."""
