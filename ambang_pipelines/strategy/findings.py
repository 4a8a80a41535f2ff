"""Were the confidences earned? For each strategy's records, and for the audited signals."""

from typing import Any

import pandas as pd

from ambang_pipelines.display.finding import Finding, Tone
from ambang_pipelines.stats.calibration import FEWEST_CALLS
from ambang_pipelines.store.parts import Tables
from ambang_pipelines.strategy.calibration_tables import (
    RECORD_CALIBRATION,
    SCOPES,
    SIGNAL_CALIBRATION,
    STRATEGY_RECORDS,
)
from ambang_pipelines.wording import count, listing

MOSTLY = 0.8


def strategy_findings(tables: Tables) -> list[Finding]:
    """One for each record of a current version. Only LONG and SHORT calls decide the answer."""
    records, scores = tables.read(STRATEGY_RECORDS), tables.read(RECORD_CALIBRATION)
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
    answer, tone, detail = _judge(scopes["directional"], "LONG or SHORT call")
    pooled, abstention = scopes["pooled"], scopes["abstention"]
    share = abstention.n / max(pooled.n, 1)
    notes = {
        f"{_percent(share)} of its graded receipts are NO_TRADE, so its pooled hit rate of "
        f"{_percent(pooled.hit_rate)} says little about trading.": share >= MOSTLY,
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
            *(_numbers(scope, scopes[scope]) for scope in SCOPES),
            f"{count(record.n_receipts, 'receipt')}: {'; '.join(filter(None, tallies))}",
        ),
        # Rules can be fitted to the past, so only the forward record can reassure.
        tone="neutral" if tone == "good" and record.backfilled else tone,
    )


def signal_findings(tables: Tables) -> list[Finding]:
    """One finding over all horizons. The audit judges the order; this judges the level."""
    scores = tables.read(SIGNAL_CALIBRATION)
    totals = {row.horizon: row for row in scores[scores["band"].isna()].itertuples()}
    if not totals:
        return []
    by_answer: dict[str, list[str]] = {}
    tones = set()
    for horizon, row in totals.items():
        answer, tone, _ = _judge(row, "signal")
        by_answer.setdefault(answer, []).append(horizon)
        tones.add(tone)
    answers = [
        f"{answer[:-1]} at {listing(horizons, 10)}." for answer, horizons in by_answer.items()
    ]
    worst_first: tuple[Tone, ...] = ("bad", "unknown", "neutral", "good")
    return [
        Finding(
            subject="Calibration",
            answer=" ".join(answers if len(answers) > 1 else by_answer),
            detail="This reads a signal's confidence as its chance of a positive adjusted return."
            + (f" {_TOO_FEW}" if "unknown" in tones else ""),
            numbers=tuple(_numbers(horizon, row) for horizon, row in totals.items()),
            tone=next(tone for tone in worst_first if tone in tones),
        )
    ]


_TOO_FEW = f"Judging takes at least {FEWEST_CALLS} calls, spread over about 100 days or more."


def _judge(row: Any, noun: str) -> tuple[str, Tone, str]:
    """The first answer that applies, and its grounds."""
    if not row.n:
        return "Can't tell.", "unknown", f"No {noun} has been graded."
    if row.small:
        graded = f"It has {count(row.n, f'graded {noun}')}, from {count(row.n_days, 'day')}."
        return "Can't tell.", "unknown", f"{graded} {_TOO_FEW}"
    level = (
        f"Its {count(row.n, noun)} claimed {_percent(row.mean_confidence)} on average, "
        f"and {_percent(row.hit_rate)} were right."
    )
    if row.mean_confidence > row.hit_high:
        return "Overconfident.", "bad", level
    if row.mean_confidence < row.hit_low:
        return "Underconfident.", "neutral", level
    if row.skill_low > 0:
        return "Earned.", "good", f"{level} The confidences beat stating that rate every time."
    unproven = (
        f"{level} That is within chance, but the confidences don't clearly beat that one rate."
    )
    return "No skill shown.", "neutral", unproven


def _numbers(name: str, row: Any) -> str:
    if not row.n:
        return f"{name:<11} n 0"
    skill = "" if pd.isna(row.skill) else f"  skill {row.skill:+z.2f}".replace("-", "−")
    return (
        f"{name:<11} n {row.n:<6,} claimed {_percent(row.mean_confidence)}  "
        f"right {_percent(row.hit_rate)} ({_percent(row.hit_low)}…{_percent(row.hit_high)})  "
        f"Brier {row.brier:.3f}{skill}{'  small' if row.small else ''}"
    )


def _percent(share: float) -> str:
    """Nearly all is never rounded to all, nor a few to none."""
    return f"{share:.1%}" if 0.995 <= share < 1 or 0 < share <= 0.005 else f"{share:.0%}"
