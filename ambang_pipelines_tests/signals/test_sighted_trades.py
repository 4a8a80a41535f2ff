"""Stops, sizes and closes on record, on a moved clock. All of it is synthetic."""

from typing import NamedTuple

import pandas as pd
import pytest
import time_machine

from ambang_pipelines.cli.amend.forward import amend_forward_record
from ambang_pipelines.signals.closes import SHARE, parts_of
from ambang_pipelines.signals.tables import CLOSED_AT, LIMIT, SIZE, STOP, STOP_PCT, TAKE_PROFIT
from ambang_pipelines.study import load_study
from ambang_pipelines.warnings import collecting_warnings
from ambang_pipelines_tests.audit.forward.bot import Bot, at, note_calls
from ambang_pipelines_tests.planted import walks

TERMS = (
    'columns = { stop = "sl", take_profit = "tp", limit = "at", size = "qty", closed_at = "out" }'
)
SELLS = 'sells = "close"\ncolumns = { size = "qty" }'
BUY = {"timestamp": at(1, 12), "symbol": "ZA", "action": "buy", "qty": 10}
TRADE = BUY | {"sl": 95, "tp": 110, "at": 100, "out": None}


class Seen(NamedTuple):
    former: pd.DataFrame
    timely: pd.DataFrame

    @property
    def revisions(self):
        return self.former[~self.former["accepted"] & (self.former["fate"] != "set_aside")]

    @property
    def buy(self):
        return self.timely[self.timely["direction"] == "BULLISH"]

    @property
    def closes(self):
        return parts_of(self.buy)[[CLOSED_AT, SHARE]].dropna().to_numpy().tolist()


@pytest.fixture
def run(tmp_path):
    def run(rows, when, settings=TERMS, horizon="own"):
        pd.DataFrame(rows).to_csv(tmp_path / "signals.csv", index=False)
        (tmp_path / "ambang.toml").write_text(
            f'[signals]\npath = "signals.csv"\n{settings}\n[audit]\nhorizons = ["{horizon}"]\n'
            '[bars]\npath = "b"\nresolution = "daily"'
        )
        return Seen(*note_calls(tmp_path, when)[2:4])

    return run


def amend(folder, when):
    with time_machine.travel(when, tick=False):
        return " ".join(amend_forward_record(load_study(folder), "Meant.", log=True, prices=False))


@pytest.mark.parametrize("edit", [{"sl": 90}, {"sl": None}, {"tp": 105}, {"at": 99}, {"qty": 20}])
def test_a_term_edited_after_the_entry_is_a_revision_and_counts_as_it_was_seen(run, edit):
    run([TRADE], at(1, 13))
    seen = run([TRADE | edit], at(3))
    assert seen.revisions["fate"].tolist() == ["changed"]
    assert seen.buy[[STOP, TAKE_PROFIT, LIMIT, SIZE]].to_numpy().tolist() == [[95, 110, 100, 10]]
    assert run([TRADE], at(4)).revisions.empty


def test_so_is_a_stop_in_per_cent(run):
    settings = 'columns = { stop_pct = "sl" }'
    run([BUY | {"sl": "5%"}], at(1, 13), settings)
    seen = run([BUY | {"sl": "9%"}], at(3), settings)
    assert (seen.revisions["fate"].tolist(), seen.buy[STOP_PCT].tolist()) == (["changed"], [5])


def test_a_stop_may_be_moved_until_the_entry(run):
    run([TRADE], at(1, 12.5))
    seen = run([TRADE | {"sl": 90}], at(1, 13))
    assert seen.revisions.empty
    assert seen.timely.loc[seen.timely["fate"] == "kept", STOP].tolist() == [90]


def test_naming_a_stop_later_is_no_revision_and_gives_no_stop_to_an_earlier_call(run):
    run([TRADE], at(1, 13), settings="")
    seen = run([TRADE], at(3))
    assert seen.revisions.empty
    assert seen.buy[STOP].isna().tolist() == [True]


def test_a_close_that_is_filled_in_is_no_revision_and_counts_from_when_it_was_seen(run):
    run([TRADE], at(1, 13))
    seen = run([TRADE | {"out": at(3, 22)}], at(3))
    assert (len(seen.revisions), seen.closes) == (0, [[at(3), 1]])


def test_saying_later_that_calls_reverse_is_no_revision_and_dates_no_close_back(run):
    rows = [BUY, BUY | {"timestamp": at(2, 12), "action": "sell"}]
    run(rows[:1], at(1, 13), settings="")
    run(rows, at(2, 13), settings="")
    seen = run(rows, at(5), 'sells = "reverse"')
    assert (len(seen.revisions), seen.closes) == (0, [[at(5), 1]])


@pytest.mark.parametrize("sells", ["short", "close", "reverse"])
def test_sells_that_end_trades_which_no_horizon_holds_are_pointed_out(run, caplog, sells):
    rows = [BUY, BUY | {"timestamp": at(2, 12), "action": "sell"}]
    run(rows, at(3), f'sells = "{sells}"', horizon="1d")
    assert ('add "own" to horizons' in caplog.text) == (sells != "short")


def test_a_listing_that_drops_a_holding_closes_it_with_no_revision(run):
    settings = 'means = "weight"\nomitted = "sold"'
    held = {"timestamp": at(1, 12), "symbol": "ZA", "weight": 1}
    run([held], at(1, 13), settings)
    seen = run([held, {"timestamp": at(3, 12), "symbol": "CASH", "weight": 1}], at(3, 13), settings)
    assert (len(seen.revisions), seen.closes) == (0, [[at(3, 13), 1]])


def test_half_a_coin_is_no_confidence_on_record(run):
    settings = 'means = "weight"\ncolumns = { confidence = "coins", size = "coins" }'
    seen = run([{"timestamp": at(1, 12), "symbol": "ZA", "coins": 0.5}], at(1, 13), settings)
    assert seen.timely["confidence"].isna().tolist() == [True]


def test_a_planned_close_may_be_moved_until_it_is_due(run):
    run([TRADE | {"out": at(4)}], at(1, 13))
    seen = run([TRADE | {"out": at(6)}], at(3))
    assert (len(seen.revisions), seen.closes) == (0, [[at(6), 1]])


def test_a_backdated_close_counts_from_when_it_was_seen(run):
    other = TRADE | {"symbol": "ZB", "action": "sell", "timestamp": at(6, 22)}
    run([TRADE], at(1, 13))
    run([TRADE, other], at(6))
    with collecting_warnings(silent=True) as said:
        seen = run([TRADE | {"out": at(2)}, other], at(8))
    assert seen.closes == [[at(8), 1]]
    assert "The close of 1 call is dated before a run that did not see it" in " ".join(said)


def test_the_users_word_covers_a_close_made_in_the_second_of_a_look(run):
    settings = f"{TERMS}\nlogged_live = true"
    run([TRADE], at(6, 23 + 0.5 / 3600), settings)
    assert run([TRADE | {"out": at(6, 23 + 0.9 / 3600)}], at(9), settings).former.empty


def test_the_users_word_covers_a_close_only_if_no_run_missed_it(run):
    settings, other = f"{TERMS}\nlogged_live = true", TRADE | {"symbol": "ZB"}
    run([TRADE, other], at(6), settings)
    seen = run([TRADE | {"out": at(2)}, other | {"out": at(7)}], at(9), settings)
    assert seen.revisions.empty
    assert seen.former[["symbol", CLOSED_AT]].to_numpy().tolist() == [["ZA", at(9)]]


@pytest.mark.parametrize("out", [at(2), at(9), None])
def test_an_edited_close_is_a_revision_and_an_amendment_moves_no_exit(run, tmp_path, out):
    run([TRADE], at(1, 13))
    run([TRADE | {"out": at(3, 22)}], at(3))
    edited = [TRADE | {"out": out}]
    seen = run(edited, at(5))
    assert (seen.revisions["fate"].tolist(), seen.closes) == (["changed"], [[at(3), 1]])
    assert run(edited, at(5), horizon="1d").revisions.empty
    amend(tmp_path, at(6))
    seen = run(edited, at(7))
    assert (len(seen.revisions), seen.closes) == (0, [[at(3), 1]])


def test_a_call_whose_stop_was_amended_is_still_closed_by_the_log(run, tmp_path):
    run([TRADE], at(1, 13))
    run([TRADE | {"sl": 99}], at(3))
    amend(tmp_path, at(4))
    seen = run([TRADE | {"sl": 99, "out": at(5, 22)}], at(5))
    assert (len(seen.revisions), seen.buy[STOP].tolist()) == (0, [95])
    assert seen.closes == [[at(5), 1]]


def test_sales_that_are_appended_close_a_call_in_parts_and_may_not_be_resized(run):
    first = BUY | {"action": "sell", "timestamp": at(2, 22), "qty": 4}
    second = first | {"timestamp": at(4, 22), "qty": 6}
    run([BUY], at(1, 13), SELLS)
    run([BUY, first], at(2), SELLS)
    seen = run([BUY, first, second], at(4), SELLS)
    closes = [[at(2), 0.4], [at(4), 0.6]]
    assert (len(seen.revisions), seen.closes, seen.buy[SIZE].tolist()) == (0, closes, [10])
    seen = run([BUY, first | {"qty": 9}, second], at(5), SELLS)
    assert "BULLISH" in seen.revisions["direction"].tolist()
    assert seen.closes == closes


def test_a_forward_trade_earns_what_its_sales_gave_when_they_were_seen(tmp_path):
    """Each session opens at the close before it, so a row of an evening trades at that close."""
    closes = walks(80, [1], seed=3)
    bot = Bot(tmp_path, closes).set(signals=SELLS, horizons='["own"]')
    buy = BUY | {"timestamp": at(69, 22), "confidence": 0.9}
    honest = buy | {"action": "sell", "timestamp": at(71, 22), "qty": 4}
    backdated = honest | {"timestamp": at(72, 22), "qty": 6}
    bot.note(pd.DataFrame([buy]), 69).note(pd.DataFrame([buy, honest]), 71)
    bot.run_at(74, "forward_markouts")
    bot.note(pd.DataFrame([buy, honest, backdated]), 76)
    made = bot.run_at(79, "forward_markouts")
    bps = 1e4 * (closes["ZA"] / closes["ZA"].iloc[69] - 1).to_numpy()
    as_logged, as_seen = 0.4 * bps[71] + 0.6 * bps[72], 0.4 * bps[71] + 0.6 * bps[76]
    assert made.markouts["signed_bps"].tolist() == pytest.approx([as_logged])
    assert made.forward_markouts["signed_bps"].tolist() == pytest.approx([as_seen])
    assert made.revisions.empty
