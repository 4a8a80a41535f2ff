"""What a run prints."""

import re

from ambang_pipelines.audit.advice.tables import ADVICE
from ambang_pipelines.report.terminal import every_finding, first_screen
from ambang_pipelines.store.published import open_published
from ambang_pipelines.store.results import Results
from ambang_pipelines.study import load_study
from ambang_pipelines.warnings import joined


def text_of(study, full=False):
    results = Results(load_study(study), open_published(study).read)
    return every_finding(results) if full else first_screen(results)


def test_the_example_fits_forty_lines_and_ends_with_what_to_do(demo):
    lines = demo.with_suffix(".out").read_text().splitlines()
    assert len(lines) <= 40 and max(map(len, lines[1:-1])) <= 100
    starts = [line.split()[0] for line in lines if line[:1].strip()]
    assert {"Confidence", "Source", "sage", "mule", "Monitor", "steady"} <= set(starts)
    # After it come only the worst of the further checks, and where the report is.
    assert "Next" in starts[-3:]


def test_full_adds_the_grounds_above_the_same_summary(demo):
    short, full = text_of(demo), text_of(demo, full=True)
    for title in ("Where the rows went", "The rank test, for one look"):
        assert title in full and title not in short
    assert full.splitlines()[-2:] == short.splitlines()[-2:]


def test_the_desk_fits_forty_lines_with_its_warnings_and_forecasts_no_past_date(desk):
    said = desk.with_suffix(".out").read_text().splitlines()
    is_progress = re.compile(r" *[\d.]+ s  ").match
    assert len([line for line in said if not is_progress(line)]) <= 40
    starts = {line.split()[0] for line in said if line.strip()}
    assert {"claude", "claude_opus", "deepseek", "gemini", "gpt", "grok", "all"} <= starts
    assert not any("others" in line or "more: see" in line for line in said)
    assert sum("marks have stopped arriving" in line for line in said) == 1
    assert "which the mark of" not in " ".join(text_of(desk, full=True).split())


def test_like_warnings_are_joined_and_unlike_ones_are_not():
    stale = "{}: marks have stopped arriving. The last is {} sessions old."
    gap = "{}: no mark on {} live sessions. Gaps are never filled."
    said = [stale.format("a", 7), gap.format("a", 2), stale.format("b", 9), gap.format("c", 1500)]
    others = ["Sessions are missing: 2026-04-27.", "Some bars are wrong: 2026-04-28."]
    assert joined([*said, *others, stale.format("d", 8)]) == [
        f"{said[0]} Likewise b and d.",
        f"{said[1]} Likewise c.",
        *others,
    ]


def test_no_source_is_shown_as_one_to_follow_while_the_log_stands_altered(demo):
    tables = open_published(demo)

    def altered(table):
        rows = tables.read(table)
        return rows.assign(altered=True).replace("follow", "promising") if table is ADVICE else rows

    said = first_screen(Results(load_study(demo), altered))
    assert "  follow" in text_of(demo) and "  follow" not in said
    assert "in doubt: the log was altered" in said
