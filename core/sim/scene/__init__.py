"""What stands in a simulated cell: a socket's fixture, a marker board, parts and clutter."""
