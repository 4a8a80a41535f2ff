"""`[schedule]` and `[compute]`: when and where a study runs. Neither changes a result."""

from pydantic import Field

from ambang_pipelines.study.toml import SettingsSection


class ScheduleSettings(SettingsSection):
    """After each session's close, or on a `cron` line."""

    minutes_after_close: int = Field(60, ge=0, le=720)
    cron: str | None = None
    timezone: str | None = None
    running: bool = False
    quick: bool = False


class ComputeSettings(SettingsSection):
    """Threads on this machine, or the address of a Dask scheduler."""

    threads: int | None = Field(None, ge=1)
    dask: str | None = None
