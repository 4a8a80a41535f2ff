"""`[strategies]`: where the rules and the snapshots are, and who reviews the decisions."""

import re
from datetime import timedelta
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from ambang_pipelines.study.inputs import Reading
from ambang_pipelines.study.toml import SettingsSection

# Ten years. It keeps every due time within the range of a timestamp.
LONGEST_HOURS = 87_600
# A daily reading lasts over a long weekend.
USUAL_MAX_AGE_HOURS = 96.0

Hours = Annotated[float, Field(gt=0, le=LONGEST_HOURS)]


class ReviewSettings(SettingsSection):
    """An OpenAI-compatible endpoint. No message here repeats a value, which might be a key."""

    base_url: str
    model: str = Field(min_length=1)
    api_key_env: str | None = None
    timeout_seconds: float = Field(60, gt=0, le=3600)
    retries: int = Field(2, ge=0, le=10)
    max_tokens: int | None = Field(None, ge=1)
    backfilled: bool = False

    @field_validator("base_url")
    @classmethod
    def _names_a_host(cls, url: str) -> str:
        try:
            parts = urlsplit(url)
            whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            whole = False
        if not whole or re.search(r"\s", url):
            raise ValueError('write the whole address, as in "http://127.0.0.1:8080/v1".')
        if "@" in parts.netloc or parts.query:
            raise ValueError("leave out the login and the query. A key goes in by api_key_env.")
        return url

    @field_validator("api_key_env")
    @classmethod
    def _names_a_variable(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z_]\w*", name):
            raise ValueError(
                "give the name of the environment variable that holds the key, never the key."
            )
        return name


class StrategySettings(Reading):
    """With no `snapshots`, they are derived from the bars, and joined by `fields`.

    `Reading` applies to whichever of those two files is given.
    """

    path: str
    snapshots: str | None = None
    symbols: tuple[str, ...] = ()
    every: Literal["session", "bar"] | None = None
    fields: str | None = None
    max_age_hours: Hours | dict[str, Hours] = USUAL_MAX_AGE_HOURS
    max_horizon_hours: Hours = 168
    labels: dict[str, str] = Field(default_factory=dict)
    review: ReviewSettings | None = None

    def max_age_of(self, field: str) -> timedelta:
        hours = self.max_age_hours
        return timedelta(
            hours=hours.get(field, USUAL_MAX_AGE_HOURS) if isinstance(hours, dict) else hours
        )

    @model_validator(mode="after")
    def _one_kind_of_snapshot(self) -> Self:
        unused = self.model_fields_set & {"symbols", "every", "fields"}
        if self.snapshots and unused:
            raise ValueError(
                f"{min(unused)} applies to snapshots from the bars. Remove it, or snapshots."
            )
        if "max_age_hours" in self.model_fields_set and not self.fields:
            raise ValueError("max_age_hours applies to fields. Add that file, or remove it.")
        return self
