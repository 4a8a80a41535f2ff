"""`[[monitor]]`: one strategy's curve, and the rules it is judged by."""

from datetime import date
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from ambang_pipelines.study.audit import NO_BENCHMARK
from ambang_pipelines.study.inputs import DatabaseSettings


class CurveSettings(DatabaseSettings):
    """A curve in a file or a database. `return_unit` is needed only where values leave doubt."""

    return_unit: Literal["fraction", "percent"] | None = None


class BacktestSettings(CurveSettings):
    """The curve that the reference comes from."""

    path: str


class BenchmarkSettings(CurveSettings):
    """What the curve has to beat: a `symbol` among the bars, or the curve at `path`."""

    symbol: str | None = None

    @model_validator(mode="after")
    def _one_or_the_other(self) -> Self:
        if bool(self.symbol) == bool(self.path):
            raise ValueError('give a symbol, as in "SPY", or a file: { path = "closes.csv" }.')
        return self


class MonitorSettings(CurveSettings):
    """With no `path`, the curve is that of the gated signals."""

    name: str = Field(min_length=1)
    since: date
    calendar: str | None = None
    risk_free: float = 0.0
    reference_sharpe: float | None = None
    backtest: BacktestSettings | None = None
    benchmark: BenchmarkSettings | None = None
    import_ledger: str | None = None

    min_days: int = Field(60, ge=10)
    min_power: float = Field(0.8, ge=0, lt=1)

    not_before: date | None = None
    min_live_trading_days: int = Field(126, ge=1)
    sequential: bool = True
    retire_streak: int = Field(2, ge=1)
    max_drawdown: float | None = None
    max_stale_sessions: int = Field(5, ge=0)

    @property
    def benchmark_name(self) -> str | None:
        """The symbol or the file that it has to beat, if any."""
        name = self.benchmark and (self.benchmark.symbol or self.benchmark.path)
        return name if name and name.lower() != NO_BENCHMARK else None

    def input_paths(self) -> list[str]:
        """Returns every file setting that this monitor reads."""
        others = (curve.path for curve in (self.backtest, self.benchmark) if curve)
        return [path for path in (self.path, *others, self.import_ledger) if path]

    @field_validator("benchmark", mode="before")
    @classmethod
    def _symbol_alone(cls, benchmark: object) -> object:
        return {"symbol": benchmark} if isinstance(benchmark, str) else benchmark

    @field_validator("backtest", mode="before")
    @classmethod
    def _path_alone(cls, backtest: object) -> object:
        return {"path": backtest} if isinstance(backtest, str) else backtest

    @field_validator("risk_free")
    @classmethod
    def _rate_is_a_fraction(cls, rate: float) -> float:
        if abs(rate) > 0.5:
            raise ValueError(f"{rate:g} is not an annual rate as a fraction. For 4%, write 0.04.")
        return rate

    @field_validator("max_drawdown")
    @classmethod
    def _drawdown_is_a_fraction(cls, limit: float | None) -> float | None:
        if limit is not None and not 0 < limit < 1:
            raise ValueError(f"{limit:g} is not between 0 and 1. For a fall of 20%, write 0.2.")
        return limit

    @model_validator(mode="after")
    def _settings_fit(self) -> Self:
        if self.backtest and self.reference_sharpe is not None:
            raise ValueError("reference_sharpe and backtest each give the reference. Keep one.")
        if self.benchmark and not self.path:
            raise ValueError(
                "the gated signals' curve is net of the benchmark under [audit] already. "
                "Leave benchmark out of this [[monitor]]."
            )
        for_files = self.model_fields_set & (set(CurveSettings.model_fields) - {"path"})
        if not self.path and for_files:
            raise ValueError(
                f"{min(for_files)} says how to read a file, and this monitor has no path. "
                "Add the path of its curve, or leave the setting out."
            )
        return self
