"""The simulated arms, grippers, cameras and I/O."""
