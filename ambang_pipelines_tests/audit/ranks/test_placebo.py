from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx
from scipy.stats import spearmanr, ttest_ind

from ambang_pipelines.audit.markouts.entries import find_entries
from ambang_pipelines.audit.markouts.marking import find_markouts
from ambang_pipelines.audit.ranks.placebo import (
    find_placebo,
    lead_needed,
    overlap_p_value,
    placebo_p_value,
)
from ambang_pipelines.audit.ranks.placebo_books import span_needed
from ambang_pipelines.audit.ranks.tables import PLACEBO, PLACEBO_SHIFTS
from ambang_pipelines.market.bars import Bars, BarsInMemory
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.stamps import MINUTE
from ambang_pipelines.stats.pool import threads
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon

ZONE, GATE = "America/New_York", 0.7
# 70 sessions, with a change of the clocks and two half days.
FIRST, SESSIONS = "2024-10-01", 70


def market_of(resolution, extents=None, holes=()):
    """Random walks with bars missing here and there, a split, a dividend and a delisting."""
    calendar, rng = get_calendar("XNYS"), np.random.default_rng(0)
    first = calendar.session_from(FIRST)
    held = {}
    for symbol, extent in (
        {"SPY": (0, SESSIONS), "AAA": (0, SESSIONS), "BBB": (0, SESSIONS), "END": (0, 45)}
        | (extents or {})
    ).items():
        sessions = [first + n for n in range(*extent) if n not in holes]
        at = calendar.opens[sessions]
        if resolution == "minute":
            minutes = [
                np.arange(calendar.opens[s], calendar.closes[s] + 1, MINUTE) for s in sessions
            ]
            at = np.concatenate(minutes)
            at = at[rng.random(len(at)) < (1 if symbol == "SPY" else 0.4)]
        close, opens = 100 * np.exp(rng.normal(0, 0.002, (2, len(at))).cumsum(axis=1))
        held[symbol] = Bars(symbol, at, close, None if resolution == "closes" else opens)
    bars = BarsInMemory(held, resolution)
    market = Market(bars, Conventions.of(AuditSettings(), bars))
    actions = pd.DataFrame(
        {
            "symbol": ["AAA", "BBB"],
            "ex_date": pd.to_datetime(["2024-11-12", "2024-12-03"]),
            "type": ["split", "dividend"],
            "value": [1.05, 1.5],
        }
    )
    return market.adjusted_by(market.adjustments(actions), actions)


def days():
    calendar = get_calendar("XNYS")
    return pd.DatetimeIndex(calendar.dates[calendar.session_from(FIRST) :][:SESSIONS])


def book(resolution, n=150, among=range(SESSIONS)):
    """Signals by their session's number and their wall-clock minute, on full days."""
    rng = np.random.default_rng(1)
    full_days = [day for day in among if f"{days()[day]:%m-%d}" not in ("11-29", "12-24")]
    return pd.DataFrame(
        {
            "signal_id": range(n),
            "symbol": rng.choice(["AAA", "BBB", "END", "NONE"], n, p=[0.4, 0.4, 0.15, 0.05]),
            "day": rng.choice(full_days, n),
            "minute": rng.integers(540, 958, n) if resolution == "minute" else 480,
            "direction": rng.choice(["BULLISH", "BEARISH"], n),
            "confidence": rng.integers(5, 10, n) / 10,
        }
    )


def marked(signals, market, horizons, shift=0):
    """The markouts of the signals, had they been posted `shift` sessions later."""
    day = days()[(signals["day"] + shift) % SESSIONS]
    posted_at = (day + pd.to_timedelta(signals["minute"].to_numpy(), "min")).tz_localize(ZONE)
    conventions = market.conventions
    moved = signals.assign(posted_at=posted_at)
    entries = find_entries(moved, conventions.calendar, conventions.resolution)
    return find_markouts(entries, [*map(Horizon, horizons)], conventions, market.map_symbols)


def placebo(markouts, market, horizons, pool=map):
    map_symbols = replace(market, pool=pool).map_symbols
    summary, shifts = find_placebo(
        markouts, [*map(Horizon, horizons)], GATE, market.conventions, map_symbols
    )
    return PLACEBO.conform(summary), PLACEBO_SHIFTS.conform(shifts)


@pytest.mark.parametrize(
    ("resolution", "horizon", "nearest"),
    [("minute", "1h", 11), ("minute", "5d", 16), ("daily", "close", 11), ("closes", "1d", 12)],
)
def test_a_moved_book_is_the_markouts_of_signals_posted_later(resolution, horizon, nearest):
    market, signals = market_of(resolution), book(resolution)
    markouts = marked(signals, market, [horizon])
    summary, shifts = placebo(markouts, market, [horizon])
    rho, gate = (
        shifts[shifts.estimand == name].set_index("shift_sessions")
        for name in ("spearman", "gate_mean_bps")
    )
    assert rho.index.tolist() == list(range(nearest, SESSIONS - nearest + 1))
    assert summary["span_sessions"].tolist() == [SESSIONS] * 2

    priced = signals[signals.signal_id.isin(markouts.dropna(subset="adjusted_bps").signal_id)]
    for shift in (nearest, nearest + 31, nearest + 32, SESSIONS - nearest):
        moved = marked(priced, market, [horizon], shift).dropna(subset="adjusted_bps")
        gated = moved.loc[moved.confidence >= GATE, "adjusted_bps"]
        assert (rho.n[shift], gate.n[shift]) == (len(moved), len(gated))
        assert rho.estimate[shift] == approx(spearmanr(moved.confidence, moved.adjusted_bps)[0])
        assert gate.estimate[shift] == approx(gated.mean(), abs=1e-4)


def test_timing_stands_out_from_the_moved_books():
    market = market_of("daily")
    signals = book("daily")
    outcome = marked(signals, market, ["1d"]).set_index("signal_id")["adjusted_bps"]
    signals["confidence"] = np.where(outcome[signals.signal_id] > 0, 0.9, 0.5)
    summary, shifts = placebo(marked(signals, market, ["1d"]), market, ["1d"])
    rho, moved = summary.iloc[0], shifts.loc[shifts.estimand == "spearman", "estimate"]
    assert (rho.p_value, rho.n_shifts, rho.independent_shifts) == (1 / 48, 47, 23.5)
    assert rho.overlap_p_value < 1e-4
    assert (rho.placebo_mean, rho.placebo_sd) == approx((moved.mean(), moved.std(ddof=0)))


def test_order_threads_and_other_horizons_change_no_bit():
    market, horizons = market_of("minute"), ["30m", "1h", "close", "1d", "2d", "5d"]
    markouts = marked(book("minute"), market, horizons)
    with threads(3) as pool:
        together = placebo(markouts.sample(frac=1, random_state=0), market, horizons, pool)
    for horizon in ("1h", "5d"):
        for whole, alone in zip(together, placebo(markouts, market, [horizon]), strict=True):
            part = whole[whole.horizon == horizon].reset_index(drop=True)
            assert_frame_equal(part, alone, check_exact=True)


def test_a_long_span_keeps_a_tenth_clear_before_the_real_book():
    market = market_of("daily", dict.fromkeys(["SPY", "AAA", "BBB"], (-430, SESSIONS)))
    _, shifts = placebo(marked(book("daily"), market, ["5d"]), market, ["5d"])
    assert set(shifts["shift_sessions"]) == set(range(5 + 11, 500 - 5 - 50))


@pytest.mark.parametrize(
    ("shifts", "window", "span"),
    [(47, 1, 12 + 47 + 1 + 10), (429, 5, 16 + 429 + 5 + 49), (430, 5, 16 + 430 + 5 + 50)],
)
def test_the_span_needed_is_the_shortest_with_that_many_shifts(shifts, window, span):
    assert span_needed(shifts, window) == span


def test_one_long_history_does_not_stretch_the_span():
    market = market_of("daily", {"SPY": (-900, SESSIONS), "END": (-900, SESSIONS)})
    summary, _ = placebo(marked(book("daily"), market, ["1d"]), market, ["1d"])
    assert summary["span_sessions"].tolist() == [SESSIONS] * 2


def test_books_moved_into_a_hole_are_left_out():
    market = market_of("daily", holes=range(45, 60))
    markouts = marked(book("daily", among=[2]), market, ["close"])
    summary, shifts = placebo(markouts, market, ["close"])
    assert summary[["n_shifts", "n_left_out"]].to_numpy().tolist() == [[34, 15]] * 2
    assert not shifts["shift_sessions"].between(43, 57).any()


@pytest.mark.parametrize("case", ["short bars", "nothing priced", "no signals"])
def test_with_no_book_to_move_there_is_no_p_value(case):
    market, signals = market_of("daily"), book("daily", among=range(10))
    if case == "short bars":
        cutoff = int(market.conventions.calendar.day_starts(days()[[20]])[0])
        market = replace(market, conventions=replace(market.conventions, cutoff=cutoff))
    else:
        signals = signals[signals.symbol == ("NONE" if case == "nothing priced" else "")]
    summary, shifts = placebo(marked(signals, market, ["1d"]), market, ["1d"])
    assert summary["n_shifts"].tolist() == [0, 0]
    assert summary[["p_value", "overlap_p_value", "placebo_mean"]].isna().all(axis=None)
    assert shifts.empty


@pytest.mark.parametrize(
    ("real", "moved", "p"),
    [
        (9, [-1, 0, 1, 0], 1 / 5),
        (-9, [-1, 0, 1, 0], 1 / 5),
        (0, [10, 11, 9, 10], 1 / 5),
        (2, [-3, 3, -2, 0], 4 / 5),
        (0.1, [np.float32(0.1)] * 99, 1),
    ],
)
def test_the_p_value_is_a_rank_by_distance_from_the_mean(real, moved, p):
    assert placebo_p_value(real, np.array(moved, dtype=float)) == p


def test_the_overlap_p_value_is_students_t_for_one_more_draw():
    moved = np.random.default_rng(0).normal(size=12)
    p = overlap_p_value(2.5 - moved.mean(), moved.std(), 12)
    assert p == approx(ttest_ind([2.5], moved).pvalue)
    assert lead_needed(p, moved.std(), 12) == approx(2.5 - moved.mean())
    assert overlap_p_value(2.5, 1.0, 1.5) == 1
