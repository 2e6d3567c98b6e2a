"""The workflow behind the Setup tab."""
