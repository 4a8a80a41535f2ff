"""What a run ends with, in plain words. The terminal and the report both start from `gather`."""
