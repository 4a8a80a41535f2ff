"""Why the calls did or didn't pay, which source is better, and how much longer it takes to know."""
