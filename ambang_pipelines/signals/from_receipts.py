"""A strategy's LONG and SHORT receipts, as signals to audit."""

import pandas as pd

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.strategy.recording import study_strategies
from ambang_pipelines.study.settings import Study
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import count


def receipts_as_signals(receipts: pd.DataFrame, study: Study) -> pd.DataFrame:
    """Returns the LONG and SHORT receipts of the strategy under `[signals]`, as `raw_signals`.

    Only its current version counts.
    """
    name = str(study.signals and study.signals.strategy)
    strategies = {strategy.name: strategy for strategy in study_strategies(study)}
    strategy = strategies.get(name)
    if strategy is None:
        raise InputError(
            f'ambang.toml: [signals] names the strategy "{name}", and there is none of that name.',
            suggest(name, strategies),
        )
    calls = receipts[(receipts["version"] == strategy.version) & (receipts["side"] != "NO_TRADE")]
    calls = calls.sort_values(["created_at", "symbol", "receipt_id"], ignore_index=True)
    hindsight = int(calls["backfilled"].sum())
    if hindsight:
        warn(
            f"{hindsight:,} of the {count(len(calls), 'signal')} of {name} are backfilled: the "
            'rules may have been fitted to them. cuts = ["backfilled"] shows them apart.'
        )
    lines = {rule.part.upper(): rule.line for rule in reversed(strategy.rules)}
    signals = {
        "signal_id": calls["receipt_id"],
        "posted_at": calls["created_at"],
        "symbol": calls["symbol"],
        "direction": calls["side"].map({"LONG": "BULLISH", "SHORT": "BEARISH"}),
        "confidence": calls["confidence"] / 100,
        "asset_class": "equity",
        "source_file": strategy.file,
        "source_line": calls["side"].map(lines),
    }
    flags = {
        name: calls[name].map({True: "true", False: "false"}) for name in ("backfilled", "degraded")
    }
    others = {name: calls[name] for name in ("strategy", "version", "regime", "phase")}
    return pd.DataFrame(
        signals | {n: values.astype("str") for n, values in (others | flags).items()}
    )
