"""A study's monitors, from curves to the gate."""
