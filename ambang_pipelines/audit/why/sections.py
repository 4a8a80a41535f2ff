"""The report's section on why, and its tables of pairs and of the plan."""

from collections.abc import Iterator

import pandas as pd

from ambang_pipelines.audit.answer import ANSWERS, LEAK, WHY, finding_of
from ambang_pipelines.audit.edge.answers import CLAIMS
from ambang_pipelines.audit.edge.sections import SOURCE
from ambang_pipelines.audit.edge.tables import POSITIVE, UNDEFINED
from ambang_pipelines.audit.edge.words import bps
from ambang_pipelines.audit.markouts.words import benchmark_name
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.audit.why import tables
from ambang_pipelines.audit.why.answers import TRAIT_WORDS
from ambang_pipelines.audit.why.tables import HabitRow
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Block, Figure, Section, Text, When
from ambang_pipelines.display.choices import ALL, Choices, source_of
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.display.traces import Trace, Traces
from ambang_pipelines.store.results import Results
from ambang_pipelines.wording import percent, share, signed_percent

# A rule that takes the calls' side less often than this says nothing about them.
_ALIKE = 0.6
_SESSIONS, _VERDICT = g.whole("Days", "n_sessions"), g.word("Verdict", "verdict")
_RULES = {
    "always_long": "always buying",
    "follow_run_up": "following the day's move",
    "fade_run_up": "fading the day's move",
    "follow_week": "following the last week",
    "fade_week": "fading the last week",
}
_MOVES = {
    tables.RUN_UP: "the day's move",
    tables.WEEK: "the last week's move",
    tables.MONTH: "the move of the three weeks before last",
}
_HABITS = (
    *(SOURCE, g.word("Of", "subject"), g.column("Move", "lookback", _MOVES.__getitem__, "word")),
    *(_SESSIONS, g.decimal("t", "t"), g.decimal("Bar", "bar", ".2f")),
    *(g.column("Moved, bps", "estimate_bps", bps), _VERDICT),
)
_BASELINES = (
    *(SOURCE, g.HORIZON, g.column("Rule", "rule", _RULES.__getitem__, "word")),
    *(g.whole("Calls where it has a side", "n_calls"), g.percent("Same side", "agreement")),
    g.column("The rule on those, bps", "mean_bps", bps),
    g.column("The source on those", "own_bps", bps),
)
_PAIRS = (
    *(g.text("Of", "grouping"), g.text("First", "first"), g.text("Second", "second")),
    *(g.HORIZON, _SESSIONS, g.column("First less second, bps", "estimate_bps", bps)),
    *(g.between("Interval", "low_bps", "high_bps", bps), _VERDICT),
)
_PLAN = (
    *(SOURCE, g.HORIZON, g.decimal("Edge above the cost, bps", "edge_bps", ".0f")),
    *(g.whole("Days in all", "sessions"), g.whole("More", "more_sessions")),
    g.day("With no pause, by", "date"),
)


def why_section(results: Results, choices: Choices) -> Section:
    """Returns the section, which is empty where no call takes part."""
    habits, answers = results.read(tables.HABITS), results.read(ANSWERS)
    blocks: list[Block] = [*map(finding_of, answers[answers["question"] == LEAK].itertuples())]
    if (habits["verdict"] != UNDEFINED).any():
        paths = "The calls' windows overlap, so a drift after the entry may well be chance."
        baselines = results.read(tables.BASELINES)
        blocks += [
            *_habits(habits, answers[answers["question"] == WHY], choices),
            *_nearest_rules(results, choices),
            *_styles(results, choices),
            Figure([_paths(results, choices)], paths),
            *choices.folded("Every habit", tables.HABITS, habits, _HABITS),
            *choices.folded("Rules that cost nothing", tables.BASELINES, baselines, _BASELINES),
        ]
    elif len(habits):
        blocks.append(Finding("", "Can't tell.", "The bars have no history before the calls."))
    lead = "Returns are noisy, but habits are not: a few weeks show what the calls follow."
    return Section("why", "Why did they earn what they did?", lead, blocks)


def pairs_and_plan(results: Results, choices: Choices) -> Iterator[Block]:
    """Yields how alike the sources are, how each pair compares, and how long an edge would take."""
    pairs = results.read(tables.PAIRS).sort_values("t", key=abs, ascending=False, kind="stable")
    for row in results.read(tables.OPINIONS).itertuples():
        yield Text(
            f"The {row.n_sources} sources amount to {row.n_opinions:.1f} independent opinions."
        )
    if pairs.empty:
        yield Text("To compare prompts or versions, name their column in compare under [audit].")
    title = "Each pair, on the days when both had calls open"
    yield from choices.folded(title, tables.PAIRS, pairs, _PAIRS)
    plan = results.read(tables.PLAN).dropna(subset="sessions")
    title = "How much longer, to find an edge four times in five"
    yield from choices.folded(title, tables.PLAN, plan, _PLAN)


def _habits(habits: pd.DataFrame, answers: pd.DataFrame, choices: Choices) -> Iterator[When]:
    """Yields each source's clearest habit. That of all sources is the first screen's."""
    sides = habits[habits["verdict"].isin(CLAIMS) & (habits["subject"] == tables.SIDE)]
    found = {source_of(row): _habit(row) for row in sides.sort_values("t", key=abs).itertuples()}
    for row in answers[answers["subject"].isna()].itertuples():
        found[ALL] = finding_of(row)
    for source in (ALL, *choices.sources):
        none = Finding(
            source, "No habit is shown.", "There is no evidence that they follow or fade."
        )
        yield choices.when([found.get(source, none)], source)


def _habit(habit: HabitRow) -> Finding:
    verb, way = ("follow", "their way") if habit.verdict == POSITIVE else ("fade", "against them")
    detail = f"The price had moved {percent(abs(habit.estimate_bps))} {way}."
    return Finding(source_of(habit), f"They {verb} {_MOVES[habit.lookback]}.", detail)


def _nearest_rules(results: Results, choices: Choices) -> Iterator[When]:
    reversed_share = {
        source_of(row): share(row.n_reversed / row.n_calls)
        for row in results.read(tables.REVERSALS).itertuples()
    }
    rules = choices.among(results.read(tables.BASELINES))
    rules = rules[rules["agreement"] >= _ALIKE].sort_values("agreement", kind="stable")
    for row in rules.drop_duplicates(["source", "horizon"], keep="last").itertuples():
        answer = f"{_RULES[row.rule].capitalize()} gives {share(row.agreement)} of the calls."
        detail = (
            "That is the nearest rule that costs nothing. A source reverses its own call within a "
            f"day in {reversed_share[source_of(row)]} of them."
        )
        yield choices.of_row(row, Finding("", answer, detail))


def _styles(results: Results, choices: Choices) -> Iterator[When]:
    phrases, has_market = Phrases.of(results.study), benchmark_name(results)
    styles = choices.among(results.read(tables.STYLES))
    for row in styles.dropna(subset=["style_bps", "selection_bps"]).itertuples():
        selection, style = map(signed_percent, (row.selection_bps, row.style_bps))
        answer = f"Selection made {selection} {phrases.within(row.horizon)}, and style {style}."
        detail = f"The style is mostly {TRAIT_WORDS[row.trait]}. Neither has an interval."
        if has_market:
            detail += (
                f" The market added {signed_percent(row.market_bps)}, which no verdict counts."
            )
        yield choices.of_row(row, Finding("", answer, detail))


def _paths(results: Results, choices: Choices) -> Traces:
    """Returns the mean path of a call, as far as half of the calls have prices."""
    paths, benchmark = choices.among(results.read(tables.PATHS)), benchmark_name(results)
    all_calls = paths.groupby("source", dropna=False)["n_calls"].transform("max")
    paths = paths[2 * paths["n_calls"] >= all_calls].dropna(subset="mean_bps")
    rows = paths.assign(x=paths["lag"], mean=paths["mean_bps"] / 100)
    less = f", less {benchmark}" if benchmark else ""
    return Traces(
        f"The price before and after the average call, in its direction{less}",
        rows.assign(entry=rows["mean"].where(rows["lag"] == 0)),
        [Trace("mean", "line accent"), Trace("entry", "dot", "the entry")],
        None,
        "No such call has prices around it.",
        x_title="closes from the entry",
    )
