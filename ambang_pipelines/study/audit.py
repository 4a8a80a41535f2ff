"""`[audit]`: the benchmark, the horizons, the gate and the conventions."""

from datetime import date
from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from ambang_pipelines.study.bars import bar_minutes
from ambang_pipelines.study.horizons import USUAL_MAX_HOLD, Horizon, HorizonSetting
from ambang_pipelines.study.toml import SettingsSection

SessionClose = Literal["closing_minute", "last_regular_minute", "official"]
Immature = Literal["pending", "terminal_print"]

CONTINUOUS = "24/7"
NO_BENCHMARK = "none"
DEFAULT_HORIZONS = tuple(map(Horizon, ["1h", "close", "1d", "5d"]))
DAILY_HORIZONS = DEFAULT_HORIZONS[2:]

# A round trip, in bps. London's includes the stamp duty of 0.5% on a purchase.
USUAL_COST = 10.0
USUAL_COSTS = {"XLON": 60.0, "LSE": 60.0, CONTINUOUS: 20.0}


def _usual_cost(settings: dict[str, Any]) -> float:
    return USUAL_COSTS.get(settings.get("calendar", "").upper(), USUAL_COST)


class AuditSettings(SettingsSection):
    """The defaults are those of the method."""

    benchmark: str = Field("SPY", min_length=1)
    calendar: str = "XNYS"
    extra_sessions: tuple[date, ...] = ()
    closed_sessions: tuple[date, ...] = ()
    horizons: tuple[HorizonSetting, ...] = Field(DEFAULT_HORIZONS, min_length=1)
    max_hold: HorizonSetting = Horizon(f"{USUAL_MAX_HOLD}d")
    gate: float = Field(0.95, ge=0)
    golden: str = "golden.csv"
    start: date | None = None
    end: date | None = None
    cutoff: date | None = None
    session_close: SessionClose = "closing_minute"
    immature: Immature = "pending"

    entry_minutes: int = Field(5, ge=0)
    exit_minutes: int = Field(30, ge=0)
    ended_sessions: int = Field(5, ge=1)
    cluster_minutes: int = Field(30, ge=0)
    max_rejected: float = Field(0.05, ge=0, le=1)

    resamples: int = Field(10_000, ge=100, le=1_000_000)
    approximate_above: int = Field(20_000, ge=0)
    block_sessions: int = Field(10, ge=1)
    cluster_seed: int = Field(20260822, ge=0)
    block_seed: int = Field(20260823, ge=0)

    compare: tuple[str, ...] = ()
    cuts: tuple[str | tuple[str, str], ...] = ()
    bands: tuple[float, ...] = ()
    periods: tuple[date, ...] = ()
    groups: str | None = None
    anchors: tuple[str, ...] = ()
    cost_bps: float = Field(default_factory=_usual_cost, allow_inf_nan=False)

    @property
    def assumes_cost(self) -> bool:
        """Whether `cost_bps` is the market's usual cost, and not one that the user stated."""
        return "cost_bps" not in self.model_fields_set

    def horizons_on(self, resolution: str) -> tuple[Horizon, ...]:
        """Returns the horizons for such bars. The default leaves out those that they can't mark."""
        stated = "horizons" in self.model_fields_set
        horizons = [horizon.held_up_to(self.max_hold) for horizon in self.horizons]
        if resolution == "daily":
            in_sessions = tuple(dict.fromkeys(h.in_sessions() for h in horizons))
            return in_sessions if stated else DAILY_HORIZONS
        shortest = 0 if stated else bar_minutes(resolution)
        return tuple(h for h in horizons if (h.minutes or shortest) >= shortest)

    @field_validator("benchmark")
    @classmethod
    def _none_in_one_spelling(cls, benchmark: str) -> str:
        return NO_BENCHMARK if benchmark.strip().lower() == NO_BENCHMARK else benchmark

    @field_validator("horizons")
    @classmethod
    def _each_once(cls, horizons: tuple[Horizon, ...], info: ValidationInfo) -> tuple[Horizon, ...]:
        by_clock = info.data.get("calendar") == CONTINUOUS
        return tuple(dict.fromkeys(h if by_clock else h.in_sessions() for h in horizons))

    @field_validator("max_hold")
    @classmethod
    def _has_a_length(cls, max_hold: Horizon) -> Horizon:
        if max_hold.is_own:
            raise ValueError('write the longest that a trade is held, such as "60d" or "4h".')
        return max_hold

    @field_validator("extra_sessions", "closed_sessions")
    @classmethod
    def _days_in_order(cls, days: tuple[date, ...]) -> tuple[date, ...]:
        return tuple(sorted(set(days)))

    @field_validator("gate")
    @classmethod
    def _gate_on_unit_scale(cls, gate: float) -> float:
        if gate > 1:
            raise ValueError(f"{gate:g} is not on the 0 to 1 scale. For 8 out of 10, write 0.8.")
        return gate

    @field_validator("cost_bps")
    @classmethod
    def _cost_is_paid(cls, cost: float) -> float:
        if cost < 0:
            raise ValueError(
                f"{cost:g} is negative. Write what a round trip costs, as in 10. For a rebate, "
                "write 0."
            )
        return cost

    @field_validator("bands")
    @classmethod
    def _bands_on_unit_scale(cls, edges: tuple[float, ...]) -> tuple[float, ...]:
        if any(not 0 <= edge <= 1 for edge in edges):
            raise ValueError("list the bands' edges on the 0 to 1 scale, as in [0.6, 0.8].")
        return tuple(sorted(set(edges)))

    @model_validator(mode="after")
    def _window_in_order(self) -> Self:
        if self.start and self.end and self.start > self.end:
            raise ValueError(f"start ({self.start}) is after end ({self.end}). Swap them.")
        both = set(self.extra_sessions) & set(self.closed_sessions)
        if both:
            raise ValueError(f"{min(both)} is in extra_sessions and closed_sessions. Keep one.")
        return self
