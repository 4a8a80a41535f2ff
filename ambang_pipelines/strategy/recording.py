"""A study's receipts and their outcomes.

1. Each strategy decides on every snapshot.
2. Where a receipt is already recorded, the record stands, and a difference is reported.
3. The others are reviewed, if there is a review. A reply is recorded as soon as it comes.
4. Forward receipts are recorded, whatever became of their review. The rest are derived afresh in
   every run.
5. The outcome of a recorded receipt is recorded too, and then stands.
"""

from collections.abc import Mapping
from contextlib import ExitStack
from datetime import datetime

import pandas as pd

from ambang_pipelines.market.ingest.downloads import DownloadRecord
from ambang_pipelines.market.stamps import to_stamps
from ambang_pipelines.store.records import Records, Row
from ambang_pipelines.strategy.derive import BENCHMARK_FIELDS, WORDS
from ambang_pipelines.strategy.facts import OUTCOME_RECORDS, ReceiptBook, facts_of, revised, rows_of
from ambang_pipelines.strategy.grading import grade, late_exit_warnings
from ambang_pipelines.strategy.receipts import prompt_within, stack, write_receipts
from ambang_pipelines.strategy.reviewer import Reviewer
from ambang_pipelines.strategy.rule_files import check_rules, read_strategies
from ambang_pipelines.strategy.snapshot_sources import labels_of, strategy_settings
from ambang_pipelines.strategy.tables import OUTCOMES, RECEIPTS
from ambang_pipelines.study import Study
from ambang_pipelines.study.rules import Strategy
from ambang_pipelines.study.trust import is_trusted, review_destination
from ambang_pipelines.warnings import announce, warn
from ambang_pipelines.wording import count, listing

_DECISION = ("rule_side", "rule_confidence")
_IN_PRICE_UNITS = ("price", "atr14")


def study_strategies(study: Study) -> list[Strategy]:
    return read_strategies(study.folder, strategy_settings(study))


def record_receipts(
    study: Study, snapshots: pd.DataFrame, records: Records, now: datetime
) -> pd.DataFrame:
    """Returns the `receipts` table: the derived ones, then the recorded ones."""
    book = ReceiptBook.of(records)
    settings, strategies = strategy_settings(study), study_strategies(study)
    proven = {row["version"] for row in book.rows}
    for strategy in strategies:
        # Rules that have run before hold no misspelling: there, an absent field is an outage.
        absent = [
            key for key in strategy.keys if key not in snapshots and strategy.version in proven
        ]
        fields = snapshots.assign(**dict.fromkeys(absent))
        warn(*check_rules(strategy, fields, {} if settings.snapshots else WORDS | BENCHMARK_FIELDS))

    derived, causes, stamp = [], [], int(to_stamps([now])[0])
    restated = _restated(study)
    with ExitStack() as resources:
        reviewer = settings.review and Reviewer(
            settings.review,
            study.folder,
            settings.review.backfilled or bool(settings.snapshots),
            book,
            resources,
        )
        for strategy in strategies:
            receipts = write_receipts(strategy, snapshots, labels_of(study), stamp)
            warn(*revision_warnings(receipts, strategy, book.rows, restated))
            receipts = _unrecorded(receipts, book)
            warn(*_late_warnings(receipts, strategy, snapshots["taken_at"].max(), now))
            if reviewer:
                receipts, its_causes = reviewer.review(receipts, snapshots["extras"])
                causes += its_causes
            warn(*_unanswered_warnings(receipts, strategy, causes))
            book.add(facts_of(receipts[~receipts["backfilled"]]))
            derived.append(_only(receipts, receipts["backfilled"]))
    if settings.review and not is_trusted(study.folder, review_destination(settings.review)):
        announce(
            "There was nothing to review. The first run that has something will stop, as the "
            "review's address is not approved: see `ambang trust`."
        )
    return stack([*derived, rows_of(book.rows, RECEIPTS)])


def _restated(study: Study) -> Mapping[str, datetime]:
    """Returns when a fetch last restated each symbol's bars, if the snapshots come from those."""
    if not study.bars or strategy_settings(study).snapshots:
        return {}
    return DownloadRecord.load(study.folder, study.bars.path).restated


def revision_warnings(
    receipts: pd.DataFrame,
    strategy: Strategy,
    recorded: list[Row],
    restated: Mapping[str, datetime],
) -> list[str]:
    """Returns a warning if today's snapshots differ from those that recorded receipts rest on.

    Bars that were fetched again after a split have other prices and are rounded anew. Only the
    decisions on them can be compared, and not even those if a rule reads a price.
    """
    in_old_units: list[Row] = []
    others: list[Row] = []
    for row in recorded:
        at = restated.get(row["symbol"])
        is_old = at is not None and datetime.fromisoformat(row["created_at"]) <= at
        (in_old_units if is_old else others).append(row)
    changed = revised(others, receipts, [*_DECISION, *_IN_PRICE_UNITS, "readings"])
    if in_old_units and set(_IN_PRICE_UNITS).isdisjoint(strategy.keys):
        changed += revised(in_old_units, receipts, _DECISION)
    if not changed:
        return []
    return [
        f"{strategy.name}: the snapshots have changed under "
        f"{count(len(changed), 'recorded receipt')} ({listing(changed, 3)}). The record stands."
    ]


def _unrecorded(receipts: pd.DataFrame, book: ReceiptBook) -> pd.DataFrame:
    return _only(receipts, ~receipts["receipt_id"].isin([row["receipt_id"] for row in book.rows]))


def _only(receipts: pd.DataFrame, wanted: pd.Series) -> pd.DataFrame:
    """Returns the wanted receipts. Filtering copies every row, even when it drops none."""
    return receipts if wanted.all() else receipts[wanted]


def _late_warnings(
    receipts: pd.DataFrame, strategy: Strategy, latest: pd.Timestamp, now: datetime
) -> list[str]:
    """Returns a warning if the run came too late for a forward receipt.

    A schedule that is always a little late would never build a forward record.
    """
    newest, within = receipts[receipts["created_at"] == latest], prompt_within(strategy)
    if not (newest["due_at"] > now).any() or now <= latest + within:
        return []
    hour = pd.Timedelta(hours=1)
    return [
        f"{strategy.name}: the latest snapshot is {(now - latest) / hour:,.1f} hours old, so its "
        f"receipts are backfilled. For a forward record, run within {within / hour:.3g} hours."
    ]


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


def record_outcomes(
    receipts: pd.DataFrame, snapshots: pd.DataFrame, records: Records, *, from_bars: bool
) -> pd.DataFrame:
    """Returns the `outcomes` table: the derived ones, then the recorded ones."""
    outcomes = grade(receipts, snapshots, restate=from_bars)
    warn(*late_exit_warnings(receipts, outcomes))

    # That no exit has come is not recorded, since one may yet come.
    is_recorded = receipts["recorded"][outcomes.index] & outcomes["exit_at"].notna()
    rows = records.settle(OUTCOME_RECORDS)
    changed = revised(rows, outcomes[is_recorded], ["result", "exit_at"])
    if changed:
        warn(
            f"Today's snapshots would change {count(len(changed), 'recorded outcome')} "
            f"({listing(changed, 3)}). The record stands."
        )
    new = ~outcomes["receipt_id"].isin([row["receipt_id"] for row in rows])
    to_record = outcomes[new & is_recorded]
    if len(to_record):
        rows += records.append(OUTCOME_RECORDS, facts_of(to_record), key=["receipt_id"]).added
    return pd.concat([outcomes[new & ~is_recorded], rows_of(rows, OUTCOMES)], ignore_index=True)
