"""The user's own readings beside the built-in indicators. All of it is synthetic."""

import json

import pandas as pd
import pytest

from ambang_pipelines import InputError
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.strategy.facts import facts_of
from ambang_pipelines.strategy.joining import check_readings, with_readings
from ambang_pipelines.strategy.receipts import recompute
from ambang_pipelines.strategy.snapshot_files import read_fields
from ambang_pipelines.study.strategies import StrategySettings
from ambang_pipelines.warnings import collecting_warnings
from ambang_pipelines_tests.planted import DAYS, Planted, calls, walks
from ambang_pipelines_tests.strategy.examples import day, snapshots_of
from ambang_pipelines_tests.studies import evaluated

RULES = """name = "calm"
base_confidence = 60
horizon_hours = 24
long = ["rsi14 > 0", "benchmark_regime != volatile"]
adjust = [{ when = "mood > 50", delta = 10 }]
"""


@pytest.fixture
def join(tmp_path):
    """Joins a file to snapshots of BTC/USDT and ETH/USDT, at noon on 2 to 5 March 2026."""

    def join(text, name="mood.csv", **settings):
        (tmp_path / name).write_text(text)
        rules = StrategySettings(path="rules", fields=name, timezone="UTC", **settings)
        rows = [
            {"symbol": s, "taken_at": day(n)} for s in ("BTC/USDT", "ETH/USDT") for n in range(4)
        ]
        snapshots, readings = (
            snapshots_of(*rows),
            read_fields(tmp_path, rules, get_calendar("24/7")),
        )
        check_readings(readings, snapshots, rules)
        return with_readings(snapshots, readings, rules)

    return join


def values(column):
    return [None if pd.isna(each) else each for each in column]


def test_a_value_counts_from_the_moment_that_it_was_known(join):
    found = join("time,mood\n2026-03-03 12:00,1\n2026-03-04 12:00:01,2\n")
    assert values(found["mood"]) == [None, 1, 1, 2] * 2


def test_a_bare_date_is_known_only_once_its_day_is_over(join):
    assert values(join("date,mood\n2026-03-03,1\n")["mood"][:4]) == [None, None, 1, 1]


def test_a_symbols_own_value_goes_before_the_markets(join):
    found = join(
        "date,ticker,mood,source\n2026-03-01,,1,poll\n2026-03-03,eth,2,\n2026-03-04,,3,poll\n"
    )
    assert values(found["mood"]) == [1, 1, 1, 3, 1, 1, 2, 2]
    sources = [json.loads(each)["mood"] for each in found["field_sources"]]
    assert sources == ["poll"] * 6 + ["mood.csv"] * 2


def test_each_field_has_its_own_age_and_a_blank_is_no_new_value(join):
    text = "time,mood,rate\n2026-03-02 12:00,1,5\n2026-03-03 12:00,,6\n"
    found = join(text, max_age_hours={"mood": 24})
    assert (values(found["mood"][:4]), values(found["rate"][:4])) == (
        [1, 1, None, None],
        [5, 6, 6, 6],
    )
    assert json.loads(found["field_sources"][2]) == {
        "mood": "mood.csv (too old)",
        "rate": "mood.csv",
    }


def test_json_lines_bring_their_sources_and_extras(join):
    line = {
        "known_at": "2026-03-02T00:00Z",
        "fields": {"mood": "glum"},
        "sources": {"mood": "poll"},
    }
    found = join(json.dumps(line | {"extras": {"headline": "Rain"}}), "mood.jsonl").iloc[0]
    assert (found["mood"], json.loads(found["field_sources"])) == ("glum", {"mood": "poll"})
    assert json.loads(found["extras"]) == {"headline": "Rain"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("date,symbol,mood\n2026-03-01,DOGE,1\n", "readings of DOGE, which no snapshot is of"),
        ("date,mood\n2026-03-01,1\n2026-03-01,2\n", "Left out 1 reading"),
        ("date\n2026-03-01\n", "gives no field"),
    ],
)
def test_a_reading_that_is_not_used_is_accounted_for(join, text, words):
    with collecting_warnings() as warnings:
        join(text)
    assert words in "".join(warnings)


@pytest.mark.parametrize(
    ("text", "settings", "words"),
    [
        ("date,price\n2026-03-01,1\n", {}, 'Rename it, as in "my_price"'),
        ("date,mood\n2026-03-01,1\n", {"max_age_hours": {"moood": 5}}, 'Did you mean "mood"'),
        ("mood\n1\n", {}, "no column for taken_at"),
    ],
)
def test_a_file_that_would_be_misread_stops_the_run(join, text, settings, words):
    with pytest.raises(InputError, match=words):
        join(text, **settings)


def turning_wild():
    """SPY swings by 0.1% a day, less and less, and from session 40 on by 3%."""
    closes = walks(60, [1], seed=3)
    swings = [(0.001 - n * 1e-5 if n < 40 else 0.03 + n * 1e-4) * (-1) ** n for n in range(60)]
    return closes.assign(SPY=100 * (1 + pd.Series(swings, closes.index)).cumprod())


def test_a_strategy_reads_both_kinds_and_a_reading_that_is_too_old_degrades_it(tmp_path):
    mood = pd.DataFrame({"date": DAYS[:33], "mood": 70})
    study = Planted(tmp_path).write(turning_wild(), calls([1], "ZA", 0.5), mood=mood)
    study.set(more='[strategies]\npath = "rules.toml"\nfields = "mood.csv"\nmax_age_hours = 30')
    (tmp_path / "rules.toml").write_text(RULES)
    made = evaluated(tmp_path, "receipts", "feeds")
    receipts = made.receipts.query("symbol == 'ZA'").reset_index(drop=True)

    # The last mood is of session 32, a Friday: known that midnight, and too old by Monday's close.
    assert DAYS[32].day_name() == "Friday"
    assert receipts.loc[[32, 33, 45], ["side", "confidence", "degraded"]].to_numpy().tolist() == [
        ["LONG", 70, False],
        ["LONG", 60, True],
        ["NO_TRADE", 60, True],
    ]
    for fact in facts_of(receipts):
        assert recompute(fact) == (fact["side"], fact["confidence"], fact["degraded"])
    assert made.feeds[["name", "stale"]].to_numpy().tolist() == [["mood", True]]
    assert "The readings of mood are too old" in made.warnings


def test_an_audit_is_cut_by_the_benchmarks_regime_as_it_was_known(tmp_path):
    # The call before session 40's open can't know of that session's swing.
    study = Planted(tmp_path).write(turning_wild(), calls([5, 38, 39, 40, 41, 50], "ZA", 0.5))
    cuts = study.set('cuts = ["benchmark_regime"]').run("cuts").cuts
    cells = cuts.query("cut == 'benchmark_regime' and estimand == 'mean_bps'")
    assert dict(zip(values(cells["cell"]), cells["n"], strict=True)) == {
        "calm": 3,
        "volatile": 2,
        None: 1,
    }
    with pytest.raises(InputError, match="there is no benchmark"):
        study.set('cuts = ["benchmark_phase"]\nbenchmark = "none"').run("benchmark_states")
