"""The benchmark's regime and phase when each call was made, for `cuts` to name."""

import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import FIELDS
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.stamps import to_stamps
from ambang_pipelines.store.table import Table, text
from ambang_pipelines.strategy import derive
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.scopes import CUTS

BENCHMARK_STATES = Table(
    "benchmark_states",
    "One row per audited signal, with the benchmark's state at the last close before it was made.",
    {
        "signal_id": text("The signal."),
        "benchmark_regime": text("calm or volatile. Null in the first 29 sessions.", null=True),
        "benchmark_phase": text("uptrend, range or downtrend. Null in the first 20.", null=True),
    },
    key=("signal_id",),
)


def benchmark_states(signals: pd.DataFrame, market: Market, audit: AuditSettings) -> pd.DataFrame:
    lacking = _named(audit) - set(signals)
    if lacking and not market.conventions.has_benchmark:
        raise InputError(
            f'ambang.toml: cuts under [audit] names "{min(lacking)}", and there is no benchmark.',
            'Name one under [audit], as in benchmark = "SPY", or remove that cut.',
        )
    calls = signals[signals["funnel_stage"] == "equities"]
    benchmark = market.history(market.conventions.benchmark, FIELDS)
    states = derive.benchmark_states(benchmark, to_stamps(calls["posted_at"]))
    return calls[["signal_id"]].assign(**states)


def _named(audit: AuditSettings) -> set[str]:
    names = {name for cut in audit.cuts for name in ([cut] if isinstance(cut, str) else cut)}
    return names & derive.BENCHMARK_FIELDS.keys()


ANALYSIS = Analysis(
    benchmark_states,
    [BENCHMARK_STATES],
    lambda _: (),
    applies=lambda study: _named(study.audit),
    scopes=[CUTS],
)
