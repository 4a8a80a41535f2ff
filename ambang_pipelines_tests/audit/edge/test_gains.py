"""Weights, pieces and gains."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ttest_1samp

from ambang_pipelines import InputError, compute_edge
from ambang_pipelines.audit.answer import QUESTIONS
from ambang_pipelines_tests.audit.edge.books import (
    DAILY,
    book,
    long_bars,
    plain_gains,
    sessions_of,
    with_earlier,
)
from ambang_pipelines_tests.markets import at, flat
from ambang_pipelines_tests.planted import DAYS, calls, row_of, walks

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
KEY = ["source", "question", "horizon", "session"]
few = settings(max_examples=6)
seeds = st.integers(0, 10**6)


def pooled(sessions, question, horizon):
    return sessions.query("source.isna() and question == @question and horizon == @horizon")


@pytest.mark.parametrize("with_opens", [False, True])
def test_every_gain_agrees_with_a_plain_loop(with_opens):
    closes = walks(90, [0.5, 1.8, 1.0], seed=1)
    closes["ZC"] = closes["SPY"] * 0.7 * (1 + 1e-4 * np.sin(np.arange(90)))  # σ at its floor
    closes.iloc[[30, 70, 71], 1] = np.nan
    opens = closes * np.random.default_rng(2).normal(1, 0.003, closes.shape) if with_opens else None
    signals = book(closes, 150, seed=3)
    signals.loc[:4, "symbol"] = "SPY"
    found = sessions_of(signals, long_bars(closes, opens))
    for question in ("confidence", "calls", "gate"):
        for days in (1, 5):
            expected = plain_gains(signals, closes, opens, days, question)
            rows = pooled(found, question, f"{days}d")
            assert list(rows["session"]) == list(expected)
            np.testing.assert_allclose(rows[["gain", "exposure"]], [*expected.values()], atol=1e-7)
            gain, exposure = np.array(list(expected.values())).T
            unit = 1e3 if question == "confidence" else 1e4
            assert rows["t"].iloc[-1] == pytest.approx(ttest_1samp(gain, 0).statistic)
            assert rows["estimate_bps"].iloc[-1] == pytest.approx(
                unit * gain.sum() / exposure.sum()
            )
    own = found.query("source == 'b' and question == 'confidence' and horizon == '5d'")
    expected = plain_gains(signals[signals["model"] == "b"], closes, opens, 5, "confidence")
    np.testing.assert_allclose(own[["gain", "exposure"]], [*expected.values()], atol=1e-7)


def minute_bars(stock):
    prices = {"XYZ": stock, "SPY": flat("2025-03-03", "2025-03-05")}
    rows = [(s, at(time), p, p) for s, each in prices.items() for time, p in each.items()]
    return pd.DataFrame(rows, columns=["symbol", "timestamp", "open", "close"])


def test_minute_bars_are_cut_at_the_closes_and_a_dividend_is_no_loss():
    stock = flat("2025-03-03", "2025-03-03") | flat("2025-03-04", "2025-03-05", 103.0)
    stock |= {"2025-03-03 11:01": 101.0, "2025-03-03 16:00": 102.0}
    call = {"posted_at": [at("2025-03-03 10:00:30")], "symbol": "XYZ", "direction": "BEARISH"}
    paid = pd.DataFrame([["XYZ", "2025-03-04", "dividend", 2.0]], None, ACTION)
    found = sessions_of(
        pd.DataFrame(call | {"confidence": 0.9}),
        minute_bars(stock),
        ["1h", "close", "1d", "5d"],
        paid,
        resolution="minute",
        prices="raw",
    )
    expected = {"1h": [0.01], "close": [0.02], "1d": [0.02, 0.03], "5d": [0.02, 0.03, 0]}
    for (horizon, moves), n_pieces in zip(expected.items(), [1, 1, 2, 6], strict=True):
        rows = pooled(found, "calls", horizon)
        assert list(rows["gain"]) == pytest.approx([-move / 0.02 for move in moves])
        assert list(rows["exposure"]) == pytest.approx([1 / 0.02 / n_pieces] * len(moves))


ACTION = ["symbol", "ex_date", "type", "value"]


def test_a_session_that_is_not_over_gives_no_piece_and_a_thin_one_gives_its_last_trade():
    stock = {"2025-03-03 10:01": 100.0, "2025-03-03 13:00": 104.0, "2025-03-04 12:00": 110.0}
    call = {"posted_at": [at("2025-03-03 10:00:30")], "symbol": "XYZ", "direction": "BULLISH"}
    signals = pd.DataFrame(call | {"confidence": 0.9})
    found = sessions_of(signals, minute_bars(stock), ["1d"], resolution="minute")
    assert list(pooled(found, "calls", "1d")["gain"]) == pytest.approx([0.04 / 0.02])


def test_a_gain_across_a_reused_ticker_is_left_out():
    closes = pd.DataFrame({"SPY": 100.0, "ZA": 10.0, "ZB": 10.0}, DAYS[:14])
    closes["ZA"] = [10, 11, *[np.nan] * 8, 40, 42, 42, 42]
    found = sessions_of(calls([0], "ZA", 0.9), long_bars(closes), ["11d"])
    rows = pooled(found, "calls", "11d")
    assert list(rows["session"]) == [DAYS[1], DAYS[11]]
    assert list(rows["gain"]) == pytest.approx([0.1 / 0.02, 0.05 / 0.02])


@few
@given(seeds, st.integers(5, 45))
def test_nothing_after_a_session_changes_the_gains_up_to_it(seed, last):
    closes = walks(50, [0.5, 1.5], seed=seed)
    closes.iloc[last : last + 2, 1] = np.nan
    opens, signals = closes * 0.999, book(closes, 120, seed=seed, first=3)
    signals = pd.concat([signals, calls([0, 0], "ZB", 0.6, model=["a", "b"])], ignore_index=True)
    signals["post_external_id"] = signals.index
    known = signals[signals["posted_at"] < str(DAYS[last + 1].date())]
    then = sessions_of(known, long_bars(closes[: last + 1], opens[: last + 1]))
    now = sessions_of(signals, long_bars(closes, opens))
    # Which exits are missing is as of today: a halt may have ended since.
    # So are the symbols that the guards look at.
    of_today = ["n_no_exit", "cautious_low_bps", "n_held", "lopsided"]
    now, then = (each.drop(columns=of_today) for each in (now, then))
    pd.testing.assert_frame_equal(
        now[now["session"] <= DAYS[last]].reset_index(drop=True), then, check_exact=True
    )


@few
@given(seeds)
def test_flipping_every_side_negates_the_gains_and_the_order_of_rows_changes_nothing(seed):
    closes = walks(40, [0.5, 1.5], seed=seed)
    signals, bars = book(closes, 100, seed=seed), long_bars(closes)
    found = sessions_of(signals, bars)
    shuffled = sessions_of(*(each.sample(frac=1, random_state=seed) for each in (signals, bars)))
    pd.testing.assert_frame_equal(shuffled, found, check_exact=True)
    other_side = signals["direction"].map({"BULLISH": "BEARISH", "BEARISH": "BULLISH"})
    flipped = sessions_of(signals.assign(direction=other_side), bars)
    pd.testing.assert_frame_equal(flipped[KEY], found[KEY])
    np.testing.assert_allclose(flipped["gain"], -found["gain"], atol=1e-12)
    np.testing.assert_allclose(flipped["exposure"], found["exposure"], atol=1e-12)


def test_the_source_is_the_first_usual_column_unless_another_is_named():
    closes = walks(30, [1.0], seed=0)
    signals = book(closes, 40, seed=0).assign(agent="x", desk=[7, None] * 20)

    def sources(frame, **named):
        return set(compute_edge(frame, long_bars(closes), **DAILY, **named)["source"].dropna())

    assert sources(signals) == {"a", "b"}
    assert sources(signals.drop(columns="model")) == {"x"}
    assert sources(signals.drop(columns=["model", "agent"])) == set()
    assert sources(signals, source="desk") == {"7", "(no value)"}
    with pytest.raises(InputError, match=r'(?s)names "dsk".*desk'):
        sources(signals, source="dsk")


def test_a_verdict_takes_fifteen_sessions_even_for_gains_that_never_vary():
    def verdict(sessions, direction):
        closes = pd.DataFrame({"SPY": 100.0, "ZA": 1.01 ** np.arange(sessions)}, DAYS[:sessions])
        signals = calls(range(sessions), "ZA", 0.9, direction)
        # The earlier prices end too soon to move σ.
        closes = with_earlier(closes)
        closes.iloc[180:250, 1] = np.nan
        edge = compute_edge(signals, long_bars(closes), horizons=["1d"], **DAILY)
        return row_of(edge, question="calls")

    short, long, wrong = verdict(15, "BULLISH"), verdict(16, "BULLISH"), verdict(16, "BEARISH")
    assert (short.verdict, long.verdict, wrong.verdict) == ("too_short", "positive", "negative")
    assert np.isnan(short.low_bps)
    assert (long.estimate_bps, long.first_cleared) == (pytest.approx(100), DAYS[15])


# Computed by separate programs: n_sessions, t, bar, estimate_bps, low_bps and high_bps.
DESK = {
    ("all", "confidence", "1d"): (38, -0.81, 3.52, -4.84, -27.19, 15.93),
    ("all", "confidence", "5d"): (42, -1.16, 3.49, -11.91, -48.12, 24.76),
    ("all", "calls", "1d"): (38, 0.34, 3.52, 1.80, -17.12, 21.05),
    ("all", "gate", "5d"): (42, -1.32, 3.49, -34.72, -129.13, 58.22),
    ("claude", "confidence", "1d"): (23, 1.66, 4.84, 30.85, -83.78, 111.16),
}


def test_a_real_desk_on_daily_closes(real, monkeypatch):
    # Those programs gave each question a whole α.
    monkeypatch.setattr(
        "ambang_pipelines.audit.edge.gains.ALPHA_SHARES", dict.fromkeys(QUESTIONS, 1)
    )
    log = pd.read_csv(real / "llm-desk" / "decisions.csv")
    signals = log.assign(confidence=log["confidence"] / 10, post_external_id=log.index).rename(
        columns={"timestamp": "posted_at", "ticker": "symbol", "action": "direction"}
    )
    closes = pd.read_csv(real / "llm-desk-daily" / "closes.csv")
    edge = compute_edge(signals, closes, gate=0.8, timezone="UTC", **DAILY)
    edge = edge.fillna({"source": "all"}).set_index(["source", "question", "horizon"])
    figures = ["n_sessions", "t", "bar", "estimate_bps", "low_bps", "high_bps"]
    np.testing.assert_allclose(edge.loc[list(DESK), figures], list(DESK.values()), atol=0.0051)
    assert set(edge.loc[list(DESK), "verdict"]) == {"no_evidence"}
    assert edge.loc[("all", "calls", "1d"), "n_calls"] == 5512


def test_a_gates_estimate_stands_beside_that_of_the_calls_below_it():
    closes = walks(20, [0.5, 1.5], seed=1)
    signals = book(closes, 60, seed=1, models=["a"])
    edge = compute_edge(signals, long_bars(closes), gate=0.8, horizons=["2d"], **DAILY)
    below = plain_gains(signals[signals["confidence"] < 0.8], closes, None, 2, "calls")
    gain, exposure = np.sum([*below.values()], axis=0)
    found = edge.dropna(subset="rejected_bps")
    assert list(found["question"]) == ["gate", "gate"]
    assert list(found["rejected_bps"]) == pytest.approx([1e4 * gain / exposure] * 2)
