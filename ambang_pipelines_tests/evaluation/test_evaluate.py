"""`evaluate`, on synthetic frames and files."""

import re
from enum import Enum
from zoneinfo import ZoneInfo

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr

from ambang_pipelines import InputError, evaluate, read_table, run
from ambang_pipelines.defs.steps import Graph
from ambang_pipelines.store.published import open_published
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.audit.edge.books import book
from ambang_pipelines_tests.audit.forward.bot import earned_at_1d, skilled_log
from ambang_pipelines_tests.planted import DAYS, Planted, walks

CLOSES = walks(70, [1, 1, 1], seed=21).rename_axis("date")
OPENS = 0.9 * CLOSES.shift() + 0.1 * CLOSES
BARS = pd.DataFrame({"open": OPENS.stack(), "close": CLOSES.stack()}).dropna()
BARS = BARS.rename_axis(["date", "symbol"]).reset_index()
LOG = skilled_log(CLOSES, range(22, 62), right=0.9).drop(columns="post_external_id")


def test_one_call_gives_the_answer_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    result = evaluate(LOG, BARS)
    assert set(result.advice["action"]) == {"promising"}
    assert {"confidence", "calls", "advice"} <= set(result.answers["question"])
    assert "120 calls" in str(result) and "UNVERIFIED" in str(result)
    assert "<svg" in result._repr_html_() and not result.verified
    markouts = result.table("markouts").query("horizon == '1d'")
    assert markouts["adjusted_bps"].mean() == pytest.approx(
        1e4 * earned_at_1d(CLOSES, LOG, OPENS).mean()
    )
    assert list(tmp_path.iterdir()) == []

    assert "Promising" in result.save_report("report.html").read_text()
    assert [file.name for file in tmp_path.iterdir()] == ["report.html"]


def test_the_answer_computes_no_table_that_it_does_not_need():
    result = evaluate(LOG, BARS)
    str(result)
    made = set(result._evaluator.frames)
    assert "advice" in made and made.isdisjoint({"statistics", "placebo", "portfolio", "ic"})


def test_any_setting_is_a_keyword_and_a_section_takes_a_dict():
    keywords = {"horizons": ["2d"], "cost_bps": 3, "logged_live": True, "gate": 0.5}
    result = evaluate(LOG, BARS, bars={"prices": "adjusted"}, **keywords)
    assert set(result.table("edge")["horizon"]) == {"2d"}
    assert result.advice["reason"].str.contains("a cost of 0.03%").all()
    assert set(result.table("bar_files")["prices"]) == {"adjusted"}


def test_polars_frames_paths_and_a_frame_for_each_symbol_give_the_same(tmp_path):
    LOG.to_csv(tmp_path / "calls.csv", index=False)
    BARS.to_parquet(tmp_path / "bars.parquet")
    apart = {symbol: rows.drop(columns="symbol") for symbol, rows in BARS.groupby("symbol")}
    expected = evaluate(LOG, BARS).table("edge")
    for calls, prices in (
        (pl.from_pandas(LOG), pl.from_pandas(BARS).lazy()),
        (tmp_path / "calls.csv", str(tmp_path / "bars.parquet")),
        (LOG, apart),
    ):
        pd.testing.assert_frame_equal(evaluate(calls, prices).table("edge"), expected)


class Side(Enum):
    BULLISH, BEARISH = 1, 2


class Order(Enum):
    A, B = "buy_to_enter", "sell_to_enter"


IS_LONG = LOG["direction"] == "BULLISH"
IN_TOKYO = pd.to_datetime(LOG["posted_at"]).dt.tz_convert("Asia/Tokyo").dt.tz_localize(None)
OTHER_FORMS = {
    "a period": {"calls": LOG.assign(month=pd.Period("2024-01"))},
    "an enum's names": {
        "calls": LOG.assign(direction=np.where(IS_LONG, Side.BULLISH, Side.BEARISH))
    },
    "its values": {"calls": LOG.assign(direction=np.where(IS_LONG, Order.A, Order.B))},
    "sparse calls": {"calls": LOG.astype({"confidence": pd.SparseDtype(float)})},
    "sparse prices": {"prices": BARS.astype({"close": pd.SparseDtype(float)})},
    "an alias": {"calendar": "NASDAQ"},
    "dicts": {"calls": LOG.to_dict("records"), "prices": BARS.to_dict("records")},
    "a relation": {"calls": duckdb.connect().from_df(LOG.astype(object))},
    "a zone": {"calls": LOG.assign(posted_at=IN_TOKYO), "timezone": ZoneInfo("Asia/Tokyo")},
}


@pytest.mark.parametrize("arguments", OTHER_FORMS.values(), ids=list(OTHER_FORMS))
def test_other_forms_of_the_same_inputs_earn_the_same(arguments):
    markouts = evaluate(**{"calls": LOG, "prices": BARS} | arguments).table("markouts")
    earned = markouts.query("horizon == '1d'")["adjusted_bps"].mean()
    assert earned == pytest.approx(1e4 * earned_at_1d(CLOSES, LOG, OPENS).mean())


def test_a_score_is_not_said_to_give_the_side_where_the_log_does():
    scored = LOG.rename(columns={"confidence": "score"})
    assert "on its own side" in " ".join(str(evaluate(scored, BARS, means="score")).split())
    signed = scored.assign(score=scored["score"].where(IS_LONG, -scored["score"]))
    assert "by its sign" in " ".join(str(evaluate(signed, BARS)).split())


def test_a_call_is_held_as_long_as_it_says_unless_the_horizons_are_given():
    log = LOG.assign(horizon="3 days")
    assert "3 trading days later" in " ".join(str(evaluate(log, BARS)).split())
    one_unread = evaluate(log.assign(horizon=log["horizon"].shift(fill_value="soon")), BARS)
    assert one_unread.table("markouts")["horizon"].value_counts().to_dict() == {"3d": len(LOG) - 1}
    markouts = evaluate(log, BARS, horizons=["1d"]).table("markouts")
    assert markouts["horizon"].value_counts().to_dict() == {"1d": len(LOG)}


@pytest.mark.parametrize("tickers", ["C", "O C V KO AAPL MSFT NVDA F"])
def test_tickers_may_be_named_like_the_fields_of_a_bar(tickers):
    tickers = tickers.split()
    closes = walks(12, np.ones(len(tickers)), seed=4).set_axis(["SPY", *tickers], axis=1)
    call = pd.DataFrame({"time": [f"{DAYS[3]:%F}T12:00Z"], "symbol": "C", "side": "buy"})
    markouts = evaluate(call, closes, horizons=["1d"]).table("markouts")
    assert markouts["signed_bps"].tolist() == pytest.approx(
        [1e4 * closes["C"].pct_change()[DAYS[4]]]
    )


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_a_factor_in_the_form_of_alphalens(zone):
    closes = walks(30, np.ones(12), seed=4)
    scores = np.random.default_rng(0).normal(size=(20, 12))
    factor = pd.DataFrame(scores, DAYS[:20], closes.columns[1:])
    result = evaluate(factor.tz_localize(zone).stack(), closes.tz_localize(zone), horizons=["1d"])
    # A score is known at the end of its day, and so enters at the next close.
    ahead = (closes.iloc[2] / closes.iloc[1])[factor.columns]
    assert result.table("ic")["ic"].iloc[0] == pytest.approx(spearmanr(scores[0], ahead)[0])


@pytest.mark.parametrize(
    ("values", "keywords"),
    [
        ([3, 0.5, 1, -2], {"means": "score"}),
        ([1, 1, 1, -1], {}),
        ([1.0, 1.0, 1.0, -1.0], {"signals": {"means": "score"}}),
        (["BUY", "BUY", "BUY", "SELL"], {}),
        (["Strong Buy", "Buy", "Buy", "Sell"], {}),
        ([1, 1, 1, 0], {"directions": {"0": "BEARISH"}}),
    ],
)
@pytest.mark.parametrize("is_date_first", [True, False])
def test_sides_and_prices_may_be_series_by_date_and_asset(is_date_first, values, keywords):
    closes = walks(12, np.ones(4), seed=4).rename_axis(index="date", columns="ticker")
    calls = pd.DataFrame([values], DAYS[:1], closes.columns[1:]).stack()
    calls = calls if is_date_first else calls.swaplevel().convert_dtypes(dtype_backend="pyarrow")
    result = evaluate(calls, closes.stack(), horizons=["1d"], **keywords)
    moves = 1e4 * (closes.iloc[2] / closes.iloc[1] - 1).iloc[1:] * [1, 1, 1, -1]
    priced = result.table("markouts").set_index("symbol")["signed_bps"]
    assert priced.to_dict() == pytest.approx(moves.to_dict())


@pytest.mark.parametrize(
    ("values", "keywords"),
    [
        ([1, None, -1], {}),
        ([2.5, None, -0.5], {}),
        (["OrderSide.BUY", None, "TradeAction.STRONG_SELL"], {}),
        ([0.7, None, 0.2], {"means": "chance_up"}),
    ],
)
def test_one_symbols_calls_may_be_a_series_named_for_it(values, keywords):
    calls = pd.Series(values, CLOSES.index[:3], name="ZA")
    markouts = evaluate(calls, CLOSES, horizons=["1d"], **keywords).table("markouts")
    moves = 1e4 * CLOSES["ZA"].pct_change()
    assert markouts["signed_bps"].tolist() == pytest.approx([moves.iloc[2], -moves.iloc[4]])


def test_golden_cases_make_it_verified():
    golden = LOG[:1][["symbol", "posted_at", "direction"]].assign(horizon="1d", status="ok")
    side = 1 if LOG["direction"][0] == "BULLISH" else -1
    stock = side * 1e4 * (CLOSES["ZA"].iloc[23] / OPENS["ZA"].iloc[22] - 1)
    golden = golden.assign(signed_bps=stock, adjusted_bps=1e4 * earned_at_1d(CLOSES, LOG, OPENS)[0])
    result = evaluate(LOG, BARS, golden=golden, horizons=["1d"])
    assert result.verified and "UNVERIFIED" not in str(result)


def test_the_screen_asks_for_keywords_and_not_for_a_study():
    result = evaluate(pd.concat([LOG, LOG.assign(symbol="NOBARS")]), BARS)
    assert "golden=" in str(result)
    for screen in (" ".join(str(result).split()), result._repr_html_()):
        assert "logged_live=True" in screen and "bars to the prices" in screen
        assert not re.search(r"ambang (fetch|golden|run)|ambang\.toml|under \[", screen)


def test_calls_that_are_dated_in_the_future_are_not_blamed_on_the_bars():
    later = LOG.assign(posted_at=LOG["posted_at"].str.replace("2021", "2049"))
    screen = " ".join(str(evaluate(pd.concat([LOG, later]), BARS)).split())
    assert "120 were dated weeks into the future" in screen and "Check their dates" in screen
    assert "missing bars" not in screen


def test_a_warning_has_no_word_of_a_settings_file(caplog):
    evaluate(LOG.drop(columns="confidence"), BARS)
    assert 'name it: columns = { confidence = "..." }.' in caplog.text
    assert "ambang.toml" not in caplog.text


NAIVE = LOG.assign(posted_at=LOG["posted_at"].str.rstrip("Z"))
INDEXED = LOG.assign(posted_at=pd.to_datetime(LOG["posted_at"])).set_index(["posted_at", "symbol"])


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"calls": LOG.drop(columns="posted_at")}, "posted_at"),
        ({"calls": LOG.assign(posted_at="soon")}, "soon"),
        ({"calls": NAIVE}, "timezone="),
        ({"calls": LOG[:0]}, "calls has no rows"),
        ({"prices": BARS[:0]}, "prices has no rows"),
        ({"calls": [1, 2]}, "calls is a list"),
        ({"prices": "nowhere.csv"}, "no file nowhere.csv"),
        ({"horizon": "1d"}, 'Did you mean "horizons"'),
        ({"bars": {"price": "raw"}}, 'Did you mean "prices"'),
        ({"horizons": "1d"}, r"a list: horizons = \[...\]\."),
        ({"horizons": [1, 5]}, "Write one like 30m"),
        ({"prices": CLOSES.to_period("D")}, "prices has periods"),
        ({"calls": CLOSES.to_period("M").stack()}, "calls has periods"),
        ({"calls": walks(12, np.ones(4), seed=4)}, "Say what they are"),
        (
            {"calls": CLOSES.iloc[:, 1:3].rename(columns=str.lower), "prices": CLOSES},
            "Say what they are",
        ),
        ({"calls": (CLOSES.mean() < CLOSES).astype(int).stack()}, "0 could be a bearish call"),
        ({"prices": CLOSES.rename(columns=str.lower)}, "write the tickers in capitals"),
        ({"prices": BARS.rename(columns={"open": "last"})}, "that of the day before"),
        ({"benchmark": CLOSES["SPY"]}, "takes no frame.\nAdd its closes to the prices"),
        ({"calls": pd.Series([1, -1], CLOSES.index[:2], name="mine")}, "No column holds a ticker"),
        ({"calls": INDEXED.rename_axis([None, None])}, "'posted_at': 'level_0'"),
        ({"cost": 5}, 'Did you mean "cost_bps"'),
        ({"calendar": "nasdaq"}, 'Use "XNYS"'),
        ({"benchmark": ""}, "must not be empty"),
        ({"horizons": []}, "at least 1 value"),
        ({"prices": CLOSES.pct_change()}, "If these are returns"),
        ({"prices": CLOSES.resample("W").last()}, "7 days apart"),
        ({"prices": CLOSES[::5].reindex(CLOSES.index).ffill()}, "moves only once in 7 days"),
        ({"calls": NAIVE.assign(posted_at=NAIVE["posted_at"] + " IST")}, "name that: timezone"),
        ({"calls": LOG.assign(mode="Backtest"), "logged_live": True}, '"mode" is Backtest'),
        ({"calls": LOG.assign(is_backfill=IS_LONG), "logged_live": True}, "Remove logged_live"),
        ({"calls": LOG.assign(logged_at="2030-01-02"), "logged_live": True}, "days late in"),
        ({"calls": LOG.assign(logged_at="01/02/2030"), "logged_live": True}, "date_order"),
        ({"columns": {"chance_down": "confidence"}}, 'needs means = "chance_up"'),
        ({"gate": 8}, "0 to 1 scale"),
        ({"fetch": {"vendor": "yfinance"}}, "needs a study"),
    ],
)
def test_what_can_not_be_used_is_named_with_no_word_of_a_settings_file(arguments, said):
    with pytest.raises(InputError, match=said) as error:
        evaluate(**{"calls": LOG, "prices": BARS} | arguments)
    assert "in ambang.toml" not in str(error.value)


def test_a_log_that_was_written_within_days_or_only_imported_later_may_be_vouched_for():
    times = pd.to_datetime(LOG["posted_at"])
    log = LOG.assign(logged_at=times + pd.Timedelta(seconds=30), imported_at="2030-01-02")
    assert evaluate(log, BARS, logged_live=True).table("first_seen")["forward"].sum() == 120


def test_a_column_of_zones_is_said_to_be_unused_unless_it_is_joined_to_the_times():
    log = NAIVE.assign(timezone="UTC")
    assert "Not used" in str(evaluate(log, BARS, timezone="UTC"))
    assert "Not used" not in str(evaluate(log, BARS, columns={"posted_at": "posted_at + timezone"}))


def test_the_answer_to_a_question_is_a_keyword_and_an_unknown_table_gets_a_hint():
    result = evaluate(NAIVE, BARS, timezone="UTC")
    assert result.table("signals")["posted_at"].min() == pd.Timestamp(LOG["posted_at"][0])
    with pytest.raises(InputError, match='Did you mean "markouts"'):
        result.table("markout")


# These say when a run was made, or where it keeps a file.
OF_THE_RUN = ["first_seen_at", "recorded_at", "call_id", "file", "backdated"]


@pytest.mark.whole_run
@pytest.mark.filterwarnings("ignore:UNVERIFIED")
@settings(max_examples=2)
@given(seed=st.integers(1, 99), n_calls=st.sampled_from([40, 300]), cost=st.sampled_from([0, 12]))
def test_evaluate_a_quick_run_and_a_whole_run_give_the_same_tables(
    tmp_path_factory, seed, n_calls, cost
):
    folder, closes = tmp_path_factory.mktemp("same"), walks(130, [0.5, 1, 1.5], seed=seed)
    audit = f'cost_bps = {cost}\ncuts = ["model"]\nbenchmark = "SPY"'
    study = Planted(folder).write(closes, book(closes, n_calls, seed=seed, first=1))
    study.set(audit, signals='source = "model"', horizons='["1d", "5d"]')
    stated = load_study(folder).model_dump(exclude_unset=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        result = evaluate("signals.csv", "bars.csv", **stated)
        for quick in (True, False):
            run(folder, draft=True, quick=quick)
            skipped = open_published(folder).manifest.skipped
            assert bool(skipped) == quick
            for table in Graph.of(load_study(folder)).tables:
                if table.name not in skipped:
                    stored = read_table(folder, table.name).drop(columns="draft_stamp")
                    both = (stored, result.table(table.name))
                    both = [rows.drop(columns=OF_THE_RUN, errors="ignore") for rows in both]
                    pd.testing.assert_frame_equal(*both, check_exact=True, obj=table.name)


def test_a_benchmark_of_none_subtracts_nothing():
    markouts = evaluate(LOG, BARS, benchmark=None).table("markouts").dropna(subset="signed_bps")
    assert len(markouts) and markouts["adjusted_bps"].equals(markouts["signed_bps"])
