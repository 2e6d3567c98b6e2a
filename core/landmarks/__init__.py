"""Finding a connector's landmarks in a picture."""
