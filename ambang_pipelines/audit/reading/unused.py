"""The columns of a log that look as if they bear on its calls, and were not used."""

from collections.abc import Iterator

import pandas as pd

from ambang_pipelines.reading import name_key, says
from ambang_pipelines.signals import tables
from ambang_pipelines.signals.numbers import COMMON_NAMES
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.signals.sources import source_column
from ambang_pipelines.study.settings import Study

# The words that name each field, the weightiest first. A field that is in use needs no other.
_FIELDS = {
    "stop": "stop|stoploss|sl",
    "take_profit": "tp|take|takeprofit|target",
    "closed_at": "closed|exited|(close|exit) (at|date|time|timestamp)",
    "limit": "limit",
    "horizon": "horizon|holding|hold (days|hours|period|time)|timeframe|expiry",
    "size": "size|qty|quantity|shares|amount|weight|allocation",
    "outcome": "pnl|profit|outcome|result|actual|reali[sz]ed|correct",
}
_TERMS = {
    "stop": [tables.STOP, tables.STOP_PCT],
    "take_profit": [tables.TAKE_PROFIT, tables.TAKE_PROFIT_PCT],
    "limit": [tables.LIMIT],
    "size": [tables.SIZE],
}
# Zero is a level that is not set, so it does not match.
_A_NUMBER = r"[-+$]?[\d.,]*[1-9][\d.,]* ?%?"
# No setting reads a leverage, and only one column is the confidence.
_ALWAYS = "leverage|confidence|conviction|probability|prob|uncertainty|is short|inverse|timezone"
_OURS = {name for name in vars(tables).values() if isinstance(name, str)}


def unused_columns(signals: pd.DataFrame, study: Study) -> list[str]:
    """Returns the names of those columns of `signals`, as the log has them."""
    settings = study.signals
    if settings is None or settings.strategy:
        return []
    used = [part for name in settings.columns.values() for part in (name, *name.split(" + "))]
    used.append(source_column(signals, settings.source) or "")
    if "confidence" not in settings.columns:
        used += " ".join(COMMON_NAMES.get(settings.means, [])).split()
    keys = set(map(name_key, used))
    own = (name for name in signals if name not in tables.SIGNALS.columns and name not in _OURS)
    names = [name for name in own if name_key(name.removeprefix("user_")) not in keys]
    lacking = [words for field, words in _FIELDS.items() if field not in settings.columns]
    unused = [name for words in (*lacking, _ALWAYS) for name in names if says(name, words)]
    found = dict.fromkeys([*_missed_terms(signals, names), *unused])
    return [name.removeprefix("user_") for name in found]


def _missed_terms(signals: pd.DataFrame, names: list[str]) -> Iterator[str]:
    """Yields those of `names` that give a level or a size to a call that was read with none."""
    is_call = signals["direction"].isin(list(DIRECTIONS))
    for field, columns in _TERMS.items():
        read = signals.filter(columns)
        for name in (name for name in names if len(read.columns) and says(name, _FIELDS[field])):
            missed = signals.loc[is_call & read.isna().all(axis="columns"), name]
            if missed.astype("str").str.fullmatch(_A_NUMBER).any():
                yield name
