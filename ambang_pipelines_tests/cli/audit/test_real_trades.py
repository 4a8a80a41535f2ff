"""Public logs that say more than a direction get their answer by one command.

The expected values were computed by a separate program, or are ratios of prices in the files.
"""

from functools import partial

import pytest

from ambang_pipelines import read_table


def freqtrade(table, said):
    assert table("trades").exit_reason.value_counts().to_dict() == {"closed": 179}
    assert table("markouts").signed_bps.mean() == pytest.approx(44.02, abs=0.005)
    gap = table("reading_checks").set_index("reading").bps
    assert [gap.fills, gap.claimed, gap.follower] == pytest.approx([58.21, 8.04, 44.02], abs=0.005)
    # A fourteenth is outside its bar by one part in 10¹⁶, which is rounding.
    assert "166 of 179 exit prices lie in their bars" in said


def stops(table, said):
    assert table("trades").exit_reason.value_counts().to_dict() == {"open": 7, "take_profit": 5}
    earned = sorted(table("markouts").signed_bps.dropna())
    assert earned == pytest.approx([184.84, 267.48, 419.45, 529.08, 580.75], abs=0.005)
    assert "held until its stop or its take-profit" in said


def arena(table, said):
    # Of its 310 buys and 229 sells, 4 and 2 are of no shares.
    assert table("markouts").direction.value_counts().to_dict() == {"BULLISH": 306}
    assert table("funnel").set_index("stage").n["closing"] == 227
    assert table("sources").source.nunique() == 6 and "gpt-5" in said


def next_day(table, said):
    assert table("sources").source.value_counts().to_dict() == {"L1": 188, "L2": 188, "L3": 188}
    agreement = table("reading_checks").set_index("reading").agreement
    assert agreement["the move from the last price before the call to close"] == 1
    # The reference also counts the last rows, which have no bars to be priced by.
    assert agreement["the move to close"] == pytest.approx(0.846, abs=0.003)
    assert agreement["the move to 1d"] == pytest.approx(0.718, abs=0.003)
    assert set(table("markouts").horizon) == {"close"} and "outcomes 49% of the calls" in said


def bitcoin(table, said):
    first = table("markouts").sort_values("posted_at").iloc[0]
    assert (first.horizon, first.benchmark_bps) == ("close", 0)
    assert first.signed_bps == pytest.approx(1e4 * (94419.76 / 93425.10 - 1), abs=0.005)
    assert "(1 Jan open)" in said and "(1 Jan close)" in said


LOGS = {
    freqtrade: ("freqtrade/backtest-result.json", "freqtrade/bars", []),
    stops: (
        "stops/signals.csv",
        "stops/solusdt_15m_30d.csv",
        ["bars.timezone=UTC", "bars.stamp=open"],
    ),
    arena: (
        "arena/agent_data",
        "arena/merged.jsonl",
        ["signals.timezone=America/New_York", "bars.prices=raw"],
    ),
    next_day: (
        "next-day/predictions_*.csv",
        "next-day/prices.csv",
        ["signals.constants.symbol=AAPL", "signals.directions.0=BEARISH", "bars.prices=adjusted"],
    ),
    bitcoin: (
        "bitcoin/daily_sentiment.csv",
        "bitcoin/bitcoin_price.csv",
        ["signals.columns.confidence=daily_sentiment"],
    ),
}


@pytest.mark.whole_run
@pytest.mark.filterwarnings("ignore:UNVERIFIED")
@pytest.mark.parametrize("check", LOGS, ids=lambda check: check.__name__)
def test_a_real_log_gets_its_answer_by_one_command(ambang, real, tmp_path, check):
    log, bars, sets = LOGS[check]
    files = [real / "trades" / log, "--bars", real / "trades" / bars]
    options = [word for setting in sets for word in ("--set", setting)]
    result = ambang("audit", *files, "--out", tmp_path, "--quick", *options)
    assert result.exit_code == 0, result.output
    check(partial(read_table, tmp_path), " ".join(result.stdout.split()))
