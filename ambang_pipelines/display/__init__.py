"""Findings, blocks and chart shapes. Nothing here knows a feature."""
