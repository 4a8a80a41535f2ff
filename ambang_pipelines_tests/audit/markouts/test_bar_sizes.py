"""Bars longer than a minute, polled quotes, and a market that never shuts. All are synthetic."""

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines import InputError, compute_markouts
from ambang_pipelines_tests.audit.edge.books import sessions_of
from ambang_pipelines_tests.markets import at
from ambang_pipelines_tests.studies import evaluated

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ALWAYS = {"calendar": "24/7"}


def minutes_of(times):
    """Random walks of XYZ and SPY, in which each minute opens at the last one's close."""
    walks = 100 * np.exp(
        np.random.default_rng(0).normal(0, 1e-3, (2, len(times) + 1)).cumsum(axis=1)
    )
    return pd.concat(
        pd.DataFrame({"symbol": symbol, "timestamp": times, "open": walk[:-1], "close": walk[1:]})
        for symbol, walk in zip(["XYZ", "SPY"], walks, strict=True)
    ).reset_index(drop=True)


def coarser(minutes, size, offset="0min"):
    by = ["symbol", pd.Grouper(key="timestamp", freq=size, offset=offset)]
    return minutes.groupby(by).agg(open=("open", "first"), close=("close", "last")).reset_index()


ROUND_THE_CLOCK = minutes_of(pd.date_range("2025-03-01", "2025-03-06 23:59", freq="min", tz="UTC"))
HOURS = coarser(ROUND_THE_CLOCK, "1h")
WEEK = pd.date_range("2025-03-03", "2025-03-08", freq="min", tz="America/New_York")
EXCHANGE = minutes_of(WEEK[WEEK.indexer_between_time("09:30", "15:59")])
EXCHANGE_HOURS = coarser(EXCHANGE, "1h", "30min")


def call_at(*times, zone="UTC"):
    posted = {"posted_at": [at(time, zone) for time in times], "symbol": "XYZ"}
    return pd.DataFrame(posted | {"direction": "BULLISH", "confidence": 0.9})


def move(minutes, start, end, symbol="XYZ", zone="UTC"):
    """From the open of the minute at `start` to the close of the one that ends at `end`."""
    own = minutes[minutes["symbol"] == symbol].set_index("timestamp")
    last = at(end, zone) - pd.Timedelta(minutes=1)
    return 1e4 * (own["close"][last] / own["open"][at(start, zone)] - 1)


@pytest.mark.parametrize(
    ("posted", "horizon", "start", "end"),
    [
        ("03-02 22:30", "4h", "03-02 23:00", "03-03 03:00"),
        ("03-02 22:00", "90m", "03-02 23:00", "03-03 00:00"),
        ("03-02 21:59:59", "24h", "03-02 22:00", "03-03 22:00"),
        ("03-02 22:30", "50h", "03-02 23:00", "03-05 01:00"),
        ("03-02 23:30", "close", "03-03 00:00", "03-04 00:00"),
        ("03-02 22:30", "1d", "03-02 23:00", "03-04 00:00"),
    ],
)
def test_hourly_bars_give_the_minutes_return_over_the_same_instants(posted, horizon, start, end):
    posted, start, end = (f"2025-{time}" for time in (posted, start, end))
    marked = compute_markouts(call_at(posted), HOURS, horizons=[horizon], resolution="1h", **ALWAYS)
    (row,) = marked.itertuples()
    assert (row.horizon, row.status, row.clamped) == (horizon, "ok", False)
    assert (row.t0, row.exit_at) == (at(start, "UTC"), at(end, "UTC"))
    assert row.session == pd.Timestamp(start).normalize()
    own, its = (move(ROUND_THE_CLOCK, start, end, symbol) for symbol in ("XYZ", "SPY"))
    assert (row.signed_bps, row.adjusted_bps) == pytest.approx((own, own - its))


def test_minute_bars_run_across_midnight_and_a_day_ends_with_its_last_minute():
    horizons = ["4h", "close"]
    marked = compute_markouts(
        call_at("2025-03-02 22:30"), ROUND_THE_CLOCK, horizons=horizons, **ALWAYS
    )
    ends = ["2025-03-03 02:32", "2025-03-03 00:00"]
    expected = [move(ROUND_THE_CLOCK, "2025-03-02 22:31", end) for end in ends]
    assert list(marked["signed_bps"]) == pytest.approx(expected)


@pytest.mark.parametrize("stamp", ["open", "close"])
def test_on_an_exchange_the_last_bar_ends_at_the_close_and_a_late_call_waits(tmp_path, stamp):
    bars, zone = EXCHANGE_HOURS.copy(), "America/New_York"
    if stamp == "close":
        bars["timestamp"] += pd.to_timedelta(np.where(bars["timestamp"].dt.hour == 15, 30, 60), "m")
    bars.to_csv(tmp_path / "bars.csv", index=False)
    call_at("2025-03-04 14:45", "2025-03-04 15:45", zone=zone).to_csv(tmp_path / "calls.csv")
    settings = (
        '[signals]\npath = "calls.csv"\n[audit]\nhorizons = ["2h"]\n[bars]\npath = "bars.csv"'
    )
    (tmp_path / "ambang.toml").write_text(f'{settings}\nresolution = "60m"\nstamp = "{stamp}"')
    marked = evaluated(tmp_path, "markouts").markouts
    windows = [("2025-03-04 15:30", "2025-03-04 16:00"), ("2025-03-05 09:30", "2025-03-05 11:30")]
    expected = [move(EXCHANGE, *window, zone=zone) for window in windows]
    assert list(marked["signed_bps"]) == pytest.approx(expected)
    assert (list(marked["clamped"]), list(marked["session"].dt.day)) == ([True, False], [4, 5])

    other = {"open": "close", "close": "open"}[stamp]
    (tmp_path / "ambang.toml").write_text(f'{settings}\nresolution = "1h"\nstamp = "{other}"')
    with pytest.raises(InputError, match=f'stamp = "{stamp}"'):
        evaluated(tmp_path, "markouts")


def test_neither_end_is_more_than_a_bar_away_and_a_bar_that_may_still_come_is_pending():
    gaps = [at(f"2025-03-{time}:00", "UTC") for time in ("02 11", "03 05", "03 06", "04 05")]
    bars = HOURS[~(HOURS["timestamp"].isin(gaps) & (HOURS["symbol"] == "XYZ"))]
    times = ["02 10:30", "03 02:30", "04 01:30", "06 21:30", "06 23:30"]
    marked = compute_markouts(
        call_at(*(f"2025-03-{t}" for t in times)), bars, horizons=["4h"], resolution="1h", **ALWAYS
    )
    assert list(marked["status"]) == ["missing_t0_bar", "missing_exit_bar", "ok", *["pending"] * 2]
    assert (marked["stale_exit"][2], marked["exit_at"][2]) == (True, gaps[3])


@pytest.mark.parametrize(
    ("bars", "settings", "mend"),
    [
        (HOURS, {"resolution": "5m"}, 'resolution = "1h"'),
        (HOURS, {"resolution": "4h"}, 'resolution = "1h"'),
        (HOURS, {"resolution": "minute"}, 'resolution = "1h"'),
        (coarser(ROUND_THE_CLOCK, "8h"), {"resolution": "minute"}, 'resolution = "8h"'),
        (HOURS, {"resolution": "daily"}, "24 bars a day"),
        (HOURS, {"resolution": "1h", "horizons": ["30m"]}, "shorter than a bar"),
        (HOURS, {"resolution": "hourly"}, "no size of bar"),
        (HOURS.drop(columns="open"), {"resolution": "1h"}, 'resolution = "quotes"'),
        (HOURS.assign(high=999, low=1), {"resolution": "quotes"}, "as bars do"),
    ],
)
def test_a_size_that_is_stated_wrongly_gives_no_number(bars, settings, mend):
    with pytest.raises(InputError, match=mend):
        compute_markouts(call_at("2025-03-02 22:30"), bars, **ALWAYS | settings)


@pytest.mark.parametrize("size", ["5min", "1h"])
def test_an_exchanges_long_bars_in_the_wrong_zone_stop(size):
    bars = coarser(EXCHANGE, size, "30min")
    bars["timestamp"] = bars["timestamp"].dt.tz_localize(None)
    call, resolution = call_at("2025-03-04 15:00"), size.removesuffix("in")
    with pytest.raises(InputError, match="really in America/New_York"):
        compute_markouts(call, bars, resolution=resolution, timezone="UTC")
    marked = compute_markouts(call, bars, resolution=resolution, timezone="America/New_York")
    assert marked["status"][0] == "ok"


def polls(prices, zone="UTC"):
    """SPY is polled a second after XYZ, and gains a point each time."""
    rows = [
        (symbol, at(f"2025-03-{time}", zone) + pd.Timedelta(seconds=late), price)
        for n, (time, own) in enumerate(prices.items())
        for symbol, late, price in (("XYZ", 0, own), ("SPY", 1, 100 + n))
    ]
    return pd.DataFrame(rows, columns=["symbol", "timestamp", "price"])


def test_quotes_are_the_first_after_the_call_and_the_first_from_the_target():
    prices = {"02 22:30:07": 50, "02 22:33:00.5": 80, "02 23:32:59": 70, "02 23:40:00": 88}
    quotes = polls(prices | {"03 02:00": 90, "03 09:00": 91})
    calls = call_at("2025-03-02 22:30:07", "2025-03-02 23:00", "2025-03-02 23:39")
    marked = compute_markouts(calls, quotes, horizons=["1h"], resolution="quotes", **ALWAYS)
    assert list(marked["status"]) == ["ok", "missing_t0_bar", "missing_exit_bar"]
    assert (marked["t0"][0], marked["signed_bps"][0]) == (
        quotes["timestamp"][2],
        pytest.approx(1000),
    )
    # The benchmark's quote of the poll that made the call came after the call, by a second.
    assert marked["benchmark_bps"][0] == pytest.approx(300)


def test_a_quote_out_of_hours_is_an_old_price_and_no_entry():
    zone = "America/New_York"
    prices = {"03 18:01": 50, "04 09:32": 60, "04 15:50": 61, "04 16:04": 66, "04 18:00": 66}
    call = call_at("2025-03-03 18:00", zone=zone)
    marked = compute_markouts(call, polls(prices, zone), horizons=["close"], resolution="quotes")
    assert marked["signed_bps"][0] == pytest.approx(1000)


def test_the_edge_test_cuts_a_clock_horizon_at_the_midnights_that_it_crosses():
    calls = call_at("2025-03-02 22:30", "2025-03-04 19:30")
    found = sessions_of(calls, HOURS, ["4h"], resolution="1h", **ALWAYS).query(
        "question == 'calls'"
    )
    pieces = [("02 23:00", "03 00:00"), ("03 00:00", "03 03:00"), ("04 20:00", "05 00:00")]
    own, its = (
        np.array([move(ROUND_THE_CLOCK, f"2025-03-{a}", f"2025-03-{b}", s) for a, b in pieces])
        for s in ("XYZ", "SPY")
    )
    assert list(found["session"].dt.day) == [2, 3, 4]
    assert list(found["gain"]) == pytest.approx((own - its) / 1e4 / 0.02)
    assert list(found["exposure"]) == pytest.approx([25, 25, 50])
