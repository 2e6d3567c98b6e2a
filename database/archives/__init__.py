"""Archives: a whole workspace, or some of its parts, connectors and jobs, as one checked file."""
