"""Were a strategy's confidences earned? One finding for each of its records."""

from typing import Any

from ambang_pipelines.display.calibration import judge_level, score_line
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.store.results import Results
from ambang_pipelines.strategy.calibration_tables import (
    RECORD_CALIBRATION,
    SCOPES,
    STRATEGY_RECORDS,
)
from ambang_pipelines.wording import count, share

MOSTLY = 0.8


def strategy_findings(results: Results) -> list[Finding]:
    """One for each record of a current version. Only LONG and SHORT calls decide the answer."""
    records, scores = results.read(STRATEGY_RECORDS), results.read(RECORD_CALIBRATION)
    totals = scores[scores["band"].isna()]
    found = []
    for record in records[records["current"]].itertuples():
        own = totals[
            (totals["version"] == record.version) & (totals["backfilled"] == record.backfilled)
        ]
        versions = records["version"][records["strategy"] == record.strategy].nunique()
        found.append(_strategy(record, {row.scope: row for row in own.itertuples()}, versions))
    return found


def _strategy(record: Any, scopes: dict[str, Any], versions: int) -> Finding:
    answer, tone, detail = judge_level(scopes["directional"], "LONG or SHORT call")
    pooled, abstention = scopes["pooled"], scopes["abstention"]
    idle = abstention.n / max(pooled.n, 1)
    notes = {
        f"{share(idle)} of its graded receipts are NO_TRADE, so its pooled hit rate of "
        f"{share(pooled.hit_rate)} says little about trading.": idle >= MOSTLY,
        "These receipts were written with hindsight.": record.backfilled,
        f"{count(versions - 1, 'other version')} of it left a record too.": versions > 1,
    }
    counts = {
        "graded": record.n_graded,
        "not evaluable": record.n_not_evaluable,
        "pending": record.n_pending,
    }
    marks = {
        "degraded": record.n_degraded,
        "reviewed": record.n_reviewed,
        "lowered or vetoed": record.n_lowered,
        "with a failed review": record.n_review_failed,
    }
    tallies = (
        ", ".join(f"{n:,} {name}" for name, n in each.items() if n) for each in (counts, marks)
    )
    return Finding(
        subject=f"{record.strategy}, {'backfilled' if record.backfilled else 'forward'}",
        answer=answer,
        detail=" ".join([detail, *(note for note, applies in notes.items() if applies)]),
        numbers=(
            *(score_line(scope, scopes[scope]) for scope in SCOPES),
            f"{count(record.n_receipts, 'receipt')}: {'; '.join(filter(None, tallies))}",
        ),
        # Rules can be fitted to the past, so only the forward record can reassure.
        tone="neutral" if tone == "good" and record.backfilled else tone,
    )
