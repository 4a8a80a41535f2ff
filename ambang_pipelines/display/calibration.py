"""Stated confidence against how often the call was right: in words, in columns and drawn."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.display import grids as g
from ambang_pipelines.display.axis import shares
from ambang_pipelines.display.charts import Dot, Line, Plot, Tag
from ambang_pipelines.display.finding import Tone
from ambang_pipelines.rows import TableRow
from ambang_pipelines.stats.calibration import FEWEST_CALLS, FEWEST_DAYS
from ambang_pipelines.wording import count, share, signed

CANT_TELL, OVERCONFIDENT, UNDERCONFIDENT = "Can't tell.", "Overconfident.", "Underconfident."
EARNED = "Earned."
_MOST_POINTS = 120


def reliability_plot(
    title: str, curve: pd.DataFrame, groups: Iterable[Any] = (), *, weak: bool = False
) -> Plot:
    """Returns the plot of a reliability table's `curve`, and a calibration table's `groups`."""
    note = count(int(curve["n"].sum()), "call")
    curve = curve.dropna(subset=["calibrated"]).sort_values("confidence")
    kept = np.unique(np.linspace(0, len(curve) - 1, min(len(curve), _MOST_POINTS)).astype(int))
    fitted = curve[["confidence", "calibrated"]].to_numpy()[kept]
    lines = [
        Line([(0, 0), (1, 1)], "rule"),
        Line(fitted.tolist(), "line weak" if weak else "line accent"),
    ]
    dots = []
    for row in groups:
        at, small = row.mean_confidence, (" weak" if row.small else "")
        if pd.notna(row.hit_low):
            lines.append(Line([(at, row.hit_low), (at, row.hit_high)], f"whisker{small}"))
        tip = f"claimed {at:.0%}, right {row.hit_rate:.0%}, n = {row.n:,}"
        dots.append(Dot(at, row.hit_rate, f"dot{small}", tip))
    says = f"The share of calls that were right, against their stated confidence. {note}"
    x, y = shares("stated confidence"), shares("share that was right")
    return Plot(title, says, x, y, lines, dots, note=note, height=170, room_at_right=16)


def can_judge(row: TableRow) -> bool:
    """Returns whether a group has calls and days enough for its hit rate's interval to count."""
    return bool(row.n >= FEWEST_CALLS and not (row.small and row.n_days < FEWEST_DAYS))


def judge_level(row: TableRow, noun: str) -> tuple[str, Tone, str]:
    """Returns the first answer that applies, and its grounds."""
    if not row.n:
        return CANT_TELL, "unknown", f"No {noun} has been graded."
    if not can_judge(row):
        graded = f"It has {count(row.n, f'graded {noun}')}, from {count(row.n_days, 'day')}."
        needed = f"Judging takes {FEWEST_CALLS} calls, on {FEWEST_DAYS} days."
        return CANT_TELL, "unknown", f"{graded} {needed}"
    level = (
        f"Its {count(row.n, noun)} claimed {share(row.mean_confidence)} on average, "
        f"and {share(row.hit_rate)} were right."
    )
    if row.mean_confidence > row.hit_high and row.gap_t > row.gap_bar:
        return OVERCONFIDENT, "bad", level
    if row.mean_confidence < row.hit_low and row.gap_t < -row.gap_bar:
        return UNDERCONFIDENT, "neutral", level
    if not row.hit_low <= row.mean_confidence <= row.hit_high:
        needed = (
            "A record that is read every day can show such a gap by chance: more days will tell."
        )
        return CANT_TELL, "unknown", f"{level} {needed}"
    if row.small:
        needed = "That is within chance, and to show skill takes about 100 days or more."
        return CANT_TELL, "unknown", f"{level} {needed}"
    if row.skill_low > 0 and row.skill_t > row.skill_bar:
        return EARNED, "good", f"{level} The confidences beat stating that rate every time."
    unproven = (
        f"{level} That is within chance, but the confidences don't clearly beat that one rate."
    )
    return "No skill shown.", "neutral", unproven


def score_line(name: str, row: TableRow) -> str:
    if not row.n:
        return f"{name:<11} n 0"
    skill = "" if pd.isna(row.skill) else f"  skill {signed(row.skill, 2)}"
    return (
        f"{name:<11} n {row.n:<6,} claimed {share(row.mean_confidence)}  "
        f"right {share(row.hit_rate)} ({share(row.hit_low)}…{share(row.hit_high)})  "
        f"Brier {row.brier:.3f}{skill}{'  small' if row.small else ''}"
    )


RELIABILITY_LEGEND = {
    "rule": "right as often as claimed",
    "line accent": "the best rising fit",
    "dot": "a group of calls, with its 95% interval",
    "dot weak": "a small group",
}
SCORE_COLUMNS = (
    g.whole("n", "n"),
    g.percent("Claimed", "mean_confidence"),
    g.percent("Right", "hit_rate"),
    g.between("95% interval", "hit_low", "hit_high", share),
    g.decimal("Brier", "brier", ".3f"),
    g.decimal("Skill", "skill"),
    g.GridColumn("Note", lambda row: Tag("small", "unknown") if row.small else "", "word"),
)
BAND_COLUMN = g.GridColumn(
    "Confidence", lambda row: "all" if pd.isna(row.band) else row.band, "date"
)


def scored_plot(title: str, curve: pd.DataFrame, scores: pd.DataFrame) -> Plot:
    """Returns the plot without the small groups. Where all are small, it shows their total."""
    total, groups = scores[scores["band"].isna()], scores[scores["band"].notna() & ~scores["small"]]
    shown = groups if len(groups) else total[total["n"] > 0]
    return reliability_plot(title, curve, shown.itertuples(), weak=total["small"].any())


def totals(*keys: str) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """Returns a preview's summary: the main scores of a calibration table's totals."""
    return lambda f: f.loc[f["band"].isna(), [*keys, "n", "mean_confidence", "hit_rate", "brier"]]
