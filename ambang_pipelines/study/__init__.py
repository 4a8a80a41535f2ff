"""`ambang.toml` as frozen, validated settings."""

from ambang_pipelines.study.settings import SETTINGS_FILE, Study, load_study

__all__ = ["SETTINGS_FILE", "Study", "load_study"]
