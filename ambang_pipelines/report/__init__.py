"""Findings in plain words, charts, and the HTML report."""
