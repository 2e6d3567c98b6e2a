"""The workflow behind the Capture tab."""
