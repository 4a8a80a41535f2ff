"""A small summary of the calls and returns that a lock has been shown, and what has changed since.

1. The calls are cut into stretches of posting time, each within a month. A stretch keeps a hash of
   the claim's calls, a bit for each that says whether its return is counted, and two sums of those
   returns. So later calls, and returns that come late, change no stretch: they start new ones.
2. Calls must be the same to the last digit. But a log can lag, so a stretch in the latest two
   sessions may still grow. It is recorded again once it is older.
3. Prices get rounded and revised, so returns may drift by a tenth of the holdout's standard error.
"""

import base64
import hashlib
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ambang_pipelines.market.stamps import DAY, Dates, Flags, Floats, Stamps, to_stamps

Stretch = Mapping[str, Any]
STRETCH_KEY = ("after", "until", "recent", "calls", "counted")

_RECENT_SESSIONS = 2
_DRIFT_IN_ERRORS = 0.1
# Rounding a price to a cent must pass, however calm the returns are.
_LEAST_SPREAD_BPS = 20.0
_MOST_MOVED = 0.01


@dataclass(frozen=True)
class Change:
    """`version` tells one changed version of the data from another."""

    reason: str
    version: str


@dataclass(frozen=True, eq=False)
class HorizonCalls:
    """One horizon's calls, in an order that no id, file or other column has a part in.

    `derived` calls are a strategy's. A revised bar may add or drop one, so only their returns bind.
    """

    values: np.ndarray
    session: Dates
    entered: Flags
    claimed: Flags
    bps: Floats
    derived: bool

    @classmethod
    def of(cls, markouts: pd.DataFrame, claimed: Flags, *, derived: bool) -> Self:
        codes, symbols = pd.factorize(markouts["symbol"])
        hashes = b"".join(hashlib.sha256(symbol.encode()).digest()[:8] for symbol in symbols)
        columns = [
            to_stamps(markouts["posted_at"]),
            np.frombuffer(hashes, "<i8")[codes],
            (markouts["direction"] == "BULLISH").to_numpy(),
            np.round(markouts["confidence"].fillna(-1).to_numpy(float) * 1e9),
        ]
        values = np.column_stack([column.astype("<i8") for column in columns])
        order = np.lexsort(values.T[::-1])
        # A terminal print moves with every new bar.
        bps = markouts["adjusted_bps"].where(markouts["status"] == "ok").to_numpy(float)
        session, entered = markouts["session"].to_numpy(), markouts["t0_price_raw"].notna()
        entered = entered.to_numpy()[order]
        return cls(values[order], session[order], entered, claimed[order], bps[order], derived)

    @cached_property
    def posted(self) -> Stamps:
        return np.ascontiguousarray(self.values[:, 0])

    @cached_property
    def _priced_before(self) -> np.ndarray:
        return np.append(0, np.cumsum(~np.isnan(self.bps)))

    def unrecorded(self, recorded: Sequence[Stretch], *, returns: bool = True) -> list[Stretch]:
        """Returns the stretches to add, so that each call up to the last entered is in one."""
        if not self.entered.any():
            return []
        latest = np.unique(self.session[self.entered])[-_RECENT_SESSIONS:]
        recent = self.posted >= self.posted[self.session >= latest[0]][0]
        unknown = self.posted <= self.posted[self.entered][-1]
        uncounted = self.claimed & ~np.isnan(self.bps) & returns
        for stretch, rows, counted in self._matched(recorded):
            span = self._span(stretch)
            unknown[span] &= stretch["recent"] & ~recent[span]
            uncounted[rows if counted is None else counted] = False

        part = self.posted.astype("M8[ns]").astype("M8[M]").astype(int) * 2 + recent
        new = []
        for wanted in (uncounted, unknown):
            at = np.flatnonzero(wanted)
            for rows in np.split(at, np.flatnonzero(np.diff(part[at])) + 1) if len(at) else ():
                new.append(self._stretch(rows, uncounted, recent=bool(recent[rows[0]])))
                unknown[self._span(new[-1])] = uncounted[rows] = False
        return new

    def change(
        self, recorded: Sequence[Stretch], start: pd.Timestamp, *, split: bool
    ) -> Change | None:
        """Returns what has changed in the holdout, which is the sessions from `start`.

        Where the holdout comes from a `split` of the rows, the number of earlier ones counts too.
        """
        holdout = self.session >= start
        # Its first calls may be the ones that are gone. They were posted up to a day or two before.
        since = self.posted[holdout].min(initial=start.value - 2 * DAY)
        matched = list(self._matched(recorded))
        seen = [match for match in matched if _stamp(match[0]["until"]) >= since]
        other = [stretch for stretch, _, kept in seen if kept is None]
        if other and not self.derived:
            first, last = min(s["first"] for s in other), max(s["until"] for s in other)[:10]
            return Change(
                f"Calls that were posted from {first} to {last} have been changed, added or "
                "removed since their outcomes were shown.",
                self._hash(np.concatenate([rows for _, rows, kept in matched if kept is None])),
            )
        if self._has_drifted(seen, holdout & self.claimed & ~np.isnan(self.bps)):
            return Change("The holdout's returns have changed since they were shown.", "returns")
        if split and any(self._has_moved(stretch) for stretch in recorded if not stretch["recent"]):
            return Change(
                "Earlier calls or their prices have been added or removed since it was first "
                "judged, which moves its holdout.",
                "split",
            )
        return None

    def _matched(
        self, recorded: Sequence[Stretch]
    ) -> Iterator[tuple[Stretch, np.ndarray, np.ndarray | None]]:
        """Yields each stretch with today's calls, and those it counted, if they are the same."""
        for stretch in recorded:
            rows = self._rows(stretch)
            if self._hash(rows) == stretch["calls"]:
                packed = zlib.decompressobj().decompress(
                    base64.b64decode(stretch["counted"]), len(rows) + 1
                )
                bits = np.unpackbits(np.frombuffer(packed, np.uint8), count=len(rows))
                yield stretch, rows, rows[bits == 1]
            elif not (stretch["recent"] and len(rows) > stretch["n"]):
                yield stretch, rows, None

    def _has_drifted(self, seen: Sequence[tuple[Stretch, Any, Any]], held: Flags) -> bool:
        """Returns whether the mean has moved, or the returns' slope on confidence."""
        total, weighted = sum(
            (
                self._sums(rows if counted is None else counted) - stretch["sums"]
                for stretch, rows, counted in seen
                if stretch["sums"]
            ),
            np.zeros(2),
        )
        if not held.any():
            return bool(total)
        bps, confidence = self.bps[held], self.values[held, 3] / 1e9
        spread = max(1.4826 * np.median(abs(bps - np.median(bps))), _LEAST_SPREAD_BPS)
        most = _DRIFT_IN_ERRORS * spread * np.sqrt(len(bps))
        slope = weighted - confidence.mean() * total
        return bool(abs(total) > most or abs(slope) > most * max(confidence.std(), 0.01))

    def _has_moved(self, stretch: Stretch) -> bool:
        n = self._count_until(stretch["until"])
        lost = stretch["n_priced_until"] - self._priced_before[n]
        return bool(max(abs(n - stretch["n_until"]), lost) > _MOST_MOVED * len(self.bps))

    def _stretch(self, wanted: np.ndarray, uncounted: Flags, *, recent: bool) -> Stretch:
        before = np.searchsorted(self.posted, self.posted[wanted[0]])
        # It reaches back to the call before it, so that none can be slipped in between two.
        after = _text(self.posted[before - 1]) if before else None
        span = {"after": after, "until": _text(self.posted[wanted[-1]])}
        rows, n_until = self._rows(span), self._count_until(str(span["until"]))
        counted = uncounted[rows]
        return span | {
            "first": _text(self.posted[wanted[0]])[:10],
            "recent": recent,
            "n": len(rows),
            "calls": self._hash(rows),
            "counted": base64.b64encode(zlib.compress(np.packbits(counted).tobytes())).decode(),
            "sums": self._sums(rows[counted]).round(3).tolist() if counted.any() else None,
            "n_until": n_until,
            "n_priced_until": int(self._priced_before[n_until]),
        }

    def _rows(self, stretch: Stretch) -> np.ndarray:
        """Returns the claim's calls in it."""
        span = self._span(stretch)
        return span.start + np.flatnonzero(self.claimed[span])

    def _span(self, stretch: Stretch) -> slice:
        first = self._count_until(stretch["after"]) if stretch["after"] else 0
        return slice(first, self._count_until(stretch["until"]))

    def _count_until(self, time: str) -> int:
        return int(np.searchsorted(self.posted, _stamp(time), side="right"))

    def _hash(self, rows: np.ndarray) -> str:
        return hashlib.sha256(self.values[rows].tobytes()).hexdigest()[:16]

    def _sums(self, rows: np.ndarray) -> Floats:
        bps = np.nan_to_num(self.bps[rows])
        return np.array([bps.sum(), (bps * self.values[rows, 3] / 1e9).sum()])


def _text(stamp: int) -> str:
    return str(np.datetime_as_string(np.datetime64(int(stamp), "ns"), "us"))


def _stamp(text: str) -> int:
    return int(np.datetime64(text, "ns").astype(np.int64))
