"""When a call's author closed it, as the columns `CLOSED_AT` and `PARTIAL_CLOSES` hold that.

A call is one row however it was closed, so no later row changes its id or its size. A buy of 10
that is sold as 4 on Monday and 6 on Friday has a partial close of 0.4, and is closed on Friday.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ambang_pipelines.signals.tables import CLOSED_AT, PARTIAL_CLOSES

SHARE = "share"
# Shares don't add up exactly: 0.1 + 0.2 sells all of 0.3.
DUST = 1e-9


class Close(NamedTuple):
    """By `at`, in microseconds since 1970, the share `done` of the call had been closed in all."""

    at: int
    done: float


Closes = tuple[Close, ...]


def microseconds(times: pd.Series) -> list[int]:
    """Returns these times, none of which is null, as `Close` counts them."""
    return times.dt.as_unit("us").astype("int64").tolist()


def closes_of(calls: pd.DataFrame) -> dict[int, Closes]:
    """Returns the closes, in time order, of each call that has any, by its place in the frame."""
    found: dict[int, Closes] = {}
    if PARTIAL_CLOSES in calls:
        texts = calls[PARTIAL_CLOSES].reset_index(drop=True).dropna()
        found = {place: _parsed(text) for place, text in zip(texts.index, texts, strict=True)}
    if CLOSED_AT in calls and calls[CLOSED_AT].notna().any():
        last = calls[CLOSED_AT].reset_index(drop=True).dropna()
        for place, at in zip(last.index, microseconds(last), strict=True):
            found[place] = (*found.get(place, ()), Close(at, 1.0))
    return found


def close_columns(closes: dict[int, Closes], index: pd.Index) -> dict[str, pd.Series]:
    """Returns the two columns for the calls of `index`. It is the reverse of `closes_of`."""
    last = np.full(len(index), np.datetime64("NaT", "us"))
    partial = np.full(len(index), None)
    for place, own in closes.items():
        if own and own[-1].done == 1:
            last[place] = np.datetime64(own[-1].at, "us")
        parts = [close for close in own if close.done < 1]
        if parts:
            partial[place] = _text(parts)
    return {
        CLOSED_AT: pd.Series(last, index).dt.tz_localize("UTC"),
        PARTIAL_CLOSES: pd.Series(partial, index, dtype="str"),
    }


def parts_of(calls: pd.DataFrame) -> pd.DataFrame:
    """Returns a row for each part of each call, under the call's label, in the order closed.

    `CLOSED_AT` is the part's own, and null for what is still open. A call's `SHARE`s add up to 1.
    """
    if PARTIAL_CLOSES not in calls or calls[PARTIAL_CLOSES].isna().all():
        return calls.assign(**{SHARE: 1.0})
    closes = closes_of(calls)
    places: list[int] = []
    times: list[int | None] = []
    shares: list[float] = []
    for place in range(len(calls)):
        before = 0.0
        for at, done in (*closes.get(place, ()), (None, 1.0)):
            if done > before:
                places.append(place)
                times.append(at)
                shares.append(done - before)
            before = done
    closed_at = pd.DatetimeIndex(np.array(times, "datetime64[us]"), tz="UTC")
    return calls.iloc[places].assign(**{CLOSED_AT: closed_at, SHARE: shares})


def _text(closes: Sequence[Close]) -> str:
    return json.dumps([[f"{np.datetime64(at, 'us')}Z", done] for at, done in closes])


def _parsed(text: str) -> Closes:
    return tuple(
        Close(int(np.datetime64(at.removesuffix("Z"), "us").astype(np.int64)), done)
        for at, done in json.loads(text)
    )
