"""`ambang golden`: cases for the user to compute."""
