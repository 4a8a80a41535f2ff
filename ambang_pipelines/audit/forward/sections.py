"""Hindsight in the report."""

from ambang_pipelines.audit.answer import ANSWERS, FORWARD, REVISED, finding_of
from ambang_pipelines.audit.edge.sections import SOURCE, TEST_COLUMNS
from ambang_pipelines.audit.edge.words import bps
from ambang_pipelines.audit.forward.tables import (
    AHEAD,
    BEFORE_RECORD,
    EDGE_AHEAD,
    FIRST_SEEN,
    HINDSIGHT,
    LATER,
    REPRICINGS,
    REVISIONS,
)
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Block, Section, Text
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.display.preview import Preview, tally
from ambang_pipelines.signals.tables import (
    CHANGED,
    FORMER_CALLS,
    LOG_AMENDMENTS,
    REMOVED,
    SET_ASIDE,
)
from ambang_pipelines.store.results import Results
from ambang_pipelines.wording import count

_GROUPS = {
    AHEAD: "before their entry",
    LATER: "after their entry",
    CHANGED: "and then changed",
    REMOVED: "and then removed",
    BEFORE_RECORD: "when the record began",
}
_GROUP_COLUMNS = (
    g.column("Seen", "seen", _GROUPS.__getitem__, "word"),
    g.HORIZON,
    g.whole("Calls", "n_calls"),
    g.whole("Priced", "n_priced"),
    g.whole("Lost", "n_lost"),
    g.column("Simple average, bps", "mean_bps", bps),
)
_REVISION_COLUMNS = (
    g.word("Call", "fate"),
    g.day("Posted", "posted_at"),
    g.text("Symbol", "symbol"),
    g.text("Source", "source"),
    g.word("Side", "direction"),
    g.decimal("Number", "number", "g"),
    g.text("Source now", "source_now"),
    g.word("Side now", "direction_now"),
    g.decimal("Number now", "number_now", "g"),
    g.HORIZON,
    g.column("bps", "adjusted_bps", bps),
    g.day("First seen", "first_seen_at"),
)
_AMENDMENTS = (
    g.day("Made", "recorded_at"),
    g.text("Why", "why"),
    g.whole("Changed", "n_changed"),
    g.whole("Removed", "n_removed"),
    g.whole("Repriced", "n_repriced"),
    g.text("Renamed", "renamed"),
)
_REPRICINGS = (
    g.day("Posted", "posted_at"),
    g.text("Symbol", "symbol"),
    g.text("Source", "source"),
    g.HORIZON,
    g.column("On record", "recorded_bps", bps),
    g.column("Today", "adjusted_bps", bps),
)


def hindsight_sections(results: Results) -> list[Section]:
    title, seen = "Were the calls made ahead of time?", results.read(FIRST_SEEN)
    groups, edge, answers = map(results.read, (HINDSIGHT, EDGE_AHEAD, ANSWERS))
    if groups.empty:
        return []
    began = f"The record began on {seen['first_seen_at'].min():%Y-%m-%d}. " if len(seen) else ""
    lead = (
        f"Each run records the calls that are new to it. {began}A call is forward if it was seen "
        "before its entry, or within a day after it. It then enters after it was seen."
    )
    said = answers[answers["question"].isin([REVISED, FORWARD])]
    blocks: list[Block] = [*map(finding_of, said.itertuples())]
    if not blocks:
        ahead = f"{(seen['seen'] == AHEAD).sum():,} of {count(len(seen), 'call')}"
        blocks.append(Finding("", f"A run saw {ahead} before their entry."))
    if set(groups["seen"]) != {BEFORE_RECORD}:
        blocks.append(g.grid(HINDSIGHT, groups, _GROUP_COLUMNS))
    if aside := (results.read(FORMER_CALLS)["fate"] == SET_ASIDE).sum():
        why = "they were seen late, and the log is now read differently"
        blocks.append(Text(f"{count(aside, 'earlier call')} can't be compared: {why}."))
    blocks += g.folded(
        "The edge test of the calls that were seen in time",
        EDGE_AHEAD,
        edge,
        (SOURCE, g.word("Question", "question"), *TEST_COLUMNS),
        "They count as they were first seen, even if they have been changed or removed since.",
    )
    worst_first = results.read(REVISIONS).sort_values("adjusted_bps", kind="stable")
    blocks += g.folded("Changed and removed calls", REVISIONS, worst_first, _REVISION_COLUMNS)
    blocks += g.folded("Amendments", LOG_AMENDMENTS, results.read(LOG_AMENDMENTS), _AMENDMENTS)
    blocks += g.folded("Repriced calls", REPRICINGS, results.read(REPRICINGS), _REPRICINGS)
    return [Section("hindsight", title, lead, blocks)]


PREVIEWS = {FIRST_SEEN: Preview(tally("seen"))}
