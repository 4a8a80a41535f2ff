"""Fetched bars and actions are added to those held only where they agree."""

import shutil
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.fetch.folder import BarFolder
from ambang_pipelines_tests.market.fetch.servers import (
    price_of,
    sessions,
)
from ambang_pipelines_tests.market.fetch.studies import (
    DAILY,
    POSTED,
    SPAN,
    SPLIT_ADJUSTED,
    actions_of,
    closes_of,
    contents,
    days_asked,
    own_file,
    run_fetch,
)

ADJUSTED_DAYS = f"{DAILY}\n{SPLIT_ADJUSTED}"


def test_the_users_files_are_completed_and_not_touched(server, make):
    study = make()
    file = own_file(server, study, "AAA", "2024-04-01", "2024-06-05T10:00")
    mine = file.read_bytes()
    fetched = run_fetch(study)
    downloads = [days for days in days_asked(server, "AAA") if days[0] != days[1]]
    assert downloads == [("2024-03-11", "2024-03-28"), ("2024-06-05", "2024-06-14")]
    assert (file.read_bytes(), fetched.downloads["n_missing"].sum()) == (mine, 0)
    fetched_bars = pd.read_parquet(study.folder / "bars" / "AAA")
    assert len(fetched_bars) + mine.count(b"\n") - 1 == 11 * len(sessions(*SPAN))


@pytest.mark.parametrize(
    ("vendor", "bars", "action", "later", "factor", "said"),
    [
        ("yfinance", ADJUSTED_DAYS, "splits", "2024-07-10", 0.5, "are -50.00% from them"),
        ("massive", ADJUSTED_DAYS, "splits", "2024-07-10", 0.5, "are -50.00% from them"),
        ("yfinance", f'{DAILY}\nprices = "adjusted"', "dividends", "2024-07-10", 0.99, "-1.00%"),
        # By now Yahoo has dropped some of the minutes that are held, and then all of them.
        ("yfinance", SPLIT_ADJUSTED, "splits", "2024-07-10", 0.5, "2024-06-10 are -50.00%"),
        ("yfinance", SPLIT_ADJUSTED, "splits", "2024-08-01", 0.5, "its split of 2024-07-05"),
    ],
)
def test_history_that_has_been_adjusted_since_is_fetched_again_and_none_is_lost(
    server, make, caplog, vendor, bars, action, later, factor, said
):
    run_fetch(study := make(bars=bars), vendor)
    before, benchmark = closes_of(study, "AAA"), contents(study.folder / "bars" / "SPY")
    getattr(server.market, action).append(("AAA", "2024-07-05", 2))
    study = make(bars=bars, posted=[POSTED, "2024-07-08T14:00:00Z"])
    assert run_fetch(study, vendor, later).n_actions == 1
    after = closes_of(study, "AAA")
    assert after.index.is_unique and len(after) > len(before)
    assert after[before.index].tolist() == pytest.approx((before * factor).tolist())
    assert benchmark.items() <= contents(study.folder / "bars" / "SPY").items()
    assert "Fetching AAA again" in caplog.text and said in caplog.text


@pytest.mark.parametrize("step", ["_finish_replacing", "add_actions"])
def test_a_fetch_that_is_stopped_while_it_restates_does_so_once(server, make, monkeypatch, step):
    run_fetch(study := make(bars=SPLIT_ADJUSTED), "yfinance")
    before, unstopped = closes_of(study, "AAA"), getattr(BarFolder, step)
    server.market.splits = [("AAA", "2024-07-05", 2)]
    study = make(bars=SPLIT_ADJUSTED, posted=[POSTED, "2024-07-08T14:00:00Z"])

    def stopped(folder, *args):
        if folder.record.restated:
            raise InterruptedError
        unstopped(folder, *args)

    with monkeypatch.context() as patch, pytest.raises(InterruptedError):
        patch.setattr(BarFolder, step, stopped)
        run_fetch(study, "yfinance", "2024-08-01")
    run_fetch(study, "yfinance", "2024-08-01")
    assert closes_of(study, "AAA")[before.index].tolist() == (before / 2).tolist()


def test_prices_that_no_action_accounts_for_replace_nothing(server, make, caplog):
    run_fetch(study := make(["AAA", "BB"], ADJUSTED_DAYS), "yfinance")
    before, bars = contents(study.folder / "bars" / "AAA"), server.market.bars
    # The ticker goes to another company, which has had a split.
    server.market.splits = [("AAA", "2024-07-05", 2)]
    server.market.bars = lambda symbol, *how: [
        (at, *(price * (3 if symbol == "AAA" else 1) for price in prices))
        for at, *prices in bars(symbol, *how)
    ]
    study = make(["AAA", "BB"], ADJUSTED_DAYS, posted=[POSTED, "2024-07-08T14:00:00Z"])
    fetched = run_fetch(study, "yfinance", "2024-07-10")
    assert contents(study.folder / "bars" / "AAA") == before
    assert fetched.downloads.query("n_missing > 0")["symbol"].tolist() == ["AAA"]
    assert fetched.n_actions == 0
    assert "Skipped AAA" in caplog.text and "are +50.00% from them" in caplog.text

    shutil.rmtree(study.folder / "bars" / "AAA")
    assert run_fetch(study, "yfinance", "2024-07-10").downloads["n_missing"].sum() == 0


def test_the_users_own_adjusted_bars_are_never_replaced(server, make):
    file = own_file(server, study := make(bars=SPLIT_ADJUSTED), "AAA", "2024-06-03", "2024-06-06")
    mine = file.read_bytes()
    server.market.splits = [("AAA", "2024-06-20", 2)]
    with pytest.raises(InputError, match=r"(?s)are -50\.00% from them.*move the files of AAA"):
        run_fetch(study, "yfinance")
    assert file.read_bytes() == mine
    assert not (study.folder / "bars" / "AAA").exists()


def test_a_session_with_no_daily_close_is_split_adjusted_by_its_neighbours(server, make):
    server.market.adjusts_intraday = False
    server.market.splits = [("AAA", "2024-06-12", 1.15)]
    server.leave_null("AAA", day := date(2024, 6, 7))
    run_fetch(study := make(bars=f'resolution = "1h"\n{SPLIT_ADJUSTED}'), "yfinance")
    last = closes_of(study, "AAA")[str(day)].iloc[-1]
    assert last == pytest.approx(price_of("AAA", day, 389) / 1.15)


@pytest.mark.parametrize("adjusts_intraday", [True, False])
def test_yahoos_hourly_bars_are_split_adjusted_whether_or_not_they_come_so(
    server, make, adjusts_intraday
):
    server.market.adjusts_intraday = adjusts_intraday
    server.market.splits = [("AAA", "2024-06-07", 1.15), ("AAA", "2024-06-12", 10)]
    hourly = f'resolution = "1h"\n{SPLIT_ADJUSTED}'
    run_fetch(make(bars=hourly), "yfinance")
    # A later fetch compares the first session with what is held, and joins it.
    study = make(bars=hourly, posted=[POSTED, "2024-06-17T14:00:00Z"])
    assert run_fetch(study, "yfinance").n_bars > 0
    bars = pd.read_parquet(study.folder / "bars" / "AAA").sort_values("timestamp")
    closes = bars.groupby(bars["timestamp"].dt.date)["close"].last()
    for day in (date(2024, 6, 6), date(2024, 6, 7), date(2024, 6, 12)):
        assert closes[day] == pytest.approx(price_of("AAA", day, 389) / 11.5)


def test_a_holiday_past_the_calendars_end_is_not_missing(server, make, monkeypatch):
    study = make(bars=DAILY, more="extra_sessions = [2024-05-27]")
    ended = replace(audit_calendar(study.audit), published_until=np.datetime64("2023-12-31"))
    monkeypatch.setattr("ambang_pipelines.market.fetch.download.audit_calendar", lambda _: ended)
    assert run_fetch(study).downloads["n_missing"].sum() == 0
    server.requests.clear()
    run_fetch(study)
    assert server.requests == []


def test_files_that_are_not_raw_are_not_joined_to_raw_bars(server, make):
    own_file(server, study := make(), "AAA", "2024-04-01", "2024-06-01", scale=0.25)
    with pytest.raises(InputError, match="Your files may be adjusted"):
        run_fetch(study)


@pytest.mark.parametrize("changed", [SPLIT_ADJUSTED + "\n" + DAILY, ""])
def test_a_folder_holds_one_kind_of_bars(make, changed):
    run_fetch(make(bars=DAILY))
    with pytest.raises(InputError, match="holds bars fetched with"):
        run_fetch(make(bars=changed))


def test_the_studys_own_actions_stand_and_the_rest_are_added(server, make, caplog):
    server.market.splits = [("AAA", "2024-06-07", 4)]
    paid = [("AAA", "2024-04-10", 0.4), ("BB", "2024-05-01", 0.3), ("AAA", "2024-05-15", 0.8)]
    server.market.dividends = paid
    study = make(
        ["AAA", "BB"], DAILY, '[actions]\npath = "actions.csv"\ndividends = "split_adjusted"'
    )
    mine = "symbol,ex_date,type,value\nAAA,2024-06-07,split,4\n"
    mine += "AAA,2024-04-10,dividend,0.1\nBB,2024-05-02,dividend,0.3\n"
    (study.folder / "actions.csv").write_text(mine)
    run_fetch(study)
    assert actions_of(study) == [
        ("AAA", "2024-04-10", "dividend", 0.4),
        ("AAA", "2024-05-15", "dividend", 0.8),
        ("AAA", "2024-06-07", "split", 4),
        ("BB", "2024-05-02", "dividend", 0.3),
    ]
    assert "BB (0.3 on 2024-05-02 against 0.3 on 2024-05-01)" in caplog.text
    assert (study.folder / "actions.csv").read_text() == mine

    (study.folder / "actions.csv").write_text(mine.splitlines()[0])
    assert run_fetch(study).n_actions == 3
