"""Which columns name stored files. A file that none of them names is a leftover."""

from __future__ import annotations

from sqlalchemy import Select, select, union_all

from database.tables import Row  # from there, so that it knows every table


def names_a_file(column: str) -> bool:
    """By its name alone, so that this holds for the tables of an older format too."""
    return column == "file" or column.endswith("_file")


def named_files() -> Select[str]:
    columns = [column for table in Row.metadata.sorted_tables for column in table.c if names_a_file(column.name)]
    return select(union_all(*(select(column).where(column.is_not(None)) for column in columns)).subquery())
