"""The log of calls: reading it, collapsing duplicates, and accounting for every row."""
