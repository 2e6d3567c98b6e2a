"""The workflow behind the Line tab."""
