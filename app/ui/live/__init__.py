"""The workflow behind the Live tab."""
