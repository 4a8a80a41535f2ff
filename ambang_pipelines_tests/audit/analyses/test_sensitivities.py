import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from ambang_pipelines.errors import InputError
from ambang_pipelines_tests.planted import DAYS, Planted, calls, findings_in, row_of, walks

BY_HORIZON = ("repeats", "price_basis", "worth", "beta", "missingness", "cuts")
EVERYTHING = ("cluster_profile", "hypotheses", "anchors", "positions", *BY_HORIZON)
BETAS = [0.4, 0.7, 1.0, 1.3, 1.6, 1.9, 2.2, 2.5]


def rising_book(folder, *, skill):
    """A long book in a rising market. Confidence follows beta, or with `skill` the own move."""
    closes = walks(300, BETAS, seed=5, drift=0.003, noise=0.004)
    rng = np.random.default_rng(6)
    session, stock = rng.integers(40, 298, 1500), rng.integers(0, 8, 1500)
    moves = (closes.shift(-1) / closes.shift(1) - 1).to_numpy()
    own = moves[session, stock + 1] - np.take(BETAS, stock) * moves[session, 0]
    confidence = np.where(own > 0, 0.9, 0.6) if skill else 0.6 + 0.05 * stock
    signals = calls(session, closes.columns[stock + 1], np.round(confidence, 2))
    return Planted(folder).write(closes, signals), closes


def test_beta_posing_as_skill_is_unmasked(tmp_path):
    study, closes = rising_book(tmp_path, skill=False)
    result = study.set().run("beta", "worth", "price_basis")

    for estimand in ("spearman", "gate_mean_bps"):
        unit, fitted, exposure = (
            row_of(result["beta"], hedge=hedge, estimand=estimand)
            for hedge in ("unit", "fitted", "exposure")
        )
        assert unit.label == exposure.label == "significantly_positive"
        assert (fitted.label, fitted.posing) == ("inconclusive", True)

    book, gate = (row_of(result["book_mix"], scope=scope) for scope in ("book", "gate"))
    sessions = result["markouts"]["session"]
    assert (book.long_share, book.n_no_beta) == (1, (sessions < DAYS[61]).sum())
    assert gate.mean_beta == pytest.approx(np.mean(BETAS[4:]), abs=0.06)
    assert book.beta_confidence_spearman > 0.95
    first, last = DAYS.get_indexer([sessions.min(), sessions.max()])
    rise = closes["SPY"].iloc[last + 1] / closes["SPY"].iloc[first - 1] - 1
    assert book.benchmark_span_bps == pytest.approx(1e4 * rise)
    (finding,) = findings_in(result, "Beta")
    assert finding.answer == "Held for a day, most of the result is the market's own move."
    assert finding.tone == "bad"
    assert "100% long" in finding.detail
    assert "earned more than their cost of 0.10%" in findings_in(result, "Costs")[0].answer


def test_real_skill_in_the_same_market_keeps_its_result_until_costs_take_it(tmp_path):
    study, _ = rising_book(tmp_path, skill=True)
    result = study.set("cost_bps = 10").run("beta", "worth", "price_basis")
    assert not result["beta"]["posing"].any()
    assert findings_in(result, "Beta") == findings_in(result, "Pricing") == []
    (finding,) = findings_in(result, "Costs")
    assert finding.answer == "Calls at the threshold earned more than their cost of 0.10%."

    (finding,) = findings_in(study.set("cost_bps = 200").run("worth"), "Costs")
    assert finding.answer == (
        "Held for a day, calls at the threshold did not clearly earn their cost of 2.00%."
    )


def test_a_result_with_too_little_history_for_betas_says_so(tmp_path):
    closes, session = walks(130, BETAS, seed=5, drift=0.005), np.arange(2, 112).repeat(2)
    signals = calls(np.r_[session, np.arange(2, 50).repeat(2)], "ZH", 0.9)
    (finding,) = findings_in(
        Planted(tmp_path).write(closes, signals).set().run("beta", "statistics"), "Beta"
    )
    assert finding.answer == "Can't tell how much of the result is the market's own move."
    assert finding.tone == "unknown"
    assert "214 of 316 priced calls have no beta" in finding.detail


def test_a_short_is_hedged_the_other_way(tmp_path):
    closes = walks(80, [2.0], seed=1, noise=0)
    signals = calls([70, 70], "ZA", 0.9, ["BULLISH", "BEARISH"])
    result = Planted(tmp_path).write(closes, signals).set(horizons='["close"]').run("betas")
    assert result["betas"]["beta"].tolist() == pytest.approx([2, 2])
    assert result["betas"]["beta_adjusted_bps"].tolist() == pytest.approx([0, 0], abs=1e-6)
    assert result["markouts"]["adjusted_bps"].abs().min() > 1


def test_a_result_made_of_terminal_prints_is_called_out(tmp_path):
    closes = walks(260, [1.0] * 26, seed=2, noise=0.002)
    last = 8 * np.arange(26) + 20
    for symbol, session in zip(closes.columns[1:], last, strict=True):
        closes.loc[DAYS[session], symbol] *= 0.8
        closes.loc[DAYS[session + 1] :, symbol] = np.nan
    closes["KEEP"] = walks(260, [1.0], seed=2, noise=0.002)["ZA"]
    session = np.r_[last, np.arange(250)]
    signals = calls(session, [*closes.columns[1:27], *["KEEP"] * 250], 0.9, "BEARISH")
    (finding,) = findings_in(
        Planted(tmp_path).write(closes, signals).set().run("price_basis"), "Pricing"
    )
    assert finding.answer.endswith("depends on symbols that stopped trading.")
    assert "with terminal_prints excluded" in finding.numbers[0]


def test_an_edge_that_is_gone_by_ingestion_shows_from_that_anchor(tmp_path):
    closes = walks(200, [1.0] * 4, seed=3)
    rng = np.random.default_rng(4)
    session, stock = rng.integers(1, 198, 600), rng.integers(1, 5, 600)
    moves = closes.pct_change().to_numpy()
    excess = 1e4 * (moves[:, :] - moves[:, :1])
    confidence = np.where(excess[session, stock] > 0, 0.9, 0.6)
    ingested = np.array(DAYS[session].strftime("%Y-%m-%d 19:00:00+00:00"))
    ingested[:20], ingested[20], ingested[21] = "", "soon", "1970-01-01T00:00:00Z"
    decided = DAYS[session].strftime("%Y-%m-%dT11:59:30Z")
    signals = calls(session, closes.columns[stock], confidence, ingested=ingested, decided=decided)
    study = Planted(tmp_path).write(closes, signals)
    result = study.set('anchors = ["ingested", "decided"]', horizons='["close"]').run("anchors")

    rho = row_of(result["anchors"], anchor="ingested", estimand="spearman")
    late = excess[session + 1, stock][22:]
    assert rho.estimate == pytest.approx(spearmanr(confidence[22:], late).statistic)
    assert (rho.label, rho.n, rho.n_unjoined, rho.n_unpriced) == ("inconclusive", 578, 22, 0)
    assert rho.from_posted > 0.8
    change = row_of(result["anchors"], anchor="ingested", estimand="minus_posted_bps")
    assert change.estimate == pytest.approx((late - excess[session, stock][22:]).mean())

    delays = result["latencies"][["since", "until", "n_unjoined", "n_negative", "median_seconds"]]
    assert delays.to_numpy().tolist() == [
        ["posted_at", "ingested", 22, 0, 7 * 3600],
        ["posted_at", "decided", 0, 600, -30],
        ["ingested", "decided", 22, 578, -7 * 3600 - 30],
    ]
    assert '"decided" is earlier than posted_at for 600 calls' in result.warnings
    assert '"ingested" can\'t be read for 2 calls' in result.warnings
    with pytest.raises(InputError, match='Did you mean "ingested"'):
        study.set('anchors = ["ingest"]').run("anchors")


@pytest.mark.parametrize(
    "signals",
    [
        pytest.param(calls([3], "ZA", 0.9), id="one signal"),
        pytest.param(calls([3, 4], "NONE", 0.9), id="none priced"),
        pytest.param(calls([3, 4], "ZA", 0.9, "NEUTRAL"), id="none directional"),
    ],
)
def test_a_study_with_next_to_nothing_gets_no_label(tmp_path, signals):
    trades = pd.DataFrame(
        [{"symbol": "NONE", "side": "long", "opened_at": DAYS[4], "entry_price": 1}]
    )
    study = Planted(tmp_path).write(walks(9, [1], seed=0), signals.assign(seen=None), trades=trades)
    audit = 'cuts = ["seen", ["seen", "symbol"]]\nanchors = ["seen"]'
    result = study.set(audit, '[positions]\npath = "trades.csv"').run(*EVERYTHING)
    for name in ("repeats", "price_basis", "worth", "beta", "cuts", "anchors", "position_returns"):
        assert set(result[name]["label"]) <= {"undefined", "too_few_sessions"}
    assert "0 of 1 position could be priced" in findings_in(result, "Positions")[0].detail


def test_neither_threads_nor_row_order_nor_another_horizon_moves_a_digit(tmp_path):
    study, closes = rising_book(tmp_path, skill=False)
    first = study.set('cuts = ["symbol"]', "[compute]\nthreads = 1").run(*BY_HORIZON)
    study.write(closes, pd.read_csv(tmp_path / "signals.csv").sample(frac=1, random_state=0))
    study.set('cuts = ["symbol"]', "[compute]\nthreads = 3", horizons='["20d", "1d"]')
    second = study.run(*BY_HORIZON)
    for name in BY_HORIZON:
        at_1d = second[name].query("horizon == '1d'").reset_index(drop=True)
        pd.testing.assert_frame_equal(first[name], at_1d, check_exact=True)


@pytest.mark.whole_run
def test_on_six_real_models_nothing_is_significant(copy_real):
    result = Planted(copy_real("llm-desk")).run(*BY_HORIZON, "cluster_profile", "hypotheses")
    for name in ("repeats", "price_basis", "worth", "beta", "cuts", "differences", "within_cells"):
        assert set(result[name]["label"]) <= {"too_few_sessions", "undefined"}
    rho = row_of(result["repeats"], horizon="5d", variant="all_rows", estimand="spearman")
    assert (rho.n, round(rho.estimate, 4)) == (989, 0.1456)
    assert result["cluster_profile"]["n_signals"].sum() == 5533
    assert result["cuts"].query("cut == 'model'")["cell"].nunique() == 6
