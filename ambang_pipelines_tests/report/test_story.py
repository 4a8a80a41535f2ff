"""The facts that the first screen must hold, whatever its sentences are. The data is synthetic."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ambang_pipelines import evaluate
from ambang_pipelines.alerts.conditions import run_conditions
from ambang_pipelines.audit.advice.sources import sources_grid
from ambang_pipelines.audit.answer import ANSWERS
from ambang_pipelines.audit.edge.caveats import coverage_answer
from ambang_pipelines.audit.edge.main_horizon import choose_horizon
from ambang_pipelines.audit.edge.tables import EDGE
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.report.summary import first_summary
from ambang_pipelines.report.terminal import MOST_LINES, WIDTH, first_screen
from ambang_pipelines.store.published import open_published
from ambang_pipelines.store.results import Results
from ambang_pipelines.study import load_study
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.wording import percent, short_names
from ambang_pipelines_tests.audit.advice.desk import desk, of
from ambang_pipelines_tests.audit.edge.books import book, long_bars
from ambang_pipelines_tests.planted import walks
from ambang_pipelines_tests.studies import horizons, of_frames

CLOSES = walks(150, np.ones(12), seed=8)
NAMES = [f"research-desk/llama-70b-variant-{n:02}-instruct-temperature-0.7" for n in range(10)]
SLOW, HASTY = NAMES[3], NAMES[7]


def summary_of(results):
    return first_summary(results)


def statement(summary, label):
    return next(each for each in summary.answers if each.label == label)


def number(text):
    return float(text.replace("−", "-").replace(",", "").rstrip("%"))


@pytest.fixture(scope="module")
def crowd():
    """SLOW knows the moves after the first day, and HASTY is wrong about the first day alone."""
    rng, n = np.random.default_rng(0), 4000
    signals = book(CLOSES[:-8], n, seed=1, first=65)
    signals["model"] = rng.choice([*NAMES, *[SLOW] * 8, *[HASTY] * 4], n)
    keys = [*zip(pd.to_datetime(signals["posted_at"].str[:10]), signals["symbol"], strict=True)]

    def rises(since, until):
        ahead = CLOSES.shift(-until) / CLOSES.shift(-since)
        return ahead.sub(ahead["SPY"], axis=0).fillna(0).stack()[keys].to_numpy() > 0

    is_long = np.select(
        [signals["model"] == SLOW, (signals["model"] == HASTY) & (rng.random(n) < 0.5)],
        [rises(1, 5), ~rises(0, 1)],
        signals["direction"] == "BULLISH",
    )
    signals["direction"] = np.where(is_long, "BULLISH", "BEARISH")
    return desk(signals, long_bars(CLOSES), cost_bps=10, horizons=["1d", "5d"])


@pytest.fixture(scope="module")
def coins():
    """Bare calls on a market that never closes, with no cost and no benchmark."""
    days, rng = pd.date_range("2024-01-01", periods=60), np.random.default_rng(2)
    close = 100 * np.cumprod(1 + rng.normal(0, 0.02, 60))
    bars = pd.DataFrame({"timestamp": days.strftime("%F"), "symbol": "BTC/USD", "close": close})
    times, sides = days[:50].strftime("%FT12:00Z"), rng.choice(["BULLISH", "BEARISH"], 50)
    log = pd.DataFrame({"posted_at": times, "symbol": "BTC/USD", "direction": sides})
    settings = {"calendar": "24/7", "benchmark": "none", "cost_bps": 0, "resolution": "daily"}
    return of_frames(log, bars, **settings)[0]


@pytest.mark.parametrize(
    ("listed", "stated", "unpriced", "main"),
    [
        (["1h", "close", "1d", "5d"], [], [], "1d"),
        (["5d", "1d"], [], [], "5d"),
        (["1d", "own"], [], [], "own"),
        (["1d", "3d", "10d"], ["10d", "3d", "10d"], [], "10d"),
        (["1h", "close", "1d", "5d"], [], ["1d", "5d"], "1h"),
    ],
)
def test_the_main_horizon_is_the_one_that_the_user_would_trade(listed, stated, unpriced, main):
    calls = pd.DataFrame({"only_horizon": [None, *stated]})
    edge = pd.DataFrame({"horizon": listed, "n_calls": [name not in unpriced for name in listed]})
    assert choose_horizon(horizons(*listed), calls, edge) == main


def test_the_answer_and_the_table_give_the_same_calls_one_range(crowd):
    summary, test = summary_of(crowd.results), of(crowd.edge, question="calls", horizon="1d")
    figures = re.findall(r"[+−]?[\d.]+%", statement(summary, "Paid?").detail)
    size, cost, low, high = (100 * number(figure) for figure in figures)
    *_, net, ends, _ = summary.sources.rows[-1]
    assert (size, cost) == pytest.approx((abs(test["estimate_bps"].item()), 10), abs=0.5)
    assert number(net) == pytest.approx(test["estimate_bps"].item() - 10, abs=0.5)
    assert [low, high] == pytest.approx([*map(number, ends.split(" to "))], abs=0.55)
    assert not any("bps" in f"{each.answer} {each.details}" for each in summary.answers)


@pytest.mark.parametrize("most", [0, 3, 10])
def test_the_table_of_sources_is_of_one_horizon_and_adds_up(crowd, most):
    *rows, total = sources_grid(crowd.results, most).rows
    assert sum(number(row[1]) for row in rows) == number(total[1]) == 4000
    assert len({row[0] for row in rows}) == len(rows) == min(most + 1, 10)
    for row in rows[:most]:
        (name,) = (name for name in NAMES if re.search(r"variant-\d+", row[0])[0] in name)
        made = of(crowd.edge, name, question="calls", horizon="1d")["estimate_bps"].item()
        assert number(row[-3]) == pytest.approx(made - 10, abs=0.5)


def test_advice_that_a_rows_range_does_not_show_says_where_it_comes_from(crowd):
    summary = summary_of(crowd.results)
    slow, hasty = (
        next(row for row in summary.sources.rows if f"variant-{n}" in row[0]) for n in ("03", "07")
    )
    assert number(slow[-2].split(" to ")[0]) < 0 and slow[-1].text.startswith("promising at 5d")
    assert number(hasty[-2].split(" to ")[1]) < 0 and re.match("unproven: .*5d", hasty[-1].text)
    assert "5 trading days" in statement(summary, "Follow?").detail
    # Such foresight also looks like a leak, so its user's word earns it no yes.
    assert re.match("Check the log.* Risk no money yet", " ".join(summary.steps))
    assert "variant-03" in statement(summary, "Follow?").answer
    assert re.search(r"variant-07\S*, the calls lost", statement(summary, "Paid?").aside)
    assert set(crowd.answers["subject"].dropna()) <= set(NAMES)


def test_a_source_with_no_return_leaves_the_counts_whole():
    signals = book(CLOSES[:-8], 31, seed=1, first=65).assign(model="priced")
    signals.loc[signals.index[0], ["model", "symbol"]] = ["unpriced", "NOBARS"]
    grid = sources_grid(desk(signals, long_bars(CLOSES), horizons=["1d"]).results, 10)
    assert [row[:2] for row in grid.rows] == [["priced", "30"], ["unpriced", "0"], ["all", "30"]]


def test_a_hit_rate_says_when_it_leaves_open_trades_out():
    days = pd.bdate_range("2024-03-04", periods=10)
    moves = np.linspace(0, 9, 10)
    closes = pd.DataFrame({"SPY": 100.0, "UP": 100 + moves, "DOWN": 100 - moves}, days)
    calls = pd.DataFrame(
        {
            "posted_at": "2024-03-04T12:00Z",
            "symbol": ["UP", "DOWN", "DOWN"],
            "direction": ["buy", "buy", "sell"],
            "confidence": [0.7, 0.8, 0.9],
            "closed_at": ["2024-03-07T12:00Z", None, "2024-03-07T12:00Z"],
        }
    )
    assert re.search(r"all +3 +80% +100% of 2 closed ", str(evaluate(calls, closes)))
    assert re.search(r"all +2 +80% +100% ", str(evaluate(calls.dropna(), closes)))
    assert "of 2" not in str(evaluate(calls.dropna(), closes))


@pytest.mark.parametrize(
    ("horizon", "is_a_pace"), [("5d", False), ("own", False), ("20d", True), ("60d", True)]
)
def test_what_open_calls_would_make_is_not_told_as_made(horizon, is_a_pace):
    signals = book(CLOSES[:-1], 200, seed=1, first=120)
    summary = summary_of(desk(signals, long_bars(CLOSES), horizon).results)
    for label in ("Paid?", "Confidence"):
        size = statement(summary, label).detail.partition(". ")[0]
        assert ("at their pace so far" in size) == is_a_pace
        assert bool(re.search(r"\b(made|lost)\b", size)) != is_a_pace


def test_a_source_that_is_named_all_is_told_from_the_total():
    signals = book(CLOSES[:-8], 30, seed=1, first=65).assign(model=["all", "b", "b"] * 10)
    grid = sources_grid(desk(signals, long_bars(CLOSES)).results, 10)
    assert {row[0]: row[1] for row in grid.rows} == {"all": "10", "b": "20", "together": "30"}


def test_long_names_fit_the_terminal(crowd):
    lines = first_screen(crowd.results).splitlines()
    assert len(lines) <= MOST_LINES and max(map(len, lines)) <= WIDTH


@given(st.lists(st.text("ab…#1 ", min_size=1, max_size=3), max_size=8), st.integers(0, 40))
def test_no_two_names_share_a_label(parts, n_shared):
    names = {
        f"{'x' * n_shared}{part}{'y' * 30}{other}{'z' * 9}" for part in parts for other in parts
    }
    labels = short_names([*names, "gpt"])
    assert len(set(labels.values())) == len(names) + 1 and labels["gpt"] == "gpt"
    assert max(map(len, labels.values())) <= 28


def test_a_verdict_at_another_horizon_is_worth_an_alert(crowd):
    def state(besides):
        answers = crowd.answers.assign(besides=besides)
        results = Results(crowd.study, lambda t: answers if t is ANSWERS else crowd.read(t))
        return next(each.state for each in run_conditions(results) if each.topic == "calls")

    assert state(None) != state("Held for 5 trading days, the calls lost.")


def test_a_screen_says_nothing_of_what_its_study_lacks(coins):
    summary = summary_of(coins.results)
    screen = " ".join(f"{first_screen(coins.results)} {summary.sources.note}".split())
    assert re.search(r"\d more days", screen) and "no cost" in screen
    lacking = (
        "session|trading day|beta|against|after a cost|split|regular|confidence|gate|threshold"
    )
    assert not re.findall(lacking, screen, re.IGNORECASE)


def test_calls_that_are_to_get_no_money_get_no_size(crowd):
    answers = crowd.answers.query("subject.isna() and question != 'leak'")
    is_advice = answers["question"] == "advice"
    answers.loc[is_advice, ["verdict", "next_step"]] = "unproven", "Risk no money."
    results = Results(crowd.study, lambda table: answers if table is ANSWERS else crowd.read(table))
    assert summary_of(results).steps == ["Risk no money."]


def test_a_draft_says_what_is_unchecked_and_how_to_check_it(coins):
    results = replace(coins.results, draft=True)
    assert re.search("UNVERIFIED.*not checked.*`ambang golden`", first_screen(results), re.DOTALL)
    assert summary_of(results).verification.tone == "unknown"


@pytest.mark.parametrize(
    ("scale", "step", "threshold"),
    [
        (10, "one point", "8"),
        (100, "ten points", "80"),
        (5, "0.5 points", "4"),
        (None, "tenth", "0.8"),
    ],
)
def test_confidence_is_told_on_the_logs_own_scale(scale, step, threshold):
    phrases = Phrases(AuditSettings(), SignalSettings(confidence_scale=scale))
    assert step in phrases.surer_call and f" {threshold} " in phrases.above(0.8)


def test_a_return_in_per_cent_is_never_rounded_to_nothing():
    assert [*map(percent, [83, -0.4, 1234])] == ["0.83%", "−0.004%", "12.3%"]
    assert percent(2.5, exact=True) == "0.025%"
    assert percent(0.001, exact=True) == "0.00001%"
    assert percent(0.02) == "0.0002%"


def test_a_retire_is_the_first_step_and_no_gate_is_spoken_of(small_reference):
    results = Results(load_study(small_reference), open_published(small_reference).read)
    assert re.match("Stop trading broken.*RETIRE", summary_of(results).steps[0])
    assert not re.findall(r"(?<!ambang )\bgate\b", first_screen(results), re.IGNORECASE)


def coverage(n_no_exit, horizon, calls=None):
    at = pd.Timestamp("2025-03-03", tz="UTC")
    files = pd.DataFrame({"kind": ["bars"], "symbol": "ZA", "last_at": at})
    rows = [("takes_part", "ZA", -9)] * 100 + (calls or [])
    frame = pd.DataFrame(rows, columns=["role", "symbol", "t0"])
    frame["t0"] = at + pd.to_timedelta(frame["t0"], "D")
    test = {"question": "calls", "verdict": "no_evidence", "skewed": False}
    test |= {"n_calls": 100, "n_sessions": 30, "n_held": 250}
    edge = EDGE.of_rows(test | {"horizon": h, "n_no_exit": n} for h, n in n_no_exit.items())
    frame = frame.assign(first_seen_at=frame["t0"])
    return list(coverage_answer(frame, edge, files, Phrases(AuditSettings()), horizon))


def test_missing_exits_at_the_main_horizon_are_told_though_another_has_more():
    (answer,) = coverage({"1d": 10, "5d": 46}, "1d")
    assert (answer.horizon, "10 of 100" in answer.short) == ("1d", True)
    (answer,) = coverage({"5d": 46}, "5d", [("not_entered", "ZB", 0)] * 50)
    assert re.search("100 of 150.* 46 .*no exit", answer.short)
    assert not coverage({"1d": 5}, "1d")


def test_calls_after_the_bars_end_are_told_from_those_that_have_no_bar():
    unentered = [("ZB", -5)] * 30 + [("ZA", 2)] * 20 + [("ZA", -5)] * 10
    (answer,) = coverage({"1d": 0}, "1d", [("not_entered", *call) for call in unentered])
    causes = r"30 [^,]*no bars \(ZB\), 20 [^,]*bars end and 10 [^,]*no bar to enter"
    assert re.search(causes, answer.details[0])
