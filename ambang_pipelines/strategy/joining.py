"""The user's own readings, joined to the snapshots from the bars.

1. A snapshot takes each field's latest value that was known by then: the symbol's own if it has had
   one, and else the whole market's.
2. A value that is older than its limit is missing, and its source says so.
"""

import json
from collections.abc import Mapping

import pandas as pd

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.market.pairs import pairs_fitting
from ambang_pipelines.strategy.tables import TOO_OLD
from ambang_pipelines.study.strategies import StrategySettings
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import count, listing

Readings = Mapping[str, pd.DataFrame]


def check_readings(readings: Readings, snapshots: pd.DataFrame, settings: StrategySettings) -> None:
    """Stop at a name that would be misread, and warn of rows that no snapshot can take."""
    for name in sorted(readings.keys() & set(snapshots.columns) - {"extras"}):
        raise InputError(
            f'{settings.fields} has a column "{name}", and the bars give a field of that name.',
            f'Rename it, as in "my_{name}".',
        )
    limits = settings.max_age_hours
    for name in sorted(limits.keys() - readings.keys()) if isinstance(limits, dict) else ():
        raise InputError(
            f'max_age_hours under [strategies] names "{name}", and {settings.fields} has no such '
            "field.",
            suggest(name, readings),
        )
    if not readings:
        warn(f"{settings.fields} gives no field.")
        return
    rows = pd.concat(readings.values(), keys=readings, names=["field"]).reset_index("field")
    held = set(snapshots["symbol"].unique())
    if strangers := [s for s in rows["symbol"].dropna().unique() if not pairs_fitting(s, held)]:
        warn(f"{settings.fields} has readings of {listing(strangers)}, which no snapshot is of.")
    key = ["field", "symbol", "known_at"]
    distinct = rows.drop_duplicates([*key, "value"], keep="last")
    lost = distinct[distinct.duplicated(key, keep="last")]
    if len(lost):
        warn(
            f"Left out {count(len(lost), 'reading')} whose field, symbol and time come again later "
            f"with another value ({lost['source_file'].iloc[0]}, line "
            f"{lost['source_line'].iloc[0]})."
        )


def known_at_each(snapshots: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """Returns, for each snapshot, the row of one field's `values` that stood then, however old."""
    moments = snapshots[["symbol", "taken_at"]].sort_values("taken_at", kind="stable")
    values, held = values.sort_values("known_at", kind="stable"), set(moments["symbol"].unique())
    # A reading of a coin is one of each of its pairs.
    own = values.dropna(subset="symbol")
    fitting = {symbol: pairs_fitting(symbol, held) for symbol in own["symbol"].unique()}
    own = own.assign(symbol=own["symbol"].astype(object).map(fitting)).explode("symbol")
    own = own.dropna(subset="symbol").astype({"symbol": "str"})
    market = values[values["symbol"].isna()].drop(columns="symbol")
    by_time = {"left_on": "taken_at", "right_on": "known_at"}
    found = pd.merge_asof(moments, own, by="symbol", **by_time)
    found = found.where(found["known_at"].notna(), pd.merge_asof(moments, market, **by_time))
    return found.set_axis(moments.index).reindex(snapshots.index)


def is_too_old(known: pd.DataFrame, name: str, settings: StrategySettings) -> pd.Series:
    """Returns which readings are too old, of the rows of `known_at_each`."""
    return known["taken_at"] - known["known_at"] > settings.max_age_of(name)


def with_readings(
    snapshots: pd.DataFrame, readings: Readings, settings: StrategySettings
) -> pd.DataFrame:
    values, sources = {}, {}
    for name, rows in readings.items():
        known = known_at_each(snapshots, rows)
        too_old = is_too_old(known, name, settings)
        values[name] = known["value"].mask(too_old)
        source = known["source"].mask(too_old, known["source"] + TOO_OLD)
        sources[name] = source.fillna(str(settings.fields))
    sources.pop("extras", None)
    if not sources:
        return snapshots.assign(**values)
    which, kinds = pd.MultiIndex.from_frame(pd.DataFrame(sources)).factorize()
    texts = [json.dumps(dict(zip(sources, kind, strict=True))) for kind in kinds]
    return snapshots.assign(**values, field_sources=pd.array(texts, dtype="str").take(which))
