"""Is a strategy holding up out of sample? Pure functions: no files, network or clock."""
