"""Evidence packages: a run's results in a folder that anyone can check and recompute."""
