"""Teaching a part from photos, then finding and following it."""
