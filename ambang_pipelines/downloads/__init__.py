"""What every part of a study needs from a vendor, and the asset that gets it."""
