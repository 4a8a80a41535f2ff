"""A study's receipts.

1. Each strategy decides on every snapshot.
2. Where a receipt is already recorded, the record stands, and a difference is reported.
3. The others are reviewed, if there is a review. A reply is recorded as soon as it comes.
4. Forward receipts are recorded, whatever became of their review. The rest are derived afresh in
   every run.
"""

from contextlib import ExitStack

import pandas as pd
import pyarrow as pa

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.market.stamps import to_stamps
from ambang_pipelines.store.run import Run
from ambang_pipelines.strategy.derive import WORDS
from ambang_pipelines.strategy.facts import facts_of, revised, rows_of
from ambang_pipelines.strategy.receipt_book import ReceiptBook
from ambang_pipelines.strategy.receipts import stack, write_receipts
from ambang_pipelines.strategy.reviewer import Reviewer
from ambang_pipelines.strategy.rule_files import check_rules, read_strategies
from ambang_pipelines.strategy.snapshot_sources import labels_of, strategy_settings
from ambang_pipelines.strategy.tables import RECEIPTS, SNAPSHOTS
from ambang_pipelines.study import Study
from ambang_pipelines.study.rules import Strategy
from ambang_pipelines.wording import count, listing

_RESTS_ON = ("rule_side", "rule_confidence", "price", "atr14", "readings")


def study_strategies(study: Study) -> list[Strategy]:
    return read_strategies(study.folder, strategy_settings(study))


def read_receipts(run: Run, columns: list[str]) -> pd.DataFrame:
    """Some columns of the receipts. Arrow would keep the memory of the others, which is most."""
    receipts = run.read(RECEIPTS)[columns]
    pa.default_memory_pool().release_unused()
    return receipts


def study_receipts(run: Run) -> pd.DataFrame:
    """The `receipts` table: the derived ones, then the recorded ones."""
    book = ReceiptBook.of(run.records)
    derived = _decide_and_record(run, book)
    return stack([*derived, rows_of(book.rows, RECEIPTS)])


def _decide_and_record(run: Run, book: ReceiptBook) -> list[pd.DataFrame]:
    """Returns each strategy's receipts that stay out of the records."""
    settings, strategies = strategy_settings(run.study), study_strategies(run.study)
    snapshots = run.read(SNAPSHOTS)
    proven = {row["version"] for row in book.rows}
    for strategy in strategies:
        # Rules that have run before hold no misspelling: there, an absent field is an outage.
        absent = [
            key for key in strategy.keys if key not in snapshots and strategy.version in proven
        ]
        fields = snapshots.assign(**dict.fromkeys(absent))
        run.warn(*check_rules(strategy, fields, {} if settings.snapshots else WORDS))

    derived, causes = [], []
    with ExitStack() as resources:
        reviewer = settings.review and Reviewer(
            settings.review, settings.review.backfilled or bool(settings.snapshots), book, resources
        )
        for strategy in strategies:
            receipts = _unrecorded(run, strategy, snapshots, book)
            if reviewer:
                receipts, its_causes = reviewer.review(receipts, snapshots["extras"])
                causes += its_causes
            run.warn(*_unanswered_warnings(receipts, strategy, causes))
            book.add(facts_of(receipts[~receipts["backfilled"]]))
            derived.append(_only(receipts, receipts["backfilled"]))
    return derived


def _unrecorded(
    run: Run, strategy: Strategy, snapshots: pd.DataFrame, book: ReceiptBook
) -> pd.DataFrame:
    labels, now = labels_of(strategy_settings(run.study)), int(to_stamps([run.now])[0])
    receipts = write_receipts(strategy, snapshots, labels, now)
    if changed := revised(book.rows, receipts, _RESTS_ON):
        run.warn(
            f"{strategy.name}: the snapshots have changed under "
            f"{count(len(changed), 'recorded receipt')} ({listing(changed, 3)}). The record stands."
        )
    return _only(receipts, ~receipts["receipt_id"].isin([row["receipt_id"] for row in book.rows]))


def _only(receipts: pd.DataFrame, wanted: pd.Series) -> pd.DataFrame:
    """Filtering copies every row, even when it drops none."""
    return receipts if wanted.all() else receipts[wanted]


def _unanswered_warnings(
    receipts: pd.DataFrame, strategy: Strategy, causes: list[str]
) -> list[str]:
    backfilled = receipts["backfilled"][receipts["review"] == "failed"]
    if backfilled.empty:
        return []
    fates = {
        "Forward ones are recorded without it.": not backfilled.all(),
        "The next run asks again for backfilled ones.": backfilled.any(),
    }
    told = [*dict.fromkeys(causes), *(fate for fate, applies in fates.items() if applies)]
    return [
        f"{strategy.name}: no review came for {count(len(backfilled), 'receipt')}, "
        f"so the rules' decisions stand. {' '.join(told)}"
    ]


def receipts_as_signals(run: Run) -> pd.DataFrame:
    """The LONG and SHORT receipts of the strategy under `[signals]`, as `raw_signals`.

    Only its current version counts. A step that calls this depends on `receipts`.
    """
    name = str(run.study.signals and run.study.signals.strategy)
    strategies = {strategy.name: strategy for strategy in study_strategies(run.study)}
    if (strategy := strategies.get(name)) is None:
        raise InputError(
            f'ambang.toml: [signals] names the strategy "{name}", and there is none of that name.',
            suggest(name, strategies),
        )
    receipts = run.read(RECEIPTS)
    calls = receipts[(receipts["version"] == strategy.version) & (receipts["side"] != "NO_TRADE")]
    calls = calls.sort_values(["created_at", "symbol", "receipt_id"], ignore_index=True)
    if hindsight := int(calls["backfilled"].sum()):
        run.warn(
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
    return pd.DataFrame(signals | {n: each.astype("str") for n, each in (others | flags).items()})
