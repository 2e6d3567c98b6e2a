"""The networks, their data and their training: the only importer of torch."""
