"""Who made each call."""

import pandas as pd

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.reading.path_sources import PATH_SOURCE, PLACE
from ambang_pipelines.signals.vocabulary import USUAL_COLUMNS
from ambang_pipelines.study.hypotheses import cell_text
from ambang_pipelines.study.inputs import TrainedUntil

UNNAMED = "(no value)"


def sources_of(signals: pd.DataFrame, column: str | None) -> pd.DataFrame:
    """Returns the `sources` table, from `column` or the first usual one, or else of nulls."""
    return pd.DataFrame(
        {"signal_id": signals["signal_id"], "source": source_names(signals, column)}
    )


def require_known_sources(trained_until: TrainedUntil, sources: pd.DataFrame) -> None:
    """A misspelt name would let that source's earlier calls count."""
    if not isinstance(trained_until, dict):
        return
    known = list(sources["source"].dropna().unique())
    unknown = trained_until.keys() - set(known)
    if unknown:
        name = min(unknown)
        raise InputError(
            f'ambang.toml: trained_until under [signals] names "{name}", which made no call.',
            suggest(name, known[:50])
            or "The log names no source, so give one date for all: trained_until = 2025-06-01.",
        )


def source_column(signals: pd.DataFrame, setting: str | None) -> str | None:
    """Returns the column of `signals` that the setting `source` stands for, if any."""
    if setting is not None:
        return PATH_SOURCE if PLACE in setting else setting
    held = {str(name).lower(): name for name in reversed(signals.columns)}
    return next((held[name] for name in USUAL_COLUMNS if name in held), None)


def source_names(signals: pd.DataFrame, setting: str | None) -> pd.Series:
    """Returns each row's source, or nulls where no column holds one."""
    column = source_column(signals, setting)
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
