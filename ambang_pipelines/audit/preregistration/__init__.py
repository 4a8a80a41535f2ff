"""Locking hypotheses, judging them, and counting what was tried."""
