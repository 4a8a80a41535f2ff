"""The advice's tables, for synthetic calls and bars in memory. Every call is forward."""

from ambang_pipelines_tests.audit.edge.books import DAILY
from ambang_pipelines_tests.studies import of_frames


def desk(signals, bars, horizon="1d", cost_bps=0, **settings):
    given = DAILY | {"horizons": [horizon], "gate": 0.8, "cost_bps": cost_bps, "logged_live": True}
    return of_frames(signals, bars, **given | settings)[0]


def of(table, source=None, **values):
    rows = table[table["source"].isna() if source is None else table["source"] == source]
    return rows[(rows[list(values)] == list(values.values())).all(axis=1)]
