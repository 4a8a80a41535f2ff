"""Sensitivities and cuts: one module per analysis, each from frames to its table."""
