"""What a signal says, in the form in which the records keep it."""

import numpy as np
import pandas as pd

from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.signals.cleaning import UNENDED
from ambang_pipelines.signals.markets import of_market
from ambang_pipelines.signals.sightings.timing import earliest_entries
from ambang_pipelines.signals.tables import CLOSED_AT, LOGGED, OWN_HORIZON, TERMS
from ambang_pipelines.study import Study

# Which call it is. Several may share these. `copy` numbers those that are alike in all else.
WHICH = ["posted_at", "symbol", "source", "horizon"]
# A spreadsheet keeps no more of a number when it saves the log again.
DIGITS = 6


def terms_of(*frames: pd.DataFrame) -> list[str]:
    """Returns the terms of a trade, such as its stop, that any of these frames has."""
    return [name for name in TERMS if any(name in frame for frame in frames)]


def said_fields(study: Study, *frames: pd.DataFrame) -> list[str]:
    """Returns the fields in which a call may not change, with the terms that the `frames` have.

    A factor's or a target's side is not among them: it is worked out from the bars and other calls.
    """
    assert study.signals
    fields = [*WHICH, "number", "in_market", *terms_of(*frames)]
    return fields if study.signals.needs_bars else [*fields, "direction"]


def statements_of(signals: pd.DataFrame, sources: pd.DataFrame, study: Study) -> pd.DataFrame:
    """Returns a row for each signal. `posted_at` is in seconds, and a missing text is empty.

    `number` is the one that was logged. `confidence` is there only if it is derived from that.
    """
    blank, is_derived = pd.Series(np.nan, signals.index), LOGGED in signals
    texts = {
        "symbol": signals["symbol"],
        "source": sources["source"],
        "horizon": signals.get(OWN_HORIZON, blank),
        "direction": signals["direction"],
    }
    calendar = audit_calendar(study.audit).name
    said = pd.DataFrame(texts).astype("str").fillna("")
    said = said.assign(
        posted_at=signals["posted_at"].dt.as_unit("us").astype("int64") // 10**6,
        number=_logged_numbers(signals),
        confidence=signals["confidence"].round(3) if is_derived else blank,
        in_market=of_market(signals["asset_class"], signals["symbol"], calendar).astype(bool),
        audited=signals["funnel_stage"] == "equities",
        unfinished=signals.get(UNENDED, False),
        withdrawn=False,
        **{name: _to_digits(signals[name]) for name in terms_of(signals)},
    )
    if CLOSED_AT not in signals:
        return numbered(said, said_fields(study, said))
    # Calls that are alike may close apart, so each must keep its number as the log grows.
    as_logged = signals.sort_values(["source_file", "source_line"], kind="stable").index
    return numbered(said.loc[as_logged], said_fields(study, said)).loc[said.index]


def as_at_entry(
    today: pd.DataFrame, signals: pd.DataFrame, raw: pd.DataFrame, study: Study
) -> pd.DataFrame:
    """Returns `today` with the side, number and terms that each call had at its entry.

    They differ where the log holds a row and also its revision, with a later `updated_at`.
    """
    if "updated_at" not in raw:
        return today
    versions = raw[raw.duplicated("signal_id", keep=False)]
    seconds = today["posted_at"].set_axis(signals["signal_id"])[versions["signal_id"]]
    entry = pd.to_datetime(earliest_entries(seconds.to_numpy() * 10**9, study), utc=True)
    versions = versions.assign(late=versions["updated_at"] > entry)
    versions = versions.sort_values("updated_at", kind="stable", na_position="first")
    is_revised = versions.groupby("signal_id")["late"].transform("any")
    # The last version before the entry, or failing that the first of all.
    candidates = versions[is_revised & ~(versions["late"] & versions.duplicated("signal_id"))]
    originals = candidates.drop_duplicates("signal_id", keep="last")
    if originals.empty:
        return today

    rows = today.index[pd.Index(signals["signal_id"]).get_indexer(originals["signal_id"])]
    originals, then = originals.set_axis(rows), today.copy()
    then.loc[rows, "number"] = _logged_numbers(originals)
    for name in terms_of(today):
        then.loc[rows, name] = _to_digits(originals[name])
    then.loc[rows, "direction"] = originals["direction"].fillna(today["direction"])
    was_neutralised = (today["direction"] == "NEUTRAL") & (then["direction"] != "NEUTRAL")
    then["audited"] |= was_neutralised & then["in_market"]
    return numbered(then, said_fields(study, then))


def numbered(statements: pd.DataFrame, alike: list[str]) -> pd.DataFrame:
    """Returns the statements with `copy`: 0 for the first of those that are `alike`, and so on."""
    return statements.assign(copy=statements.groupby(alike, dropna=False).cumcount())


def _logged_numbers(signals: pd.DataFrame) -> pd.Series:
    return _to_digits(signals[LOGGED if LOGGED in signals else "confidence"])


def _to_digits(values: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(values.astype(float))
    rounded = [float(f"{value:.{DIGITS}g}") + 0.0 for value in distinct.tolist()]
    return pd.Series(np.append(rounded, np.nan)[codes], values.index)
