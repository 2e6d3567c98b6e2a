"""The workflow behind the Assemble tab."""
