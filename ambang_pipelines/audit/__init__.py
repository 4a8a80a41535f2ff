"""Does confidence rank outcomes? Pure functions over frames: no files, network or clock."""
