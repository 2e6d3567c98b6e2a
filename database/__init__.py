"""The workspace: a catalog in SQLite, with its pictures and arrays in files beside it."""
