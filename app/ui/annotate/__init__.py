"""The workflow behind the Annotate tab."""
