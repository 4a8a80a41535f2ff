"""Receipts whose exit never comes. The stocks are made up, and their moves are counted by hand."""

import pytest

from ambang_pipelines.stats.calibration import Resampling
from ambang_pipelines.strategy.calibration import calibrate_receipts
from ambang_pipelines.strategy.findings import strategy_findings
from ambang_pipelines.strategy.grading import grade
from ambang_pipelines_tests.strategy.examples import (
    day,
    line,
    receipts_of,
    run_steps,
    snapshots_of,
    strategy_of,
    total,
    write_lines,
    write_study,
)
from ambang_pipelines_tests.studies import evaluated

BUYS = strategy_of(["price > 0"])


def test_calls_on_delisted_symbols_are_counted_shown_and_flatter_no_score(tmp_path):
    # One stock rises on 40 days in a row. On each of the first 30, another is bought and delisted.
    rising = [line(n, 100 + 3 * n) for n in range(41)]
    delisted = [line(n, symbol=f"GONE{n}") for n in range(30)]
    made = run_steps(write_study(tmp_path, rising + delisted))

    (record,) = made.strategy_records.itertuples()
    assert (record.n_graded, record.n_no_exit, record.n_pending) == (40, 30, 1)
    calls = total(made.calibration, "directional")
    assert (calls.n, calls.n_no_exit, calls.hit_rate) == (70, 30, pytest.approx(40 / 70))
    (finding,) = strategy_findings(made.results)
    assert "counts as misses the 30 calls whose exit never came" in finding.detail
    assert "40 graded, 30 with no exit, 1 pending" in finding.numbers[-1]
    # Had those been hits, it would be no worse than chance.
    assert finding.answer == "Can't tell."


def test_a_fall_that_breaks_the_series_is_a_miss_too():
    rows = snapshots_of({}, {"price": 103}, {"taken_at": day(9), "price": 10, "split_ratio": None})
    receipts = receipts_of(BUYS, rows)
    outcomes = grade(receipts, rows, restate=False)
    found = calibrate_receipts(receipts, outcomes, {"dip": BUYS.version}, Resampling(1, 100))
    calls = total(found.headline, "directional")
    assert (calls.n, calls.n_no_exit, calls.hit_rate) == (2, 1, 0.5)


@pytest.mark.parametrize(("others_until", "results"), [(8, []), (9, ["not_evaluable"])])
def test_an_exit_is_awaited_for_a_week(others_until, results):
    rows = snapshots_of({"symbol": "GONE"}, {"taken_at": day(others_until)})
    assert list(grade(receipts_of(BUYS, rows), rows, restate=False)["result"]) == results


def test_a_forward_receipt_is_graded_after_all_when_trading_resumes(tmp_path):
    lines = [line(0, symbol="HALT")]
    evaluated(write_study(tmp_path, lines), "receipts", now=day(0))
    results = []
    for more in (line(10), line(11, 110, symbol="HALT")):
        lines.append(more)
        write_lines(tmp_path, lines)
        results.append(list(evaluated(tmp_path, "outcomes", now=day(12)).outcomes["result"]))
    assert results == [["not_evaluable"], ["correct"]]


@pytest.mark.parametrize(("minutes_ahead", "backfilled"), [(1, False), (420, True)])
def test_a_snapshot_that_is_dated_in_the_future_is_not_forward(minutes_ahead, backfilled):
    receipts = receipts_of(BUYS, snapshots_of({}), now=day(0, -minutes_ahead / 60))
    assert list(receipts["backfilled"]) == [backfilled]
