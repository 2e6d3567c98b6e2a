"""What stands round the tabs."""
