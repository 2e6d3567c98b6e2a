"""The simulated cell: one more set of devices."""
