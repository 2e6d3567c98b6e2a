"""The application: `api` is its one door, and the window and the command line are its clients."""
