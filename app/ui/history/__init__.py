"""The workflow behind the History tab."""
