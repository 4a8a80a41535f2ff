"""Who made each call."""

import pandas as pd

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.study.hypotheses import cell_text

USUAL_COLUMNS = ("model", "source", "agent", "analyst", "strategy")
UNNAMED = "(no value)"


def sources_of(signals: pd.DataFrame, column: str | None) -> pd.DataFrame:
    """The `sources` table, from `column` or the first usual one. With neither, all are null."""
    return signals[["signal_id"]].assign(source=_names(signals, column))


def _names(signals: pd.DataFrame, column: str | None) -> pd.Series:
    if column is None:
        held = {str(name).lower(): name for name in reversed(signals.columns)}
        column = next((held[name] for name in USUAL_COLUMNS if name in held), None)
    if column is None:
        return pd.Series(None, signals.index, dtype="str")
    if column not in signals:
        raise InputError(
            f'source under [signals] names "{column}", and the signals have no such column.',
            suggest(column, signals.columns),
        )
    codes, distinct = pd.factorize(signals[column])
    names = [cell_text(value).strip() or UNNAMED for value in distinct.tolist()]
    return pd.Series(pd.array([*names, UNNAMED], dtype="str").take(codes), signals.index)
