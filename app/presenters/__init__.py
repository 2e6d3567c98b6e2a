"""The workflow behind each tab, and behind the catalog."""
