"""`[strategies]`: where the rules and the snapshots are, and who reviews the decisions."""

import re
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from ambang_pipelines.study.inputs import Reading
from ambang_pipelines.study.toml import Section

# Ten years. It keeps every due time within the range of a timestamp.
LONGEST_HOURS = 87_600


class ReviewSettings(Section):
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
    """With no `snapshots`, they are derived from the bars. `Reading` applies to `snapshots`."""

    path: str
    snapshots: str | None = None
    max_horizon_hours: float = Field(168, gt=0, le=LONGEST_HOURS)
    labels: dict[str, str] = Field(default_factory=dict)
    review: ReviewSettings | None = None
