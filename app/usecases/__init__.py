"""What a technician gets done, with no Qt: the window and the command line both call these."""
