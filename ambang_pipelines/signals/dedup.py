"""Rows that share a processing key collapse to one: the latest `updated_at`, else the last row."""

import pandas as pd

from ambang_pipelines.market.bars import Resolution
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.stamps import to_stamps
from ambang_pipelines.market.t0 import calendar_t0
from ambang_pipelines.signals.tables import LOGGED, OWN_HORIZON
from ambang_pipelines.wording import count, listing


def dedup(raw: pd.DataFrame) -> pd.DataFrame:
    """One row per `signal_id`, in time order. `raw` is in file-name order."""
    if "updated_at" in raw:
        raw = raw.sort_values("updated_at", kind="stable", na_position="first")
    kept = raw.drop_duplicates("signal_id", keep="last")
    return kept.sort_values(["posted_at", "signal_id"], ignore_index=True)


def dedup_warnings(
    raw: pd.DataFrame, signals: pd.DataFrame, calendar: Calendar, resolution: Resolution
) -> list[str]:
    """Where collapsing lost a symbol, or let in a revision made with hindsight."""
    repeats = raw[raw.duplicated("signal_id", keep=False)].groupby("signal_id")
    said = [name for name in ("direction", "confidence", LOGGED) if name in raw]
    differ = repeats[["symbol", *said, *raw.filter([OWN_HORIZON])]].nunique() > 1
    merged = signals[signals["signal_id"].isin(differ.index[differ["symbol"]])]
    at_several = differ.index[differ.filter([OWN_HORIZON]).any(axis="columns")]
    shortened = signals[signals["signal_id"].isin(at_several)]
    changed = differ.index[differ[said].any(axis="columns")]
    late = _revised_after_t0(signals[signals["signal_id"].isin(changed)], calendar, resolution)
    notes = {
        f"Rows that share a key name different symbols in {count(len(merged), 'signal')}, and only "
        f"one of each was kept: {places(merged)}. If a post can call several symbols, add the "
        "symbol to key under [signals].": len(merged),
        f"Rows that share a key have different horizons in {count(len(shortened), 'signal')}, and "
        f"only one of each was kept: {places(shortened)}. To keep them all, add the horizon's "
        "column to key under [signals].": len(shortened),
        f"A revision dated after T0 changed the confidence or direction of "
        f"{count(len(late), 'signal')}: {places(late)}. The revision is what is audited, and it "
        "may have known the outcome.": len(late),
    }
    return [note for note, applies in notes.items() if applies]


def _revised_after_t0(
    signals: pd.DataFrame, calendar: Calendar, resolution: Resolution
) -> pd.DataFrame:
    if "updated_at" not in signals:
        return signals[:0]
    signals = signals[signals["funnel_stage"].isin(["equities", "non_directional"])]
    t0, _ = calendar_t0(to_stamps(signals["posted_at"]), calendar, resolution)
    return signals[to_stamps(signals["updated_at"]) > t0]


def places(signals: pd.DataFrame) -> str:
    lines = zip(signals["source_file"], signals["source_line"], strict=True)
    return listing((f"{file} line {line}" for file, line in lines), most=3)
