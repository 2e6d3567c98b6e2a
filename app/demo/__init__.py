"""What comes with the simulated cells: their parts, their jobs, and trials that are scored against their truth."""
