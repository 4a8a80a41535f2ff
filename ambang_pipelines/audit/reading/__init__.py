"""How the log was read, and whether its own prices and outcomes bear that out."""
