"""How often the edge test and the rank test err, on simulated studies."""
