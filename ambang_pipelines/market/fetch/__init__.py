"""Downloading what a study lacks: `ambang fetch`, and the asset `downloads`."""
