"""The placebo test: would the same calls have done as well on other days?

1. The *book* is a horizon's priced signals. Its *span* is the sessions on which most of it has
   bars, and in any case those on which it was traded.
2. Move the whole book k sessions later, wrapping within the span. Symbol, time of day, direction
   and confidence stay, and so do reposts, overlaps and any lasting taste for certain stocks.
3. Price it as the markouts were priced, and take ρ and the gate's mean. Do so for every k beyond
   the horizon plus 10, but for those that wrap round to just before the real book.
4. The p-value is the real value's rank among these, by distance from the mean of them all.
5. Books moved by k and by k + 1 share most of their windows, so 600 of them at `20d` are worth
   about 30 independent ones, and the rank runs small too often. A second p-value allows for that.

A book of more than `approximate_above` rows takes only every second, third or further shift, as
long as that leaves enough of them for any claim.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from ambang_pipelines.audit.markouts.marking import MapSymbols
from ambang_pipelines.audit.ranks.labels import GATE_MEAN, RHO
from ambang_pipelines.audit.ranks.placebo_books import Book, Moved, find_books
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.stamps import Flags, Floats, Indices
from ambang_pipelines.stats.bootstrap import exact_mean, percentile_interval
from ambang_pipelines.stats.ranks import levels_of, spearman, spearman_by_counting, spearman_of_each
from ambang_pipelines.study.horizons import Horizon

# Horizons priced in one reading of the bars: each holds 4 bytes per slot and session.
_HORIZONS_AT_ONCE = 4


def find_placebo(
    markouts: pd.DataFrame,
    horizons: Sequence[Horizon],
    gate: float,
    conventions: Conventions,
    map_symbols: MapSymbols,
    approximate_above: float = math.inf,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns the `placebo` and `placebo_shifts` tables of these horizons."""

    def test_together(some: Sequence[Horizon]) -> list[tuple[dict[str, Any], pd.DataFrame]]:
        books = find_books(markouts, some, conventions, map_symbols)
        books = [book.sampled() if len(book.rows) > approximate_above else book for book in books]
        return [test for book in books for test in _test(book, gate)]

    starts = range(0, len(horizons), _HORIZONS_AT_ONCE)
    tests = [test for at in starts for test in test_together(horizons[at : at + _HORIZONS_AT_ONCE])]
    summaries, shifts = zip(*tests, strict=True)
    return pd.DataFrame(summaries), pd.concat(shifts, ignore_index=True)


def placebo_p_value(real: float, moved: Floats) -> float:
    """Returns the share of all books, the real one too, that lie as far from their mean as it."""
    if np.isnan(real) or not len(moved):
        return np.nan
    books = np.append(real, moved)
    distance = np.abs(books - exact_mean(books))
    # Moved books are priced in single precision: one that close to the real book ties with it.
    return float(np.mean(distance >= distance[0] - 1e-6 * np.abs(books).max()))


def overlap_p_value(lead: float, sd: float, independent: float) -> float:
    """Returns Student's t for one more draw, `lead` from the mean of so many `independent` ones."""
    if np.isnan(lead):
        return np.nan
    if independent < 2 or lead == 0:
        return 1.0
    spread = _predictive(sd, independent)
    return float(2 * stdtr(independent - 1, -abs(lead) / spread)) if spread else 0.0


def lead_needed(p_value: float, sd: float, independent: float) -> float:
    """Returns the lead over the moved books at which `overlap_p_value` is this."""
    return float(stdtrit(independent - 1, 1 - p_value / 2) * _predictive(sd, independent))


def _predictive(sd: float, n: float) -> float:
    """Returns, from the population deviation of n draws, that of one more about their mean."""
    return sd * math.sqrt((n + 1) / (n - 1))


def _test(book: Book, gate: float) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Yields, for each estimand, its row of `placebo` and its rows of `placebo_shifts`."""
    confidence, real_bps = book.rows[["confidence", "adjusted_bps"]].to_numpy(float).T
    gated, levels = confidence >= gate, levels_of(confidence)
    batches = [_measure(books, levels, gated) for books in book.moved()]
    rho, n, gate_mean, n_gated = np.hstack([np.empty((4, 0)), *batches])

    for estimand, real, rows, moved, priced in (
        (RHO, spearman(confidence, real_bps), len(real_bps), rho, n),
        (GATE_MEAN, exact_mean(real_bps[gated]), gated.sum(), gate_mean, n_gated),
    ):
        # A book that has lost most of its rows is another, noisier book.
        kept = ~np.isnan(moved) & (2 * priced >= rows)
        key = {"horizon": book.horizon, "estimand": estimand}
        counts = {"n_left_out": int((~kept).sum()), "span_sessions": len(book.span)}
        counts["shift_step"] = book.step
        shifts = {
            "shift_sessions": np.array(book.shifts, dtype=int)[kept],
            "n": priced[kept].astype(int),
            "estimate": moved[kept],
        }
        yield key | _summary(real, moved[kept], book) | counts, pd.DataFrame(key | shifts)


def _summary(real: float, moved: Floats, book: Book) -> dict[str, float]:
    mean, (low, high) = exact_mean(moved), percentile_interval(moved)
    sd = math.sqrt(exact_mean((moved - mean) ** 2))
    independent = len(moved) / max((book.horizon.window + 1) / book.step, 1)
    return {
        "estimate": real,
        "placebo_mean": mean,
        "placebo_sd": sd,
        "placebo_low": low,
        "placebo_high": high,
        "p_value": placebo_p_value(real, moved),
        "overlap_p_value": overlap_p_value(real - mean, sd, independent),
        "n_shifts": len(moved),
        "independent_shifts": independent,
    }


def _measure(books: Moved, levels: Indices, gated: Flags) -> Floats:
    """Returns each moved book's ρ and priced rows, and the gate's mean and priced rows."""
    bps = books.adjusted_bps
    if books.levels is None:
        rho = spearman_of_each(levels, bps)
    else:
        rho = spearman_by_counting(levels, books.levels)
    priced = ~np.isnan(bps)
    n_gated = priced[:, gated].sum(axis=1)
    with np.errstate(invalid="ignore"):
        gate_mean = np.nansum(bps[:, gated], axis=1, dtype=np.float64) / n_gated
    return np.array([rho, priced.sum(axis=1), gate_mean, n_gated])
