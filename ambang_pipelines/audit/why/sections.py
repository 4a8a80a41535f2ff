"""The report's sections on why, on which is better, and on how much longer."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ambang_pipelines.audit.edge.answers import CLAIMS
from ambang_pipelines.audit.edge.main_horizon import main_horizon
from ambang_pipelines.audit.edge.tables import UNDEFINED
from ambang_pipelines.audit.edge.words import bps
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.audit.why import tables
from ambang_pipelines.audit.why.answers import (
    TRAIT_WORDS,
    compare_in_pairs,
    leak_answer,
    pair_sentence,
    plan_sentence,
    why_answer,
)
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.axis import spanning
from ambang_pipelines.display.blocks import Block, Figure, Section, Text
from ambang_pipelines.display.charts import Line, Plot
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table
from ambang_pipelines.wording import clipped, share

MOST_PATHS = 7
_SOURCE = g.of_all("Source", "source")
_TEST = (g.whole("Sessions", "n_sessions"), g.decimal("t", "t"), g.decimal("Bar", "bar", ".2f"))
_VERDICT = g.word("Verdict", "verdict")
_RULES = {
    "always_long": "always buying",
    "follow_run_up": "following the day's move",
    "fade_run_up": "fading the day's move",
    "follow_week": "following the last week",
    "fade_week": "fading the last week",
}


def why_sections(results: Results) -> Iterator[Section]:
    """Yields the sections that have something to say."""
    if results.read(tables.HABITS).empty:
        return
    lead = (
        "Returns are noisy, but habits are not, so a few weeks show what the calls follow. "
        "These verdicts are safe to read every day."
    )
    yield Section("why", "Why did the calls earn what they did?", lead, list(_why(results)))
    if len(results.read(tables.PAIRS)):
        lead = (
            "Each pair is compared on the sessions where both had open calls, so that what the "
            "market did to both cancels. The figures are before costs."
        )
        yield Section("pairs", "Which is better?", lead, list(_pairs(results)))
    if results.read(tables.PLAN)["sessions"].notna().any():
        lead = (
            "The sessions after which an edge of each size is found four times in five. Calls on "
            "more symbols that move apart shorten it, as do fewer sources and horizons."
        )
        yield Section("plan", "How much longer?", lead, list(_plan(results)))


def _why(results: Results) -> Iterator[Block]:
    habits = results.read(tables.HABITS)
    said = [
        *leak_answer(results.read(tables.EARLY_GAINS)),
        *why_answer(habits, Phrases.of(results.study)),
    ]
    for answer in said:
        yield Finding("Habits", answer.short, " ".join(answer.details), tone=answer.tone)
    if (habits["verdict"] == UNDEFINED).all():
        yield Finding("Habits", "Can't tell.", "The bars have no history before the calls.")
    elif not habits["verdict"].isin(CLAIMS).any():
        yield Finding("Habits", "No evidence that the calls follow earlier moves, or fade them.")
    moved = g.column("Moved, bps", "estimate_bps", bps)
    words = (g.word("Of", "subject"), g.word("Window", "lookback"))
    yield from _fold(
        results, "Every habit", tables.HABITS, _SOURCE, *words, *_TEST, moved, _VERDICT
    )
    if results.read(tables.PAIRS).empty:
        yield Text(
            "With one source, nothing is paired. To compare prompts or versions, name their column "
            "in compare under [audit]."
        )
    if not results.is_quick:
        yield from _behind_the_gains(results)


def _behind_the_gains(results: Results) -> Iterator[Block]:
    paths = results.read(tables.PATHS)
    yield from _baselines(results.read(tables.BASELINES), results.read(tables.REVERSALS))
    yield from _styles(results.read(tables.STYLES))

    largest = paths[paths["lag"] == 0].nlargest(MOST_PATHS, "n_calls")["source"]
    shown = paths[paths["source"].isin(largest if len(largest) > 2 else largest.head(1))]
    all_calls = shown.groupby("source", dropna=False)["n_calls"].transform("max")
    shown = shown[2 * shown["n_calls"] >= all_calls]
    plots = [
        path_plot(rows, shown) for _, rows in shown.groupby("source", dropna=False, sort=False)
    ]
    caption = (
        "The mean path of a call in bps, signed and less the benchmark's, as far as half of the "
        "calls have prices. Their windows overlap, so a drift after the entry may well be chance."
    )
    yield Figure(plots, caption)

    yield from _fold(
        results,
        "Beside rules that cost nothing",
        tables.BASELINES,
        _SOURCE,
        g.HORIZON,
        g.column("Rule", "rule", _RULES.__getitem__, "word"),
        g.percent("Same side", "agreement"),
        g.column("The rule, bps", "mean_bps", bps),
        g.column("The source", "own_bps", bps),
    )
    if results.read(tables.STYLES)["style_bps"].notna().any():
        parts = (
            g.column(f"{name.capitalize()}, bps", f"{name}_bps", bps)
            for name in ("market", "style", "selection")
        )
        title = "Market, style and selection"
        yield from _fold(
            results, title, tables.STYLES, _SOURCE, g.HORIZON, *parts, g.word("Trait", "trait")
        )


def _fold(results: Results, title: str, table: Table, *columns: g.GridColumn) -> Iterator[Block]:
    yield from g.folded(title, table, results.read(table), columns)


def path_plot(path: pd.DataFrame, alike: pd.DataFrame) -> Plot:
    """Returns one source's path, on the axes that it shares with those `alike`."""
    x = spanning(alike["lag"], "closes from the entry")
    y = spanning([0, *alike["mean_bps"]])
    known = path.dropna(subset="mean_bps")
    lines = [
        Line([(x.low, 0), (x.high, 0)], "rule"),
        Line([(0, y.low), (0, y.high)], "rule"),
        Line(list(zip(known["lag"], known["mean_bps"], strict=True)), "line accent"),
    ]
    source = path["source"].iloc[0]
    title = "All sources" if pd.isna(source) else clipped(source)
    return Plot(title, "The mean path before and after a call.", x, y, lines)


def _baselines(baselines: pd.DataFrame, reversals: pd.DataFrame) -> Iterator[Finding]:
    pooled = baselines[baselines["source"].isna()]
    pooled = pooled[pooled["horizon"].isin(pooled["horizon"].head(1))]
    calls = reversals.iloc[0]
    for nearest in pooled.nlargest(1, "agreement").itertuples():
        yield Finding(
            "Nearest rule",
            f"{_RULES[nearest.rule].capitalize()} gives {share(nearest.agreement)} of the calls.",
            f"At {nearest.horizon} it made {bps(nearest.mean_bps)} bps a call, and they made "
            f"{bps(nearest.own_bps)}. A source reverses its own call within a day in "
            f"{share(calls['n_reversed'] / calls['n_calls'])} of them.",
        )


def _styles(styles: pd.DataFrame) -> Iterator[Finding]:
    pooled = styles[styles["source"].isna()]
    known = pooled.dropna(subset=["style_bps", "selection_bps"])
    if known.empty:
        yield from (Finding("Style", note) for note in pooled["note"].dropna().tail(1))
        return
    row: Any = next(known.itertuples())
    yield Finding(
        "Style",
        f"At {row.horizon}, a call made {bps(row.selection_bps)} bps by selection and "
        f"{bps(row.style_bps)} by style.",
        f"The style is mostly {TRAIT_WORDS[row.trait]}. The market's move added "
        f"{bps(row.market_bps)} more, which no verdict counts. These figures have no intervals.",
    )


def _pairs(results: Results) -> Iterator[Block]:
    pairs, phrases = results.read(tables.PAIRS), Phrases.of(results.study)
    said = compare_in_pairs(pairs, phrases, main_horizon(results))
    yield Finding("Pairs", said or pair_sentence(next(pairs.itertuples()), phrases))
    for row in () if results.is_quick else results.read(tables.OPINIONS).itertuples():
        yield Text(
            f"The {row.n_sources} sources amount to {row.n_opinions:.1f} independent opinions."
        )
    yield from g.folded(
        "Every pair",
        tables.PAIRS,
        pairs.sort_values("t", key=abs, ascending=False, kind="stable"),
        (
            g.text("Of", "grouping"),
            g.text("First", "first"),
            g.text("Second", "second"),
            g.HORIZON,
            _TEST[0],
            g.column("First less second, bps", "estimate_bps", bps),
            g.between("Interval", "low_bps", "high_bps", bps),
            _VERDICT,
        ),
    )


def _plan(results: Results) -> Iterator[Block]:
    plan = results.read(tables.PLAN)
    said = plan_sentence(plan[plan["source"].isna()], Phrases.of(results.study))
    if said:
        yield Finding("Plan", said)
    yield from g.folded(
        "Every source, horizon and size",
        tables.PLAN,
        plan.dropna(subset="sessions"),
        (
            _SOURCE,
            g.HORIZON,
            g.decimal("Edge, bps", "edge_bps", ".0f"),
            g.whole("Sessions in all", "sessions"),
            g.whole("More", "more_sessions"),
            g.day("With no pause, by", "date"),
        ),
    )
