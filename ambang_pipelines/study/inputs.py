"""Settings that say where an input is and how to read it."""

import re
from datetime import date
from typing import Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import Field, PositiveFloat, field_validator, model_validator

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.study.horizons import HorizonSetting
from ambang_pipelines.study.paths import Selection
from ambang_pipelines.study.toml import SettingsSection

# Most currency brokers set their clocks so that the day ends at 17:00 in New York, all year.
BROKER_CLOCK = "America/New_York+7"

Sells = Literal["short", "close", "reverse"]
Means = Literal[
    "confidence", "chance_up", "score", "factor", "forecast_return", "price_target", "weight"
]
# One date for every call, or one for each source that has one.
TrainedUntil = date | dict[str, date] | None

# A database whose URL is in BOT_DB_URL is called env:BOT_DB_URL, as a path and in messages.
ENV = "env:"
_VARIABLE = re.compile(r"[A-Za-z_]\w*")
_URL = re.compile(r"\w[\w+]+://")


class Reading(SettingsSection):
    """How to read a table. Every input takes these."""

    timezone: str | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    constants: dict[str, str | int | float] = Field(default_factory=dict)
    where: str | None = None
    records: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    sheet: str | None = None

    @property
    def civil_zone(self) -> str | None:
        """The `timezone`, unless it is a broker's clock, which no place keeps."""
        return None if self.timezone == BROKER_CLOCK else self.timezone

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str | None) -> str | None:
        if zone == BROKER_CLOCK:
            return zone
        try:
            return zone and ZoneInfo(zone).key
        except (KeyError, ValueError, OSError):
            hint = suggest(str(zone), available_timezones())
            mend = hint if hint.endswith("?") else 'Write one like "UTC" or "America/New_York".'
            raise ValueError(f'there is no time zone "{zone}". {mend}') from None

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(f'"{encoding}" is no encoding. Write one like "cp1251".') from None
        return encoding


class InputSettings(Reading):
    """A table in a file, a folder or a glob."""

    path: str


class DatabaseSettings(Reading):
    """An input that may be in a database: a file at `path`, or at the URL in `database_env`.

    With `database_env`, `path` is filled in with that database's name, so every such input has one.
    """

    path: str | None = None
    database_env: str | None = None
    table: str | None = Field(None, min_length=1)
    query: str | None = Field(None, min_length=1)

    @property
    def selection(self) -> Selection:
        return Selection(self.path or "", self.table, self.query)

    @model_validator(mode="before")
    @classmethod
    def _named_after_its_variable(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("database_env") and not given.get("path"):
            return given | {"path": f"{ENV}{given['database_env']}"}
        return given

    @field_validator("path")
    @classmethod
    def _is_no_url(cls, path: str | None) -> str | None:
        if path and _URL.match(path):
            raise ValueError(
                "it names files, and this is a URL. Put a database's URL in an environment "
                'variable, and name that in place of path: database_env = "BOT_DB_URL".'
            )
        return path

    @field_validator("database_env")
    @classmethod
    def _is_a_variable(cls, variable: str | None) -> str | None:
        if variable is not None and not _VARIABLE.fullmatch(variable):
            raise ValueError(
                'give the name of an environment variable, such as "BOT_DB_URL". '
                "The URL is a secret, and goes in that variable."
            )
        return variable

    @model_validator(mode="after")
    def _one_selection(self) -> Self:
        if self.database_env and self.path != f"{ENV}{self.database_env}":
            raise ValueError("path and database_env each say where the rows are. Keep one.")
        if self.table and self.query:
            raise ValueError("table and query each say which rows to read. Keep one.")
        if (self.table or self.query) and not self.path:
            raise ValueError("table and query need a database. Add its path, or database_env.")
        return self


def log_setting(log: str) -> dict[tuple[str, ...], Any]:
    """Returns the setting for a log as the user typed it: a path, or env:NAME for a server."""
    if _URL.match(log):
        raise InputError(
            "The calls are given as a URL, which is no file, and may hold a secret.",
            f"Put a database's URL in an environment variable, and give {ENV}BOT_DB_URL instead.",
        )
    if log.startswith(ENV):
        return {("signals", "database_env"): log.removeprefix(ENV)}
    return {("signals", "path"): log}


class SignalSettings(DatabaseSettings):
    """`[signals]`: from a log, or the directional receipts of one `strategy`."""

    strategy: str | None = None
    source: str | None = None
    confidence_scale: float | None = Field(None, gt=0)
    source_scales: dict[str, PositiveFloat] = Field(default_factory=dict)
    key: tuple[str, ...] = ()
    directions: dict[str, str] = Field(default_factory=dict)
    confidences: dict[str, float] = Field(default_factory=dict)
    signed: bool = False
    means: Means = "confidence"
    probability: bool | None = None
    sells: Sells = "short"
    omitted: Literal["sold", "held"] | None = None
    optional_size: bool = False
    distance_unit: Literal["percent", "fraction"] | None = None
    per_horizon: dict[HorizonSetting, str] = Field(default_factory=dict)
    per_symbol: bool = False
    other_markets: tuple[str, ...] = ()
    trained_until: TrainedUntil = None
    logged_live: bool = False
    midnight: Literal["date", "time"] | None = None

    @property
    def is_probability(self) -> bool:
        """Whether a confidence claims to be the chance that its call is right."""
        can_be = self.means in ("confidence", "chance_up") and not self.signed
        return can_be and self.probability is not False

    @property
    def is_forecast(self) -> bool:
        return self.means in ("forecast_return", "price_target")

    @property
    def counts_units(self) -> bool:
        """Whether the log's number is its size too: shares or coins, and no sign of boldness."""
        return "size" in self.columns and self.columns["size"] == self.columns.get("confidence")

    @property
    def needs_bars(self) -> bool:
        """A target is measured from a price, and the kind of bar decides who shares an entry."""
        return self.means in ("price_target", "factor")

    @property
    def reads_market(self) -> bool:
        """Whether `signals` waits for the bars and actions. Sizes are matched across splits."""
        has_sizes = not self.columns.keys().isdisjoint({"size", "bought"})
        matches_sizes = (has_sizes or self.sells == "close") and "closed_at" not in self.columns
        return self.needs_bars or matches_sizes

    @model_validator(mode="before")
    @classmethod
    def _only_holdings_are_omitted(cls, given: Any) -> Any:
        is_implied = isinstance(given, dict) and given.get("omitted")
        return {"means": "weight", **given} if is_implied else given

    @model_validator(mode="after")
    def _one_meaning(self) -> Self:
        if self.signed and self.means != "confidence":
            raise ValueError(f'means = "{self.means}" says what the sign is. Remove signed.')
        if self.confidence_scale and self.means in ("score", "factor", "price_target", "weight"):
            raise ValueError(f'means = "{self.means}" has no scale. Remove confidence_scale.')
        if self.source_scales and self.means not in ("confidence", "chance_up"):
            raise ValueError(f'means = "{self.means}" takes no source_scales. Remove them.')
        if self.probability and not self.is_probability:
            raise ValueError("only an unsigned confidence or a chance is one. Remove probability.")
        if self.sells != "short" and self.means in ("factor", "price_target", "weight"):
            raise ValueError(f'means = "{self.means}" has no sells. Remove sells.')
        if self.omitted and self.means != "weight":
            raise ValueError('omitted is for holdings. Remove it, or set means = "weight".')
        return self

    @model_validator(mode="after")
    def _columns_agree(self) -> Self:
        if self.per_horizon and "horizon" in self.columns:
            raise ValueError("per_horizon gives each call its horizon. Remove it from columns.")
        if self.per_symbol and (self.per_horizon or self.columns.keys() & {"symbol", "confidence"}):
            raise ValueError(
                "per_symbol gives each call its symbol and its number. Remove those from columns, "
                "and any per_horizon."
            )
        if "chance_down" in self.columns and self.means != "chance_up":
            raise ValueError('chance_down in columns needs means = "chance_up". Set that.')
        traded = self.columns.keys() & {"bought", "sold"}
        if traded and (len(traded) < 2 or self.columns.keys() & {"direction", "size"}):
            raise ValueError("in columns, name both bought and sold, and no direction or size.")
        number = self.columns.get("confidence")
        if self.means == "weight" and (traded or self.columns.get("size", number) != number):
            raise ValueError('under means = "weight", the weight is the size. Name no other.')
        return self

    @model_validator(mode="after")
    def _receipts_are_not_read(self) -> Self:
        unused = self.model_fields_set - {"strategy", "path", "source", "trained_until"}
        if self.strategy and unused:
            raise ValueError(f"{min(unused)} applies to a file, and not to a strategy. Remove it.")
        return self

    @field_validator("directions")
    @classmethod
    def _known_directions(cls, directions: dict[str, str]) -> dict[str, str]:
        for side in directions.values():
            if side.upper() not in ("BULLISH", "BEARISH", "NEUTRAL", "CLOSE"):
                raise ValueError(
                    f'"{side}" should be "BULLISH", "BEARISH" or "NEUTRAL", or "CLOSE".'
                )
        return {word: side.upper() for word, side in directions.items()}

    @field_validator("confidences")
    @classmethod
    def _on_unit_scale(cls, confidences: dict[str, float]) -> dict[str, float]:
        if any(not 0 <= value <= 1 for value in confidences.values()):
            raise ValueError("give each word a value from 0 to 1, as in { high = 0.9 }.")
        return confidences


class ActionSettings(InputSettings):
    """`[actions]`: splits and dividends."""

    dividends: Literal["as_paid", "split_adjusted"] | None = None
