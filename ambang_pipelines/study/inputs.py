"""Settings that say where an input is and how to read it."""

from typing import Literal

from pydantic import Field

from ambang_pipelines.study.toml import Section


class Reading(Section):
    """How to read a table. Every input takes these."""

    timezone: str | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    constants: dict[str, str | int | float] = Field(default_factory=dict)
    where: str | None = None
    records: str | None = None


class InputSettings(Reading):
    """A table in a file, a folder or a glob."""

    path: str


class SignalSettings(Reading):
    """`[signals]`: from `path`, or the directional receipts of one `strategy`."""

    path: str | None = None
    strategy: str | None = None
    confidence_scale: float | None = Field(None, gt=0)
    key: tuple[str, ...] = ()
    directions: dict[str, str] = Field(default_factory=dict)
    signed: bool = False


class ActionSettings(InputSettings):
    """`[actions]`: splits and dividends."""

    dividends: Literal["as_paid", "split_adjusted"] | None = None
