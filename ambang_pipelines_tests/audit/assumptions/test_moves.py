"""A move like a split is asked about where a call is held across it, and nowhere else."""

import json
import re

import pandas as pd
import pytest

from ambang_pipelines import compute_markouts
from ambang_pipelines.errors import InputError
from ambang_pipelines_tests.audit.assumptions.doubted import (
    DAYS,
    actions,
    calls,
    held_into,
    offered,
    stock,
)
from ambang_pipelines_tests.market.ingest.made import minutes
from ambang_pipelines_tests.studies import evaluated

TWO_SESSIONS_BPS = 201


@pytest.mark.parametrize("ratio", ["4:1", "4:3", "3:2", "5:4", "1:10"])
def test_an_unlisted_split_is_asked_about_and_either_answer_settles_it(study, ratio):
    new, old = map(int, ratio.split(":"))
    asked = study.question({"bars/a.csv": stock({20: old / new}), "calls.csv": held_into(20)})
    assert "bars/a.csv: XYZ goes from" in asked
    real = study.audit({}, offered(asked, "real_moves"))
    assert real.bps == pytest.approx([1e4 * (1.0201 * old / new - 1)])

    row = re.search(r"add the row (\S+)", asked)[1]
    assert row == f"XYZ,{DAYS[20]},split,{ratio}"
    split = study.audit({"actions.csv": f"symbol,ex_date,type,value\n{row}\n"})
    assert (split.bps, split.kinds) == (pytest.approx([TWO_SESSIONS_BPS]), [])


def test_a_run_asks_all_its_questions_at_once_and_keeps_earlier_answers(study):
    bars = pd.concat([stock({20: 0.25, 30: 0.5}), stock({20: 0.75}, "ABC")])
    log = pd.concat([held_into(20, 30), held_into(20, symbol="ABC")])
    study.settle({"bars/a.csv": bars, "calls.csv": log}, f'real_moves = ["XYZ {DAYS[30]}"]')
    with pytest.raises(InputError) as stop:
        evaluated(study.path, "assumptions")
    moves = [f"XYZ {DAYS[30]}", f"ABC {DAYS[20]}", f"XYZ {DAYS[20]}"]
    assert offered(str(stop.value), "real_moves") == f"real_moves = {json.dumps(moves)}"


@pytest.mark.parametrize("columns", [["open", "close"], ["close"]])
def test_a_split_just_outside_every_window_stops_nothing(study, columns):
    bars = stock({20: 0.25})[["symbol", "date", *columns]]
    assert study.audit({"bars/a.csv": bars, "calls.csv": held_into(19, 21)}).withheld == []
    assert DAYS[20] in study.question({"calls.csv": held_into(20)})


def test_the_benchmarks_split_touches_every_call(study):
    study.benchmark = "SPY"
    bars = pd.concat([stock(), stock({20: 0.5}, "SPY")])
    assert "SPY goes from" in study.question({"bars/a.csv": bars, "calls.csv": held_into(20)})


@pytest.mark.parametrize("missing", [[20], [20, 21]])
def test_a_call_with_no_exit_is_held_across_the_move_too(study, missing):
    files = {"bars/a.csv": stock({20: 0.25}).drop(missing), "calls.csv": held_into(20)}
    assert "4-for-1 split" in study.question(files)


def test_a_crash_after_a_long_halt_is_no_question(study):
    bars = pd.concat([stock({20: 0.1}).drop(range(20, 26)), stock(symbol="SPY")])
    assert study.audit({"bars/a.csv": bars, "calls.csv": held_into(20)}).withheld == []


@pytest.mark.parametrize(("factor", "volume"), [(0.75, 8), (0.71, 1), (0.87, 1), (4 / 3, 1)])
def test_a_move_on_heavy_trading_or_at_no_splits_ratio_is_real(study, factor, volume):
    bars = stock({20: factor}).assign(volume=1000.0)
    bars.loc[20, "volume"] *= volume
    log = pd.concat([held_into(20), held_into(20, side="sell")])
    assert study.audit({"bars/a.csv": bars, "calls.csv": log}).kinds == ["actions"]


@pytest.mark.parametrize(("side", "withheld"), [("sell", ["move"]), ("buy", [])])
def test_a_weaker_doubt_withholds_only_where_it_flatters(study, side, withheld):
    files = {"bars/a.csv": stock({20: 0.8}, noise=0.015), "calls.csv": held_into(20, side=side)}
    assert study.audit(files).withheld == withheld
    assert study.audit({}, f'real_moves = ["XYZ {DAYS[20]}"]').withheld == []


def test_a_weaker_doubt_that_is_a_small_part_of_the_gain_is_only_stated(study):
    # The fall earns the one sell 2,000 bps, and 148 buys earn about 200 each.
    others = ["AAA", "BBB", "CCC", "DDD"]
    bars = pd.concat([stock({20: 0.8}, noise=0.015), *(stock(symbol=name) for name in others)])
    buys = [held_into(*range(2, 39), symbol=name) for name in others]
    log = pd.concat([held_into(20, side="sell"), *buys])
    audited = study.audit({"bars/a.csv": bars, "calls.csv": log})
    assert (audited.kinds, audited.withheld) == (["move", "actions"], [])
    by_source = log.assign(model=log["action"].map({"sell": "bear", "buy": "bull"}))
    assert study.audit({"calls.csv": by_source}).withheld == ["move"]


def test_bars_that_are_adjusted_or_come_with_their_splits_get_no_question(study):
    bars, log = stock({20: 0.5, 30: 0.75}), held_into(20, 30, side="sell")
    carried = study.audit({"bars/a.csv": bars.assign(split_ratio=1), "calls.csv": log})
    assert ("move" in carried.kinds, carried.withheld) == (True, [])
    # Adjusted bars that halve may be two downloads, joined.
    assert study.audit({"bars/a.csv": bars}, 'prices = "adjusted"').withheld == ["move"]

    record = {"format": 1, "symbols": {"XYZ": [[DAYS[0], DAYS[-1]]]}}
    assert study.audit({"bars/.downloads.json": json.dumps(record)}).withheld == []


def test_a_special_dividend_explains_its_fall(study):
    bars = stock({20: 0.5})
    paid = actions(("XYZ", 20, "dividend", bars["close"][19] / 2))
    audited = study.audit({"bars/a.csv": bars, "calls.csv": held_into(20), "actions.csv": paid})
    assert (audited.bps, audited.kinds) == (pytest.approx([TWO_SESSIONS_BPS]), [])


def test_a_redenominated_coin_is_asked_about(study):
    study.calendar, study.horizon = "24/7", "5d"
    days = [f"2025-03-{day:02}" for day in (1, 2, 3, 4, 5, 9, 10, 11)]
    prices = [0.0005] * 5 + [0.51] * 3
    bars = pd.DataFrame({"symbol": "ABCUSDT", "date": days, "open": prices, "close": prices})
    log = calls("2025-03-03T12:00:00Z", symbol="ABC/USDT")
    asked = study.question({"bars/a.csv": bars, "calls.csv": log})
    assert "ABC/USDT,2025-03-09,split,1:1000" in asked
    listed = "symbol,ex_date,type,value\nABCUSDT,2025-03-09,split,1:1000\n"
    assert study.audit({"actions.csv": listed}).bps == pytest.approx([200])


def test_a_coin_that_triples_in_a_day_is_real(study):
    study.calendar = "24/7"
    bars = "symbol,date,close\n" + "".join(f"ABC/USDT,2025-03-0{n},{3**n}\n" for n in (1, 2, 3))
    log = calls("2025-03-01T12:00:00Z", symbol="ABC/USDT")
    audited = study.audit({"bars/a.csv": bars, "calls.csv": log})
    assert (audited.bps, audited.kinds) == (pytest.approx([20_000]), [])


def test_a_misplaced_decimal_point_inside_a_session_is_asked_about(study):
    study.resolution, study.horizon = "minute", "30m"
    bars = minutes(DAYS[:1])
    bars.loc[60, ["open", "high", "low", "close"]] *= 10
    files = {"bars/XYZ.csv": bars, "calls.csv": calls(f"{DAYS[0]}T13:59:30Z")}
    assert f"at {DAYS[0]}T14:30:00Z, inside a session" in study.question(files)
    assert study.audit({"calls.csv": calls(f"{DAYS[0]}T13:58:30Z")}).kinds == []


def test_frames_are_asked_about_as_files_are():
    given = {"resolution": "daily", "horizons": ["1d"], "benchmark": "none"}
    with pytest.raises(InputError, match="4-for-3 split"):
        compute_markouts(held_into(20), stock({20: 0.75}), **given)
    real = compute_markouts(
        held_into(20), stock({20: 0.75}), real_moves=[f"XYZ {DAYS[20]}"], **given
    )
    assert real["adjusted_bps"].tolist() == pytest.approx([1e4 * (1.0201 * 0.75 - 1)])
