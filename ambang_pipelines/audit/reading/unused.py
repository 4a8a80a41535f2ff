"""The columns of a log that look as if they bear on its calls, and were not used."""

import pandas as pd

from ambang_pipelines.reading import name_key, says
from ambang_pipelines.signals import tables
from ambang_pipelines.signals.numbers import COMMON_NAMES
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
    names = [name.removeprefix("user_") for name in own]
    names = [name for name in names if name_key(name) not in keys]
    lacking = [words for field, words in _FIELDS.items() if field not in settings.columns]
    return list(dict.fromkeys(n for words in (*lacking, _ALWAYS) for n in names if says(n, words)))
