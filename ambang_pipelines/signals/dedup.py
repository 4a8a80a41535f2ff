"""Rows that share a processing key collapse to one: the latest `updated_at`, else the last row."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ambang_pipelines.errors import InputError
from ambang_pipelines.signals.tables import CLOSED_AT, ENTRY_PRICE, EXIT_PRICE, OUTCOME, OWN_HORIZON
from ambang_pipelines.wording import count, listing

POST_KEY = ("platform", "post_external_id")
# For each column: what a message calls a difference in it, and what to add to the key.
_TELLS_CALLS_APART = {
    "symbol": ("different symbols", '"symbol"'),
    OWN_HORIZON: ("different horizons", "the horizon's column"),
}


def dedup(raw: pd.DataFrame) -> pd.DataFrame:
    """Returns one row per `signal_id`, in time order. `raw` is in file-name order."""
    if "updated_at" in raw:
        raw = raw.sort_values("updated_at", kind="stable", na_position="first")
    later = [name for name in (CLOSED_AT, OUTCOME, ENTRY_PRICE, EXIT_PRICE) if name in raw]
    if later:
        # The line that tells how a call ended may stand above it, if the newest is first.
        raw = raw.assign(**raw.groupby("signal_id")[later].ffill())
    kept = raw.drop_duplicates("signal_id", keep="last")
    # pandas would first sort all the ids, to number them.
    keys = {name: pa.array(kept[name]) for name in ("posted_at", "signal_id")}
    order = pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys])
    return kept.iloc[order.to_numpy()].reset_index(drop=True)


def require_one_call_a_post(raw: pd.DataFrame) -> None:
    """Stop if the default key would merge calls: one version of a post has several of them."""
    versions = [raw[name] for name in ("signal_id", "updated_at") if name in raw]
    is_repeat = raw.duplicated("signal_id", keep=False)
    for column, (several, part) in _TELLS_CALLS_APART.items():
        if column not in raw or not is_repeat.any():
            continue
        merged = raw[raw[column].groupby(versions, dropna=False).transform("nunique") > 1]
        if len(merged):
            post = ", ".join(f'"{name}"' for name in POST_KEY if name in raw)
            raise InputError(
                f"{places(merged)}: rows with one post_external_id have {several}, and only the "
                "last of each post would count.",
                f"If each is a call, set key = [{post}, {part}] under [signals]. If the last "
                f"corrects the others, set key = [{post}].",
            )


def dedup_warnings(raw: pd.DataFrame, signals: pd.DataFrame) -> list[str]:
    """Returns a warning where collapsing lost a symbol, and one where it lost a horizon."""
    repeats = raw[raw.duplicated("signal_id", keep=False)].groupby("signal_id")
    warnings = []
    for column, (several, part) in _TELLS_CALLS_APART.items():
        if column not in raw:
            continue
        differs = repeats[column].nunique() > 1
        merged = signals[signals["signal_id"].isin(differs.index[differs])]
        if len(merged):
            warnings.append(
                f"Rows that share a key have {several} in {count(len(merged), 'signal')}, and only "
                f"one of each was kept: {places(merged)}. To keep them all, add {part} to key "
                "under [signals]."
            )
    return warnings


def places(signals: pd.DataFrame) -> str:
    lines = zip(signals["source_file"], signals["source_line"], strict=True)
    return listing((f"{file} line {line}" for file, line in lines), most=3)
