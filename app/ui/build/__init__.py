"""The workflow behind the Build tab."""
