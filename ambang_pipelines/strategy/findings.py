"""Were a strategy's confidences earned? One finding for each of its records."""

from dataclasses import replace

import pandas as pd

from ambang_pipelines.display.calibration import (
    CANT_TELL,
    EARNED,
    can_judge,
    judge_level,
    score_line,
)
from ambang_pipelines.display.finding import Finding, Tone
from ambang_pipelines.market.doubts import UNTRADED
from ambang_pipelines.market.tables import PRICE_DOUBTS
from ambang_pipelines.store.results import Results, remembered
from ambang_pipelines.strategy.calibration_tables import (
    RECORD_CALIBRATION,
    REVIEW_SCORES,
    SCOPES,
    STRATEGY_RECORDS,
    CalibrationRow,
    RecordRow,
    ReviewRow,
)
from ambang_pipelines.strategy.tables import SNAPSHOTS
from ambang_pipelines.wording import count, share

MOSTLY = 0.8
_REVIEWED = {"none": "let stand", "lower": "lowered", "veto": "vetoed"}


def strategy_findings(results: Results) -> list[Finding]:
    """Returns a finding for each record of a current version.

    Only LONG and SHORT calls decide the answer.
    """
    records, scores = results.read(STRATEGY_RECORDS), results.read(RECORD_CALIBRATION)
    totals = scores[scores["band"].isna()]
    doubt = " ".join(doubt_about_rules(results)[["text", "remedy"]].stack())
    found = []
    for record in records[records["current"]].itertuples():
        own = _of(record, totals)
        versions = records["version"][records["strategy"] == record.strategy].nunique()
        finding = _strategy(record, {row.scope: row for row in own.itertuples()}, versions)
        reviewed = {
            row.review: row for row in _of(record, results.read(REVIEW_SCORES)).itertuples()
        }
        found.append(_withheld(finding, doubt) if doubt else _with_review(finding, reviewed))
    return found


@remembered
def doubt_about_rules(results: Results) -> pd.DataFrame:
    """Returns the first row of `price_doubts` about all the bars of a graded symbol, or no row."""
    settings = results.study.strategies
    if settings is None or settings.snapshots:
        return PRICE_DOUBTS.empty()
    doubts = results.read(PRICE_DOUBTS)
    doubts = doubts[doubts["kind"].isin(UNTRADED)]
    if len(doubts):
        doubts = doubts[doubts["symbol"].isin(results.read(SNAPSHOTS)["symbol"].unique())]
    return doubts.head(1)


def _withheld(finding: Finding, doubt: str) -> Finding:
    """Returns the finding with no answer: on prices that were made, a plain rule seems right."""
    answer = f"{CANT_TELL} The prices are in doubt."
    return replace(finding, answer=answer, detail=f"{doubt} {finding.detail}", tone="unknown")


def _of(record: RecordRow, table: pd.DataFrame) -> pd.DataFrame:
    return table[(table["version"] == record.version) & (table["backfilled"] == record.backfilled)]


def _with_chance(level: tuple[str, Tone, str], row: CalibrationRow) -> tuple[str, Tone, str]:
    """Returns the answer with a word on chance.

    A calibrated rule can be no better than chance, and an overconfident one far better.
    """
    answer, tone, detail = level
    if not row.n:
        return level
    detail += f" The same sides on every snapshot were right {share(row.chance_rate)} of the time."
    if not can_judge(row):
        return answer, tone, detail
    if row.hit_high < row.chance_rate and row.chance_t < -row.chance_bar:
        return f"{answer} Worse than chance.", "bad", detail
    if row.hit_low > row.chance_rate and row.chance_t > row.chance_bar:
        return f"{answer} Better than chance.", tone, detail
    return f"{answer} Not shown to beat chance.", "neutral" if tone == "good" else tone, detail


def _with_missing_exits(level: tuple[str, Tone, str], row: CalibrationRow) -> tuple[str, Tone, str]:
    """Returns the answer with a word on the calls that had no exit, or no answer if they decide it.

    They count as misses, and each may have been a hit. That would raise the hit rate by their
    share, and take at most 2 × hit_rate × their share off Brier's lead over the base rate.
    """
    answer, tone, detail = level
    if not row.n_no_exit:
        return level
    missing = row.n_no_exit / row.n
    detail += f" That counts as misses the {count(row.n_no_exit, 'call')} whose exit never came."
    bars = [bar for bar in (row.mean_confidence, row.chance_rate) if row.hit_high < bar]
    blame_may_lift = tone == "bad" and row.hit_high + missing >= max(bars)
    is_earned = answer.startswith(EARNED)
    praise_may_go = is_earned and row.skill_low * row.uncertainty <= 2 * row.hit_rate * missing
    if blame_may_lift or praise_may_go:
        return CANT_TELL, "unknown", f"{detail} The answer turns on those: supply their prices."
    return answer, tone, detail


def _with_review(finding: Finding, groups: dict[str, ReviewRow]) -> Finding:
    """Returns the finding with a word on the review.

    The review helps if it picks on the calls that were going to be wrong.
    """
    kept, changed = groups.get("none"), groups.get("changed")
    if changed is None:
        return finding
    said = "Whether the review helped can't be told yet"
    if kept and can_judge(kept) and can_judge(changed):
        said = "There is no evidence that the review helped"
        if _is_above(kept, changed):
            said = "The review helped"
        elif _is_above(changed, kept):
            said = "The review did harm"
    others = f", and those that it let stand {share(kept.hit_rate)}" if kept else ""
    detail = (
        f"{finding.detail} {said}: the {count(changed.n, 'call')} that it lowered or vetoed would "
        f"have been right {share(changed.hit_rate)} of the time{others}."
    )
    lines = [score_line(_REVIEWED[name], row) for name, row in groups.items() if name in _REVIEWED]
    lines.append(
        f"the review took their Brier from {changed.brier:.3f} to {changed.brier_after:.3f}"
    )
    return replace(finding, detail=detail, numbers=(*finding.numbers, *lines))


def _is_above(higher: ReviewRow, lower: ReviewRow) -> bool:
    """Returns whether one group's hit rate is above another's, even for a daily reader."""
    clear_bars = higher.chance_t > higher.chance_bar and lower.chance_t < -lower.chance_bar
    return bool(clear_bars and higher.hit_low > lower.hit_high)


def _strategy(record: RecordRow, scopes: dict[str, CalibrationRow], versions: int) -> Finding:
    calls = scopes["directional"]
    level = _with_chance(judge_level(calls, "LONG or SHORT call"), calls)
    answer, tone, detail = _with_missing_exits(level, calls)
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
        "with no exit": record.n_no_exit,
        "not evaluable": record.n_not_evaluable - record.n_no_exit,
        "pending": record.n_pending,
    }
    marks = {
        "degraded": record.n_degraded,
        "reviewed": record.n_reviewed,
        "lowered or vetoed": record.n_lowered,
        "with a failed review": record.n_review_failed,
    }
    tallies = (
        ", ".join(f"{n:,} {name}" for name, n in tally.items() if n) for tally in (counts, marks)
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
