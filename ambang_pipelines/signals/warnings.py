"""What the user should know about how their signals were read, and when the run must stop.

It stops if too much is unreadable. It asks if a log could be read in two ways, one of which gives
a wrong answer.
"""

from collections.abc import Iterator, Mapping

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.names import other_than
from ambang_pipelines.reading import Cells, Column, Times, as_toml, under
from ambang_pipelines.reading.backtests import backtest_cells, late_writings
from ambang_pipelines.signals.own_horizons import unit_warnings
from ambang_pipelines.signals.ratings import is_graded
from ambang_pipelines.signals.tables import LOGGED
from ambang_pipelines.signals.values import OTHER_CLASSES, is_chance_of_a_move, is_word
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.wording import count, listing

# The setting that mends a reason, by the words that the reason starts with.
_MENDS = {
    "is not a known direction": "Say whether it is BULLISH, BEARISH or NEUTRAL: "
    'directions = {{ "{value}" = "..." }}',
    "is negative": 'If the sign is the direction, set means = "score", or signed = true',
    "is above the top": "Say what full confidence is: confidence_scale = 100",
    "is not a number": 'Give the word its value, from 0 to 1: confidences = {{ "{value}" = ... }}',
    "is neither": 'If it is a rating, give its side: directions = {{ "{value}" = "BULLISH" }}',
    "is not a time": 'If another column has the times, name it: columns = {{ posted_at = "..." }}',
    "has an unknown time zone": 'If it is short for a zone, name that: timezone = "Asia/Kolkata"',
    "is not a price": "Write it as a price. Name a column of distances as stop_pct or "
    "take_profit_pct in columns",
    "is before the call": "Check that both times are in one zone, and set timezone",
    "is blank": "To leave such rows out, set where = '\"{field}\" IS NOT NULL'",
}


def reading_questions(
    cells: Cells,
    found: Mapping[str, Column],
    times: Times,
    raw: pd.DataFrame,
    settings: SignalSettings,
) -> Iterator[InputError]:
    """Yields an error for each such doubt that the settings leave open. `raw` are the rows read."""
    timed = times.wall[~times.date_only].dropna()
    if not settings.midnight and timed.nunique() > 1 and (timed == timed.dt.normalize()).all():
        yield _about_midnights(times.column, timed.index[0])
    if "means" not in settings.model_fields_set and _looks_like_a_chance(found, raw, settings):
        yield found["confidence"].ambiguity(
            raw["confidence"].idxmin(),
            "what looks like the chance of a rise or of a fall, which as a confidence ranks one "
            "side's calls backwards",
            'Say whether it is "chance_up", or the "confidence" that the call is right',
            means="chance_up",
        )
    if settings.logged_live:
        yield from _about_backtests(raw)
        yield from _about_late_writing(cells, raw)


def _about_backtests(raw: pd.DataFrame) -> Iterator[InputError]:
    """Yields an error if the log itself says that `logged_live` is untrue of some calls."""
    for marked in backtest_cells(raw.loc[:, "source_line":].select_dtypes("str")):
        name, first = str(marked.name), raw.loc[marked.index[0]]
        where = as_toml({"where": other_than(name, first[name])})
        yield InputError(
            f'{first["source_file"]}, line {first["source_line"]}: "{name}" is {first[name]}, '
            f"which marks {count(len(marked), 'row')} as not live. But logged_live says that every "
            "call was written down at its time.",
            f"Remove logged_live, or leave those out with {where}{under('signals')}.",
        )


def _about_late_writing(cells: Cells, raw: pd.DataFrame) -> Iterator[InputError]:
    """Yields an error if the log dates the writing of some calls days after their time."""
    # A call's later rows may only add its outcome.
    times = raw.loc[~raw["signal_id"].duplicated(), "posted_at"]
    for written in late_writings(cells, times):
        name, row = str(written.name), written.index[0]
        yield InputError(
            f'{cells.column(name).place(row)}: "{name}" is {written[row]}, for a call of '
            f"{times[row]:%Y-%m-%d}. It is days late in {count(len(written), 'row')}, but "
            "logged_live says that every call was written down at its time.",
            "Remove logged_live, or leave those rows out with where. If the column only says when "
            'they were copied, rename it to "imported_at".',
        )


def _about_midnights(column: Column, row: int) -> InputError:
    what = "only midnights, and if they are dates, each call would enter before it was made"
    if not column.section:
        # A frame in memory has no settings.
        answers = "give dates with no time zone, or add a second to true midnights"
        return column.ambiguity(row, what, "Say what they are", answers)
    question = 'Say whether each is a "date", or the "time" of its call'
    return column.ambiguity(row, what, question, midnight="date")


def _looks_like_a_chance(
    found: Mapping[str, Column], raw: pd.DataFrame, settings: SignalSettings
) -> bool:
    """Returns whether a column that is read as a confidence tells the side of the call."""
    if settings.means != "confidence" or "confidence" not in found:
        return False
    return is_chance_of_a_move(found["confidence"].name, raw["confidence"], raw["direction"])


def reading_warnings(
    found: Mapping[str, Column], times: Times, raw: pd.DataFrame, settings: SignalSettings
) -> list[str]:
    dated = int(times.date_only[raw.index].sum())
    classes = raw["asset_class"].unique()
    strange = [c for c in classes if c != "equity" and not OTHER_CLASSES.search(c.lower())]
    notes = {
        f'"{times.column.name}" is a date with no time in {count(dated, "row")}. Each is taken as '
        "the end of that day, so that nothing is entered early.": dated,
        f"Rows whose asset class is {listing(sorted(strange))} get no markout. If they are "
        'equities, write "equity" or leave the cell blank. On 24/7, write "crypto".': strange,
    }
    return [
        *(_of_numbers(found, raw, settings) if "confidence" in found else [_no_confidence(found)]),
        *(note for note, applies in notes.items() if applies),
        *(unit_warnings(found["horizon"]) if "horizon" in found else ()),
    ]


def _no_confidence(found: Mapping[str, Column]) -> str:
    sides = found["direction"]
    mend = (
        f'To judge the steps of "{sides.name}" as scores from 2 to −2, set means = "score" and '
        f'columns = {{ confidence = "{sides.name}" }}'
        if is_graded(sides.text)
        else 'If a column holds one, name it: columns = { confidence = "..." }'
    )
    return (
        "The calls state no confidence, so only whether the calls paid can be judged. "
        f"{mend}{under(sides.section)}."
    )


def _of_numbers(
    found: Mapping[str, Column], raw: pd.DataFrame, settings: SignalSettings
) -> list[str]:
    name = found["confidence"].name
    notes = {
        f'"{name}" looks like the chance of a rise, or of a fall. That is no confidence: it ranks '
        "one side's calls backwards. For the chance of a rise, set "
        'means = "chance_up" under [signals]. Or name a column that holds the chance that the '
        "call is right.": _looks_like_a_chance(found, raw, settings),
        f'"{name}" is never negative, so as a score it makes no bearish call. If it is the chance '
        'of a rise, set means = "chance_up"; if it only ranks the symbols, means = "factor".': (
            settings.means == "score"
            and "direction" not in found
            and len(raw) >= 20
            and not (raw[LOGGED] < 0).any()
        ),
    }
    return [note for note, applies in notes.items() if applies]


def rejection_warnings(rejected: pd.DataFrame, rows: int, most: float, section: str) -> list[str]:
    """Returns a warning of unreadable rows, or raises `InputError` for a share above `most`."""
    if rejected.empty:
        return []
    kinds = rejected.groupby(["field", "reason"], dropna=False, sort=False)
    causes = kinds.head(1).assign(n=kinds.size().to_numpy()).nlargest(3, "n")
    share = f"{len(rejected):,} of {count(rows, 'row')} of the signals can't be read"
    if len(rejected) <= most * rows and len(rejected) < rows:
        return [f"{share}, such as {_cause(causes.iloc[0])}. The table rejected_rows lists them."]
    lines = [f"  {_cause(row)} ({count(row['n'], 'row')})" for _, row in causes.iterrows()]
    first = causes.iloc[0]
    mends = (mend for start, mend in _MENDS.items() if first["reason"].startswith(start))
    mend = next(mends, None)
    if mend and "{value}" in mend and not is_word(first["value"]):
        mend = None
    mend = (
        f"{mend.format(**first)}{under(section)}. Or mend the rows." if mend else "Mend the rows."
    )
    limit = (
        f" max_rejected under [audit] allows {most * 100:g}%."
        if section and rows > len(rejected)
        else ""
    )
    raise InputError("\n".join([f"{share}:", *lines]), mend + limit)


def _cause(row: pd.Series) -> str:
    subject = "the row" if pd.isna(row["field"]) else f'"{row["field"]}"'
    held = "" if pd.isna(row["value"]) else f" ({row['value'][:60]})"
    return f"{row['file']}, line {row['line']}: {subject}{held} {row['reason']}"
