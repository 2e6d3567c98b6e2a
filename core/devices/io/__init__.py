"""Digital I/O apart from an arm."""
