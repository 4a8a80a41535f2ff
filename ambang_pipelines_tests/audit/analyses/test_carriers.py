"""What carries a result, what agreement adds, and the gate in context. Synthetic, but one."""

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.audit.analyses.agreement import kinds_of
from ambang_pipelines.audit.analyses.carriers import carriers
from ambang_pipelines.report.gathered import gather
from ambang_pipelines_tests.audit.edge.books import with_earlier
from ambang_pipelines_tests.planted import DAYS, Planted, calls, findings_in, row_of, walks
from ambang_pipelines_tests.studies import evaluated


def test_a_mean_is_taken_apart_by_symbol_week_and_bet():
    rows = [("A", 0, 60), ("A", 0, 60), ("B", 1, -20), ("B", 5, 40), ("C", 6, 10), ("C", 7, np.nan)]
    markouts = pd.DataFrame(rows, columns=["symbol", "day", "adjusted_bps"]).assign(
        signal_id=[*"abcdef"], session=lambda f: DAYS[f["day"]], horizon="1d", direction="BULLISH"
    )
    edge_calls = markouts[["signal_id"]].assign(
        source="m", role="takes_part", gated=markouts["symbol"] == "B"
    )
    table = carriers(markouts, edge_calls)
    row = row_of(table, source="m", question="calls")
    assert (row.n, row.mean_bps, row.symbol, row.symbol_share) == (5, 30, "A", 0.8)
    assert (row.without_symbol_bps, row.n_bets, row.once_bps) == (10, 4, 22.5)
    assert (row.week, row.week_share, row.without_week_bps) == (DAYS[0], pytest.approx(2 / 3), 25)
    gate = row_of(table, source="m", question="gate")
    assert (gate.mean_bps, gate.symbol_share, np.isnan(gate.without_symbol_bps)) == (10, 1, True)
    losing = carriers(markouts.assign(adjusted_bps=-markouts["adjusted_bps"]), edge_calls)
    assert row_of(losing, source="m", question="calls").symbol == "A"


@pytest.mark.parametrize(
    ("winners", "tone"), [(["ZA"], "unknown"), (["ZA", "ZB", "ZC"], "neutral")]
)
def test_an_edge_that_is_one_symbol_is_a_caution(tmp_path, winners, tone):
    closes = walks(60, [1] * 4, seed=1, noise=0.003)
    closes[winners] = closes[winners].mul(1.01 ** np.arange(60), axis=0)
    signals = calls(np.repeat(range(1, 58), 4), ["ZA", "ZB", "ZC", "ZD"] * 57, 0.6)
    made = Planted(tmp_path).write(with_earlier(closes), signals).set().run("carriers", "edge")
    (finding,) = findings_in(made, "Carriers")
    assert finding.tone == tone
    assert ("a day, over half of what the calls made comes from ZA" in finding.answer) == (
        tone == "unknown"
    )


def test_a_call_is_classed_by_the_other_sources_calls_so_far():
    made = [
        ("a", "BULLISH", 0, "alone"),
        ("a", "BULLISH", 1, "alone"),
        ("b", "BULLISH", 2, "agreed"),
        ("a", "BULLISH", 2, "agreed"),
        ("c", "BEARISH", 3, "contested"),
        ("b", "BULLISH", 4, "contested"),
    ]
    rows = pd.DataFrame(made, columns=["source", "direction", "t0", "kind"])
    rows = rows.assign(symbol="A", session=DAYS[0])
    rows = pd.concat([rows, rows[-1:].assign(symbol="B", kind="alone")])[::-1]
    assert kinds_of(rows).tolist() == rows["kind"].tolist()


@pytest.mark.parametrize(
    ("drift", "answer"), [(1.01, "agreed did better at 1d"), (1, "No evidence")]
)
def test_agreement_pays_only_where_it_was_planted(tmp_path, drift, answer):
    closes = walks(60, [1] * 2, seed=2, noise=0.003)
    closes["ZA"] *= drift ** np.arange(60)
    signals = calls(np.repeat(range(1, 58), 3), ["ZA", "ZA", "ZB"] * 57, 0.6, model=[*"aba"] * 57)
    made = Planted(tmp_path).write(closes, signals).set().run("agreement")
    row = row_of(made.agreement, horizon="1d")
    two_days = 1e4 * closes.pct_change(2)[2:59].mean()
    assert (row.n_agreed, row.n_alone) == (114, 57)
    assert row.gain_bps == pytest.approx(two_days["ZA"] - two_days["ZB"])
    assert answer in findings_in(made, "Agreement")[0].answer


def test_calls_that_name_no_source_cannot_agree(tmp_path):
    signals = calls(np.repeat(range(1, 20), 2), ["ZA"] * 38, 0.6)
    made = Planted(tmp_path).write(walks(22, [1], seed=2), signals).set().run("agreement")
    assert made.agreement.empty


def test_the_gates_figure_stands_with_its_rejected_calls_and_after_beta(tmp_path):
    """The gate holds a stock with a beta of 3 and nothing else, in a market that only rises."""
    closes = walks(100, [3, 1], seed=3, drift=0.005, noise=0)
    signals = calls(np.repeat(range(50, 98), 2), ["ZA", "ZB"] * 48, [0.9, 0.5] * 48)
    study = Planted(tmp_path).write(closes, signals).set(horizons='["close"]')
    gate = gather(study.run("headline", "worth", "beta").results).rank_test[-1]
    assert gate.numbers[0].startswith(
        f"close: {2e4 * closes['SPY'].pct_change()[50:98].mean():+.1f}"
    )
    context = gate.numbers[1].replace("−0.0", "+0.0")
    assert context == "  the 48 that it rejected +0.0; after beta +0.0, for the 37 that have one"


def test_one_stock_is_most_of_a_real_models_gate(real, tmp_path):
    (tmp_path / "ambang.toml").write_text(
        f'[signals]\npath = "{real / "llm-desk/decisions.csv"}"\ntimezone = "UTC"\n'
        'confidence_scale = 10\nkey = ["model", "timestamp", "ticker"]\n'
        f'[bars]\npath = "{real / "llm-desk-daily/closes.csv"}"\nresolution = "daily"\n'
        'prices = "adjusted"\n[audit]\ngate = 0.8\nhorizons = ["1d"]\n'
    )
    row = row_of(evaluated(tmp_path, "carriers").carriers, source="gpt", question="gate")
    assert (round(row.mean_bps), row.symbol, round(row.symbol_share, 2)) == (27, "QCOM", 0.62)
