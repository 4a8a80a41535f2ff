"""`[[monitor]]`: one strategy's curve, and the rules it is judged by."""

from datetime import date

from ambang_pipelines.study.inputs import Reading


class MonitorSettings(Reading):
    """With no `path`, the curve is that of the gated signals."""

    name: str
    path: str | None = None
    since: date
    reference_sharpe: float | None = None
    backtest: str | None = None
    import_ledger: str | None = None

    def input_paths(self) -> list[str]:
        """Every file setting that this monitor reads."""
        return [path for path in (self.path, self.backtest, self.import_ledger) if path]
