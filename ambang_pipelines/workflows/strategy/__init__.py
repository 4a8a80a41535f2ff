"""A study's strategies, from snapshots to calibration."""
