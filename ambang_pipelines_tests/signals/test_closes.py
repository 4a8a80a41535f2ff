"""Logs that state trades: their terms, and the rows that close them. All of it is synthetic."""

import io

import hypothesis
import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st
from pydantic import ValidationError

from ambang_pipelines.errors import InputError
from ambang_pipelines.signals import tables
from ambang_pipelines.signals.closes import SHARE, parts_of
from ambang_pipelines.signals.tables import CLOSED_AT, SIZE
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.warnings import collecting_warnings
from ambang_pipelines_tests.studies import evaluated, signals_of_frame

SIZED = {"sells": "close", "columns": {"size": "qty"}}


def log_of(text):
    """Rows on one symbol unless they name theirs. `day` is a day of March 2025, at 15:00."""
    rows = pd.read_csv(io.StringIO(text.replace(" ", "\n")), dtype=str)
    times = "2025-03-" + rows.pop("day").str.zfill(2) + "T15:00Z"
    return rows.assign(timestamp=times, symbol=rows.get("symbol", "AAA"))


def read(text, **settings):
    found = signals_of_frame(log_of(text), SignalSettings(**settings))
    return found.sort_values("source_line", kind="stable", ignore_index=True)


def days(signals):
    """The day of each row's close, or 0."""
    return signals[CLOSED_AT].dt.day.fillna(0).astype(int).tolist()


def parts(signals):
    """Each part of each call: the call's row, the day of the close or 0, and the share."""
    found = parts_of(signals[signals["funnel_stage"] == "equities"])
    return list(zip(found.index, days(found), found[SHARE].round(6), strict=True))


@pytest.mark.parametrize("word", ["close", "EXIT", "flat", "close_position"])
def test_a_close_ends_all_earlier_calls_of_its_source_and_symbol(word):
    signals = read(
        f"day,model,symbol,action 3,a,X,buy 4,a,X,sell 4,b,X,buy 4,a,Y,buy 5,a,X,{word} 6,a,X,buy"
    )
    assert days(signals) == [5, 5, 0, 0, 0, 0]
    assert signals["funnel_stage"].tolist() == [*["equities"] * 4, "closing", "equities"]


def test_a_close_of_one_side_leaves_the_other():
    assert days(read("day,action 3,long 3,short 4,cover 5,close_long"))[:2] == [5, 4]
    beside_the_side = "day,side,action 3,long,open 3,short,open 4,short,close 5,,close"
    signals = read(beside_the_side, columns={"direction": "side"})
    assert days(signals) == [5, 4, 0, 0]
    assert (signals["funnel_stage"] == "closing").sum() == 2


def test_a_sell_is_a_short_unless_sells_close_and_a_short_is_always_one():
    text = "day,action 3,buy 4,sell 5,short"
    assert CLOSED_AT not in read(text)
    signals = read(text, sells="close")
    assert days(signals) == [4, 0, 0]
    assert signals["direction"].tolist() == ["BULLISH", "NEUTRAL", "BEARISH"]


def test_the_users_own_words_decide_what_closes():
    own = {"trim": "CLOSE", "flat": "NEUTRAL"}
    assert days(read("day,action 3,buy 4,flat 5,trim", directions=own))[0] == 5


def test_sizes_close_first_in_first_out_and_leave_each_call_as_it_was():
    opening = "day,action,qty 3,buy,10 4,buy,5"
    signals = read(f"{opening} 5,sell,4 6,sell,0 7,sell,-8", **SIZED)
    assert parts(signals) == [(0, 5, 0.4), (0, 7, 0.6), (1, 7, 0.4), (1, 0, 0.6)]
    assert days(signals)[:2] == [7, 0]
    kept = ["signal_id", SIZE, "direction"]
    assert signals[kept][:2].equals(read(opening, **SIZED)[kept])


def test_a_close_with_no_size_ends_the_rest_and_fractions_add_up():
    signals = read("day,action,qty 3,buy,0.3 4,sell,0.1 5,sell,0.2 6,buy,2 7,close,", **SIZED)
    assert parts(signals) == [(0, 4, 0.333333), (0, 5, 0.666667), (3, 7, 1)]


@hypothesis.settings(max_examples=10, deadline=None)
@hypothesis.given(st.lists(st.integers(-6, 6).filter(bool), min_size=1, max_size=12))
def test_closes_agree_with_a_queue_of_single_shares(trades):
    trades, queue, sold_on = [3, *trades, -1], [], {}
    for row, shares in enumerate(trades):
        queue += [row] * max(shares, 0)
        for _ in range(min(-shares, len(queue))):
            call = queue.pop(0)
            sold_on[call, row + 1] = sold_on.get((call, row + 1), 0) + 1
    sold_on |= {(call, 0): queue.count(call) for call in queue}
    rows = " ".join(f"{n + 1},{'buy' if q > 0 else 'sell'},{q}" for n, q in enumerate(trades))
    found = {
        (call, day): share for call, day, share in parts(read(f"day,action,qty {rows}", **SIZED))
    }
    assert found == pytest.approx({key: n / trades[key[0]] for key, n in sold_on.items()}, abs=1e-6)


def test_rows_of_one_instant_are_taken_as_logged_in_either_order_of_the_file():
    rows = ["3,buy,1", "4,sell,9", "4,buy,2", "5,sell,9"]
    assert days(read(" ".join(["day,action,qty", *rows]), **SIZED)) == [4, 0, 5, 0]
    assert days(read(" ".join(["day,action,qty", *rows[::-1]]), **SIZED)) == [0, 5, 0, 4]


def test_a_close_under_its_trades_id_does_not_replace_the_call():
    assert days(read("day,action,trade 3,buy,7 5,close,7", key=("trade",))) == [5, 0]


def test_a_close_with_nothing_open_is_named_and_ends_nothing():
    with collecting_warnings(silent=True) as said:
        signals = read("day,action,qty 3,sell,1 4,buy,2 5,sell,3 6,flat,", **SIZED)
    assert days(signals) == [0, 5, 0, 0]
    assert signals["funnel_stage"].tolist() == ["closing", "equities", "closing", "non_directional"]
    text = " ".join(said)
    assert "1 closing row found nothing open, and ended no call: " in text
    assert "1 closing row had a size above what was open" in text


def test_a_weight_holds_until_the_next_for_its_symbol():
    signals = read(
        "day,symbol,target_weight,action 3,X,0.2,buy 3,Y,-0.1,sell "
        "4,X,0.1,sell 5,X,0,sell 6,X,0,hold",
        means="weight",
    )
    assert days(signals) == [4, 0, 5, 0, 0]
    assert signals["direction"].tolist()[:3] == ["BULLISH", "BEARISH", "BULLISH"]
    assert signals[tables.WEIGHT].tolist()[:3] == [0.2, 0.1, 0.1]
    assert signals["funnel_stage"].tolist()[3:] == ["closing", "non_directional"]


NAMED = {"stop": "sl", "take_profit": "tp", "limit": "at", "closed_at": "out", "outcome": "pnl"}


def test_named_terms_are_read_and_no_outcome_costs_a_row():
    text = (
        "day,action,sl,tp,at,out,pnl,fill "
        "3,buy,95,110,99.5,2025-03-05T16:00Z,win,? 4,buy,0,,,open,,7"
    )
    signals = read(text, columns=NAMED | {"exit_price": "fill"})
    levels = signals[[tables.STOP, tables.TAKE_PROFIT, tables.LIMIT, tables.EXIT_PRICE]]
    np.testing.assert_array_equal(levels, [[95, 110, 99.5, np.nan], [np.nan, np.nan, np.nan, 7]])
    assert (days(signals), signals[tables.OUTCOME][0]) == ([5, 0], "win")
    assert set(tables.TRADE_COLUMNS).isdisjoint(read(text))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("2%,", r'"sl" \(2%\) is not a price'),
        ("-0.1,", "distances as stop_pct"),
        ("95,2025-03-02T15:00Z", r'line \d: "out" .* is before the call that it closes'),
    ],
)
def test_a_term_that_cannot_be_is_refused(cells, message):
    with pytest.raises(InputError, match=message):
        read(f"day,action,sl,out 3,buy,{cells}", columns={"stop": "sl", "closed_at": "out"})


def test_a_call_keeps_its_id_when_its_close_and_outcome_come_and_lots_stay_apart():
    columns = {"closed_at": "out", "outcome": "gain"}
    while_open = read("day,action,out,gain 3,buy,,", columns=columns)
    closed = read("day,action,out,gain 3,buy,2025-03-05,1 3,buy,,", columns=columns)
    assert closed["signal_id"].tolist() == while_open["signal_id"].tolist()
    assert closed[tables.OUTCOME].tolist() == ["1"]
    lots = read("day,action,out,gain 3,buy,2025-03-05,1 3,buy,2025-03-07,2", columns=columns)
    assert lots[tables.OUTCOME].tolist() == ["1", "2"]
    assert lots["signal_id"][0] == while_open["signal_id"][0]


def test_a_sale_after_a_split_is_counted_in_the_new_shares_and_in_the_funnel(tmp_path):
    log_of("day,action,qty 3,buy,10 6,sell,10").to_csv(tmp_path / "log.csv", index=False)
    bars = "".join(f"AAA,2025-03-0{day},{100 if day < 5 else 50}\n" for day in range(3, 8))
    (tmp_path / "bars.csv").write_text(f"symbol,date,close\n{bars}")
    (tmp_path / "actions.csv").write_text("symbol,ex_date,type,value\nAAA,2025-03-05,split,2\n")
    (tmp_path / "ambang.toml").write_text(
        '[signals]\npath = "log.csv"\nsells = "close"\ncolumns = { size = "qty" }\n'
        '[bars]\npath = "bars.csv"\nresolution = "daily"\n[actions]\npath = "actions.csv"\n'
        '[audit]\nbenchmark = "none"\nhorizons = ["1d"]'
    )
    made = evaluated(tmp_path, "funnel")
    assert parts(made.signals) == [(0, 6, 0.5), (0, 0, 0.5)]
    assert made.funnel.set_index("stage")["n"][["rows", "closing", "equities"]].tolist() == [
        2,
        1,
        1,
    ]


@pytest.mark.parametrize(
    "settings",
    [
        {"means": "weight", "sells": "close"},
        {"means": "factor", "sells": "reverse"},
        {"means": "score", "omitted": "sold"},
        {"means": "weight", "columns": {"size": "qty"}},
        {"means": "score", "probability": True},
        {"means": "score", "source_scales": {"a": 10}},
        {"columns": {"bought": "in"}},
        {"columns": {"horizon": "h"}, "per_horizon": {"1d": "d1_"}},
    ],
)
def test_a_setting_that_would_have_no_effect_is_refused(settings):
    with pytest.raises(ValidationError):
        SignalSettings(**settings)


def by_turns(*words):
    return "day,action " + " ".join(f"{day},{words[day % 2]}" for day in range(1, 25))


@pytest.mark.parametrize(
    ("words", "offered"),
    [(("sell", "buy"), "close"), (("-1", "1"), "close"), (("short", "long"), "reverse")],
)
def test_sides_by_turns_stop_the_run_until_the_settings_say_what_a_sell_does(words, offered):
    with pytest.raises(InputError, match=f'(?s)"action".*line 2: {words[0]}.*sells = "{offered}"'):
        read(by_turns(*words))
    assert (read(by_turns(*words), sells="short")["funnel_stage"] == "equities").all()


def test_forecasts_by_turns_are_no_positions():
    assert CLOSED_AT not in read(by_turns("down", "up"))


def test_a_reversal_ends_all_on_the_other_side_and_is_a_call_itself():
    log = "day,symbol,action 3,X,buy 4,X,buy 4,Y,buy 5,X,hold 6,X,sell 7,X,buy 8,X,close 9,X,sell"
    signals = read(log, sells="reverse")
    assert days(signals) == [6, 6, 0, 0, 7, 8, 0, 0]
    assert np.flatnonzero(signals["funnel_stage"] == "equities").tolist() == [0, 1, 2, 4, 5, 7]


def test_a_reversal_has_the_size_of_its_own_position():
    log = "day,action,qty 3,long,10 4,short,4 5,close,1 6,long,1"
    signals = read(log, sells="reverse", columns={"size": "qty"})
    assert parts(signals) == [(0, 4, 1), (1, 5, 0.25), (1, 6, 0.75), (3, 0, 1)]


@pytest.mark.parametrize("key", [(), ("id",)])
def test_a_call_keeps_its_id_when_it_is_read_as_a_reversal(key):
    log = "day,action,id 3,long,a 4,short,b 5,close,b"
    ids = (read(log, sells=sells, key=key)["signal_id"].tolist() for sells in ("short", "reverse"))
    assert next(ids) == next(ids)
