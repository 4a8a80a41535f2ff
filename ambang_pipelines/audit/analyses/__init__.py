"""Analyses of the markouts: a file each, with its table, function, finding and section."""
