"""From an id to its explanation: a signal, a golden case's signal, or a receipt."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ambang_pipelines.audit.edge.tables import EDGE_CALLS
from ambang_pipelines.audit.golden.cases import read_golden
from ambang_pipelines.audit.golden.comparison import compare_golden, describe_mismatches
from ambang_pipelines.audit.markouts.chain import reprice_signals
from ambang_pipelines.audit.markouts.entries import find_entries
from ambang_pipelines.cli.explain.edge import edge_blocks
from ambang_pipelines.cli.explain.receipt import explain_receipt
from ambang_pipelines.cli.explain.signal import as_text, signal_block, work_signal
from ambang_pipelines.cli.explain.trade import trade_block
from ambang_pipelines.cli.golden.telling_cases import CASE
from ambang_pipelines.cli.inputs import (
    MarketTables,
    market_from_files,
    published_market,
    signals_from_files,
)
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.pairs import pairs_fitting
from ambang_pipelines.market.stamps import iso
from ambang_pipelines.signals.calls import at_horizon
from ambang_pipelines.signals.tables import SIGNALS
from ambang_pipelines.stats.pool import threads
from ambang_pipelines.store.lock import study_lock
from ambang_pipelines.store.manifest import PUBLISHED, load_manifest
from ambang_pipelines.store.parts import UNVERIFIED, Tables
from ambang_pipelines.store.published import caveats, why_out_of_date
from ambang_pipelines.strategy.tables import RECEIPTS
from ambang_pipelines.study import Study
from ambang_pipelines.study.bars import PriceBasis
from ambang_pipelines.study.horizons import OWN, Horizon
from ambang_pipelines.study.paths import match_files
from ambang_pipelines.wording import count, listing

GOLDEN = "golden:"


@dataclass(frozen=True)
class Explanation:
    text: str
    caveats: list[str] = field(default_factory=list)


def explain(study: Study, name: str) -> Explanation:
    """Returns the signal or the receipt that `name` stands for, or both if they are one."""
    name = name.strip()
    case = _golden_case(study, name) if name.lower().startswith(GOLDEN) else None
    manifest = load_manifest(study.build / PUBLISHED)
    published = Tables(study.build, manifest) if manifest else None

    signal = _explain_signal(study, published, name, case) if study.signals and name else None
    if study.strategies and published and case is None and name:
        _one_with_id(published.read(RECEIPTS), "receipt", name)
        receipt = explain_receipt(published, name)
        if receipt:
            return Explanation("\n\n".join(filter(None, [receipt, signal])), caveats(published))
    if signal is None:
        raise _unknown(study, name, has_run=published is not None)
    return Explanation(signal)


def _explain_signal(
    study: Study, published: Tables | None, name: str, case: pd.DataFrame | None
) -> str | None:
    stale = why_out_of_date(published) if published else None
    if published and not stale:
        signal = _find(published.read(SIGNALS), name, case, study)
        if signal is None:
            return None
        market, calls = published_market(study, published), published.read(EDGE_CALLS)
        return "\n\n".join([*caveats(published), _worked(study, market, signal, case, calls)])

    with study_lock(study.folder), threads(study.compute.threads) as pool:
        signal = _find(signals_from_files(study), name, case, study)
        if signal is None:
            return None
        why = f"the results are out of date: {stale}" if stale else "nothing is published yet."
        stamp = f"{UNVERIFIED}: worked from the study's files as they are now, because {why}"
        return f"{stamp}\n\n{_worked(study, market_from_files(study, pool), signal, case)}"


def _worked(
    study: Study,
    tables: MarketTables,
    signal: pd.DataFrame,
    case: pd.DataFrame | None,
    calls: pd.DataFrame | None = None,
) -> str:
    market = tables.market
    if case is not None and len(signal) > 1:
        signal = _nearest(signal, case, market, study)
    row = signal.iloc[0]
    assert study.signals
    blocks = [signal_block(row, market.conventions, study.signals.means)]
    if row["funnel_stage"] != "equities":
        return as_text(blocks)

    horizons = [*study.horizons] if case is None else [*map(Horizon, case["horizon"])]
    entry = find_entries(
        signal, market.conventions.calendar, market.bars.resolution, market.bars.last_at
    )
    markouts = reprice_signals(signal, market, horizons, study.audit)
    blocks += work_signal(entry.iloc[0], markouts, market, tables.adjustments)
    for _, markout in markouts[markouts["horizon"] == OWN].iterrows():
        blocks.append(trade_block(entry, markout, market))
    blocks += edge_blocks(markouts, calls, market)
    return as_text(blocks) + (
        "" if case is None else f"\n\n{_verdict(study, case, markouts, market.bars.prices)}"
    )


def _nearest(twins: pd.DataFrame, case: pd.DataFrame, market: Market, study: Study) -> pd.DataFrame:
    """Returns the one of these signals whose markout at `own` is nearest to the case."""
    markouts = reprice_signals(twins, market, [Horizon(OWN)], study.audit)
    ranked = markouts.assign(
        differs=markouts["status"] != case["status"].item(),
        gap=(markouts["signed_bps"] - case["signed_bps"].item()).abs(),
    ).sort_values(["differs", "gap"])
    return twins[twins["signal_id"] == ranked["signal_id"].iloc[0]]


def _verdict(study: Study, case: pd.DataFrame, markouts: pd.DataFrame, prices: PriceBasis) -> str:
    pinned = study.audit.cutoff is not None
    comparison = compare_golden(case, markouts, pinned=pinned)
    row = comparison.cases.iloc[0]
    result = row["result"]
    if compare_golden(case, markouts, pinned=pinned, prices=prices).rescaled:
        result = (
            "only the price differs. That passes, as a rescaling of adjusted bars, "
            f"if the other cases of {row['symbol']} show the same factor"
        )
    heading = f"{study.audit.golden}, line {row['line']}: {result}"
    return heading + (
        f"\n{describe_mismatches(comparison.mismatches)}" if comparison.mismatches else ""
    )


def _find(
    signals: pd.DataFrame, name: str, case: pd.DataFrame | None, study: Study
) -> pd.DataFrame | None:
    """Returns the one row of `signals` that is meant, or at `own` all that a case may mean."""
    if case is not None:
        # Signals that share these columns share their markouts, so any one of them serves.
        wanted = case.iloc[0]
        same = signals[(signals[CASE[1:]] == wanted[CASE[1:]]).all(axis=1)]
        # A worksheet names the pair of a signal's bare coin.
        coins = [s for s in same["symbol"].dropna() if pairs_fitting(s, [wanted["symbol"]])]
        same = at_horizon(same[same["symbol"].isin(coins)], wanted["horizon"])
        if same.empty:
            raise _no_signal_for(wanted, signals, study)
        audited = same[same["funnel_stage"] == "equities"]
        if wanted["horizon"] == OWN and len(audited):
            return audited
        return same.sort_values("funnel_stage", key=lambda stage: stage != "equities").head(1)
    return _one_with_id(signals, "signal", name)


def _one_with_id(rows: pd.DataFrame, noun: str, name: str) -> pd.DataFrame | None:
    ids = rows[f"{noun}_id"]
    found = rows[ids.str.lower().str.startswith(name.lower())]
    if len(found) > 1:
        raise InputError(
            f'The ids of {count(len(found), noun)} start with "{name}": '
            f"{listing(sorted(ids[found.index]))}.",
            "Give more of the id.",
        )
    return found if len(found) else None


def _golden_case(study: Study, name: str) -> pd.DataFrame:
    if not match_files(study.folder, study.audit.golden):
        raise InputError(
            f"{study.audit.golden} does not exist, so it has no case to explain.",
            f"`ambang golden {study.folder}` writes a worksheet of cases for you to compute.",
        )
    cases, line = read_golden(study), name[len(GOLDEN) :].strip()
    found = cases[cases["line"].astype(str) == line]
    if found.empty:
        lines = f"Its cases are on lines {listing(cases['line'], most=10)}." if len(cases) else ""
        raise InputError(f'{study.audit.golden} has no case on line "{line}".', lines)
    return found.head(1)


def _no_signal_for(case: Any, signals: pd.DataFrame, study: Study) -> InputError:
    problem = (
        f"{study.audit.golden}, line {case['line']}: no signal is {case['symbol']} "
        f"{case['direction']} at {iso(case['posted_at'])}."
    )
    others = signals[signals["symbol"] == case["symbol"]]
    if others.empty:
        return InputError(problem, f"The study has no signal on {case['symbol']}.")
    nearest = others.loc[(others["posted_at"] - case["posted_at"]).abs().idxmin()]
    return InputError(
        problem,
        f"The nearest is {nearest['direction']} at {iso(nearest['posted_at'])}, with the id "
        f"{nearest['signal_id']}. A case must give posted_at to the last digit.",
    )


def _unknown(study: Study, name: str, *, has_run: bool) -> InputError:
    queries = {
        "SELECT signal_id, symbol, posted_at FROM signals": study.signals,
        "SELECT receipt_id, strategy, symbol, created_at FROM receipts": study.strategies,
    }
    ways = [f'`ambang query {study.folder} "{sql}"`' for sql, has in queries.items() if has]
    if not ways:
        return InputError(
            "This study has neither signals nor receipts to explain.",
            f"`ambang gate {study.folder}` shows how its monitors stand.",
        )
    after = "" if has_run else "After a run, "
    golden = " golden:LINE names the case on that line of the golden file." if study.signals else ""
    return InputError(
        f'No signal or receipt has an id that starts with "{name}".',
        f"{after}{' or '.join(ways)} lists the ids.{golden}",
    )
