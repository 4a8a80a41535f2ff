"""`[positions]`: what was actually traded."""

from ambang_pipelines.study.inputs import InputSettings


class PositionSettings(InputSettings):
    """A file of positions, or of fills."""
