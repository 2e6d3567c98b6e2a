"""Plain parts, known by their outlines, creases and holes, which hold still when reflections move."""
