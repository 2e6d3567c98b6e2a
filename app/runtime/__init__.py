"""What runs while a cell is connected: the station, its threads, and the supervisor of runs. No Qt."""
