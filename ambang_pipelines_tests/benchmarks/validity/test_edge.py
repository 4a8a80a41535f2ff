"""A few seeded studies for the edge test, and the benchmark's own command."""

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines import compute_edge
from ambang_pipelines.audit.edge.verdicts import judge_edge
from ambang_pipelines_tests.benchmarks.validity import (
    advice,
    books,
    first_screen,
    markets,
    power,
    rare_losses,
)
from ambang_pipelines_tests.benchmarks.validity.__main__ import main
from ambang_pipelines_tests.benchmarks.validity.books import Habits
from ambang_pipelines_tests.benchmarks.validity.false_alarms import (
    PICKS_SIDES,
    SCENARIOS,
    read_daily,
)
from ambang_pipelines_tests.benchmarks.validity.markets import DAY, WEEK


@pytest.fixture(scope="module")
def some_markets():
    rng = np.random.default_rng(0)
    return [markets.daily_market(markets.daily_closes(None, 125, rng)) for _ in range(8)]


def panel_file(folder, edit=lambda panel: panel):
    closes = markets.daily_closes(None, 130, np.random.default_rng(0))[:, -12:]
    dates = pd.bdate_range("2001-01-01", periods=len(closes))
    edit(pd.DataFrame(closes, dates, [*"ABCDEFGHIJK", "SPY"])).to_csv(folder / "closes.csv")
    return folder / "closes.csv"


def test_what_fools_a_fixed_test_read_daily_does_not_fool_the_edge_test(some_markets):
    rng = np.random.default_rng(0)
    scenarios = {name: SCENARIOS[name] for name in ("Bolder on longs", PICKS_SIDES, "Tilt to beta")}
    claims = pd.concat(study for m in some_markets for study in read_daily(scenarios, m, rng))
    claims = claims.query("source == 'all'")
    null = claims.query("question == 'confidence' or scenario != @PICKS_SIDES")
    assert null["fixed"].notna().mean() > 0.1
    assert null["claimed"].notna().mean() < 0.04
    assert claims.query("question == 'calls' and scenario == @PICKS_SIDES")["claimed"].count() > 0


def test_skill_in_confidence_is_found_and_later_among_six_sources(some_markets):
    alone, of_six = (
        power.find_skill(skill, some_markets[0], np.random.default_rng(0), studies=8)["guarded"]
        for skill in (power.Skill(Habits(rho=0.15), "confidence", n_sources=n) for n in (1, 6))
    )
    assert alone.notna().all() and alone.sum() < of_six.sum()


@pytest.mark.parametrize(
    "name", ["All together, 1 in 50", "All together, 1 in 250, under much noise"]
)
def test_rare_losses_fool_the_bar_and_not_the_guards(name):
    scenario = {name: rare_losses.NO_SKILL[name]}
    read = pd.concat(rare_losses.read_daily(scenario, np.random.default_rng(0), studies=10))
    read = read.query("earlier == 250")
    assert read["unguarded"].notna().mean() > 0.3
    assert read["guarded"].notna().mean() < 0.1


def test_the_guards_leave_ordinary_skill_to_be_found(some_markets):
    skill, rng = power.DAILY["Sides, ρ 0.1, 1d"], np.random.default_rng(0)
    found = pd.concat(power.find_skill(skill, m, rng, studies=4) for m in some_markets)
    assert found["guarded"].count() >= found["unguarded"].count() - 4 > 20


def test_the_first_screen_has_good_news_for_skill_and_none_for_chance(some_markets):
    rng = np.random.default_rng(0)
    book = books.draw_book(advice.SIX, some_markets[0], rng)
    skilled, _ = advice.plant_above_gate(book, 0.75, rng)
    assert list(first_screen.ever_seen([book, skilled])["good"]) == [False, True]


@pytest.mark.filterwarnings("ignore:Days are missing")
def test_a_book_on_a_priced_market_gets_what_a_user_would_get():
    rng = np.random.default_rng(0)
    closes = markets.daily_closes(None, 40, rng)[:, -6:]
    closes[30, 0] = np.nan
    market = markets.daily_market(closes)
    book = books.draw_book(Habits(8, sources=2), market, rng)
    ours = judge_edge(*books.edge_tables(book, [DAY, WEEK]), [DAY, WEEK])

    cells = market.markouts[DAY]
    prices = pd.DataFrame(closes, cells["session"].unique(), [*cells["symbol"].unique(), "SPY"])
    bars = prices.rename_axis(index="date", columns="symbol").stack().dropna()
    signals = cells.take(book.cell)[["symbol"]].assign(
        id=np.arange(len(book.cell)),
        timestamp=cells["t0"].take(book.cell).array
        - pd.to_timedelta(1 + np.arange(len(book.cell)), "s"),
        direction=np.where(book.side > 0, "BUY", "SELL"),
        confidence=book.confidence,
        model=book.source,
    )
    theirs = compute_edge(
        signals, bars.reset_index(name="close"), gate=0.9, resolution="daily", prices="adjusted"
    )
    pd.testing.assert_frame_equal(ours, theirs)


def test_a_panel_with_no_benchmark_gets_the_mean_and_loses_its_holidays(tmp_path):
    def edit(panel):
        panel.iloc[:3] = np.array([[100] * 12, [100] * 12, [111] + [100] * 11])
        return panel.drop(columns="SPY")

    panel = markets.read_panel(panel_file(tmp_path, edit))
    assert panel.index[:2].day.tolist() == [1, 3]
    assert panel.iloc[:2, -1].tolist() == pytest.approx([1, 1.01])


@pytest.mark.parametrize(
    ("edit", "options", "message"),
    [
        (lambda panel: panel.reset_index(drop=True), [], "must hold dates"),
        (lambda panel: panel.assign(B="text"), [], '"B" must hold positive prices'),
        (lambda panel: panel.pct_change(), [], '"A" must hold positive prices'),
        (lambda panel: panel.head(50), [], "at least 100 sessions"),
        (lambda panel: panel, ["--benchmark", "QQQ"], 'no column "QQQ"'),
        (lambda panel: panel, ["intraday"], "intraday is no part for these returns"),
    ],
)
def test_a_panel_that_cannot_be_used_is_refused(tmp_path, capsys, edit, options, message):
    with pytest.raises(SystemExit):
        main([*options, "--panel", str(panel_file(tmp_path, edit))])
    assert message in capsys.readouterr().err


@pytest.mark.whole_run
def test_every_part_reports_on_a_panel(tmp_path, capsys):
    main(["--studies", "1", "--processes", "1", "--panel", str(panel_file(tmp_path))])
    printed = capsys.readouterr().out
    for row in ("| Six sources", "| Confidence, 20d", "| Sold puts", "| 5d |"):
        assert row in printed


@pytest.mark.whole_run
def test_a_stopped_benchmark_goes_on_from_its_folder(tmp_path, capsys):
    def printed(*options):
        main(["own", *options])
        return capsys.readouterr().out

    printed("--studies", "1", "--processes", "1", "--keep", str(tmp_path))
    resumed = printed("--studies", "2", "--processes", "1", "--keep", str(tmp_path))
    assert resumed == printed("--studies", "2", "--processes", "2")


def test_skill_in_the_surest_calls_of_one_source_is_followed_and_chance_is_not(some_markets):
    rng = np.random.default_rng(0)
    book = books.draw_book(advice.SIX, some_markets[0], rng)
    assert not advice.ever_followed(book)
    told = advice.advice_on(advice.plant_above_gate(book, 0.75, rng)[0]).dropna(subset="source")
    (followed,) = told.query("action == 'follow'").itertuples()
    assert (followed.source, followed.gate) == ("2", pytest.approx(0.8, abs=0.051))
