"""Alembic's steps from each format of the catalog to the next."""
