"""The cross-section, beside alphalens. The prices and scores are synthetic."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from ambang_pipelines.audit.analyses.cross_section.sections import sections
from ambang_pipelines.errors import InputError
from ambang_pipelines_tests.planted import DAYS, Planted, calls, findings_in, row_of, walks

CLOSES = walks(80, [1] * 21, seed=5)
STOCKS = CLOSES.drop(columns="SPY")
SESSIONS = np.arange(1, 71)
SECTORS = {symbol: "ab"[n % 2] for n, symbol in enumerate(STOCKS)}


def log_of(scores, **columns):
    """`scores` are dated by the close that their calls enter at."""
    long = scores.stack().rename_axis(["day", "symbol"]).reset_index(name="score")
    signals = calls(DAYS.get_indexer(long["day"]) + 1, long["symbol"].to_numpy(), long["score"])
    return signals.drop(columns="direction").assign(sector=long["symbol"].map(SECTORS), **columns)


def run(folder, signals, audit="", horizons='["close", "4d"]', means="factor"):
    study = Planted(folder).write(CLOSES, signals).set(audit, horizons=horizons)
    settings = folder / "ambang.toml"
    settings.write_text(settings.read_text().replace("confidence_scale = 1", f'means = "{means}"'))
    return study.run("ic")


@pytest.fixture(scope="module")
def scores():
    """A factor that drifts, and sees a little of the next day."""
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=STOCKS.shape), STOCKS.index)
    drifting = noise.ewm(halflife=3).mean().set_axis(STOCKS.columns, axis=1)
    return (drifting + 10 * STOCKS.pct_change().shift(-1)).iloc[SESSIONS - 1].round(6)


@pytest.fixture(scope="module")
def made(tmp_path_factory, scores):
    return run(tmp_path_factory.mktemp("factor"), log_of(scores), 'groups = "sector"')


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("horizon", "days"), [("close", 1), ("4d", 5)])
def test_ic_quintile_returns_and_turnover_are_those_of_alphalens(made, scores, horizon, days):
    from alphalens import performance, utils

    # Its calendar is one of business days, so the sessions take their names.
    prices = STOCKS.set_axis(pd.bdate_range("2021-01-04", periods=len(STOCKS)))
    factor = scores.set_axis(prices.index[: len(scores)]).stack().rename_axis(["date", "asset"])
    theirs = utils.get_clean_factor_and_forward_returns(
        factor, prices, periods=[days], filter_zscore=None
    )
    ic = performance.factor_information_coefficient(theirs).iloc[:, 0]
    assert made.ic.query("horizon == @horizon")["ic"].tolist() == pytest.approx(ic.tolist())
    ours = made.quantiles.query("horizon == @horizon")
    for column, demeaned in (("mean_bps", False), ("excess_bps", True)):
        means, _ = performance.mean_return_by_quantile(theirs, demeaned=demeaned)
        assert ours[column].tolist() == pytest.approx((1e4 * means.iloc[:, 0]).tolist())
    lag = max(days - 1, 1)
    turnover = [
        performance.quantile_turnover(theirs["factor_quantile"], q, lag).mean() for q in range(1, 6)
    ]
    assert ours["turnover"].tolist() == pytest.approx(turnover)


def test_the_median_symbol_is_neutral_and_takes_part_and_every_row_is_counted(made):
    assert (made.signals["direction"] == "NEUTRAL").sum() == 70
    row = row_of(made.ic_summary, horizon="close")
    assert (row.n_rows, row.n_later, row.n_unpriced, row.n_thin) == (70 * 21, 0, 0, 0)
    assert set(made.ic["n"]) == {21}


def test_a_group_has_its_own_ic(made, scores):
    inside = [symbol for symbol, sector in SECTORS.items() if sector == "a"]
    returns = STOCKS.pct_change().shift(-1)
    expected = np.mean(
        [spearmanr(scores.loc[d, inside], returns.loc[d, inside])[0] for d in scores.index]
    )
    assert row_of(made.ic_within, horizon="close", cell="a").mean_ic == pytest.approx(expected)


def test_planted_skill_is_put_into_words(made):
    (finding,) = findings_in(made, "IC")
    assert finding.answer.startswith("Higher scores did better at close")


def test_too_few_symbols_get_a_message_and_no_number(tmp_path, scores):
    few = run(tmp_path, log_of(scores.iloc[:, :9]))
    assert (len(few.ic), len(few.quantiles), few.ic_summary["n_thin"].tolist()) == (0, 0, [630] * 2)
    (section,) = sections(few.results)
    assert "takes 10 priced symbols in one day, and the most here is 9" in section.answer.detail


def test_a_group_that_is_no_column_is_named(tmp_path, scores):
    with pytest.raises(InputError, match=r'groups under \[audit\] names "sectr"'):
        run(tmp_path, log_of(scores[:2]), 'groups = "sectr"')
