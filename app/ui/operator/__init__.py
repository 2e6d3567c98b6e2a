"""The workflow behind the operator's screen."""
