"""An empty folder gets the finest bars that cover the log, and ambang.toml says so."""

import shutil
import tomllib
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

import numpy as np
import pytest

from ambang_pipelines import read_table
from ambang_pipelines.audit.bars_needed import bars_needed
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.fetch.choice import choose_bars
from ambang_pipelines.market.fetch.vendors import transport
from ambang_pipelines.market.fetch.vendors.vendor import VENDORS
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.market.fetch.servers import NEW_YORK, closes, price_of, sessions
from ambang_pipelines_tests.market.fetch.studies import (
    POSTED,
    SPLIT_ADJUSTED,
    own_file,
    run_fetch,
    signals_of,
    table_of,
)


def choose(study, days_later=365, vendor="yfinance"):
    now = datetime(2024, 6, 6, 22, tzinfo=UTC) + timedelta(days_later)
    return choose_bars(
        study, bars_needed(study, signals_of(study), now), VENDORS[vendor], None, now
    )


def text_of(study):
    return (study.folder / "ambang.toml").read_bytes().decode()


def rewritten(study, text):
    (study.folder / "ambang.toml").write_bytes(text.encode())
    return load_study(study.folder)


@pytest.mark.parametrize(
    ("days", "resolution"),
    [(29, "minute"), (30, "5m"), (59, "5m"), (60, "1h"), (729, "1h"), (730, "daily")],
)
def test_the_first_signal_decides_the_size(make, days, resolution):
    bars = choose(make(posted=[POSTED, "2024-06-28T14:00:00Z"]), days).bars
    assert (bars.resolution, bars.prices) == (resolution, "split_adjusted")


@pytest.mark.parametrize(
    ("options", "resolution", "prices"),
    [
        ({"bars": 'resolution = "1m"'}, "minute", "split_adjusted"),
        ({"bars": 'resolution = "15m"'}, "15m", "split_adjusted"),
        ({"bars": 'prices = "adjusted"'}, "daily", "adjusted"),
        ({"bars": 'prices = "raw"'}, "minute", "raw"),
        (
            {"more": 'session_close = "official"\n[daily_bars]\npath = "d"'},
            "daily",
            "split_adjusted",
        ),
    ],
)
def test_what_the_user_wrote_stands(make, options, resolution, prices):
    bars = choose(make(**options)).bars
    assert (bars.resolution, bars.prices) == (resolution, prices)


@pytest.mark.parametrize(
    ("days", "horizons", "kept", "lost"),
    [
        (365, '["30m", "1h", "3d"]', ["1h", "3d"], "30m"),
        (999, '["2h", "close", "24h"]', ["close", "1d"], "2h"),
        (999, '["30m"]', ["1d", "5d"], "30m"),
    ],
)
def test_a_horizon_that_the_bars_cannot_mark_goes_with_a_warning(
    make, caplog, days, horizons, kept, lost
):
    assert list(choose(make(horizons=horizons), days).horizons) == kept
    assert f"Took {lost} out of horizons" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        '# mine\n[signals]\npath = "signals.csv" # too\n\n[bars]\npath = "bars"\n# last',
        '[bars]\r\npath = "bars"\r\n\r\n# mine\r\n[signals]\r\npath = "signals.csv"\r\n',
        'signals.path = "signals.csv" # mine\nbars.path = "bars"\n',
        'bars = { path = "bars" }\nsignals = { path = "signals.csv" } # mine\n',
    ],
)
def test_the_rest_of_the_file_is_kept(make, caplog, text):
    after = text_of(choose(rewritten(make(), text)))
    bars = {"path": "bars", "resolution": "1h", "prices": "split_adjusted"}
    assert tomllib.loads(after) == {"signals": {"path": "signals.csv"}, "bars": bars}
    assert {line for line in text.splitlines() if "#" in line} <= set(after.splitlines())
    assert 'Set resolution = "1h" and prices = "split_adjusted" under [bars]' in caplog.text


def test_its_own_choice_is_made_again_until_the_user_changes_it(make):
    study = choose(make())
    edited = text_of(study).replace('"1h"', '"30m"')
    bars = choose(study, vendor="alpaca").bars
    assert (bars.resolution, bars.prices) == ("minute", "raw")
    assert choose(rewritten(study, edited), vendor="alpaca").bars.resolution == "30m"


def test_nothing_is_written_where_the_settings_fit_or_bars_or_records_depend_on_them(server, make):
    before = text_of(study := make())
    assert text_of(choose(study, vendor="alpaca")) == before
    own_file(server, study, "AAA", "2024-06-03", "2024-06-05")
    assert text_of(choose(study)) == before
    shutil.rmtree(study.folder / "bars")
    (study.records / "locks").mkdir(parents=True)
    assert text_of(choose(study)) == before


def test_a_folder_never_mixes_sizes(make):
    run_fetch(study := choose(make()), "yfinance")
    assert choose(study, 999).bars.resolution == "1h"
    with pytest.raises(InputError, match='fetched with resolution = "1h"'):
        run_fetch(rewritten(study, text_of(study).replace('"1h"', '"daily"')), "yfinance")


def test_a_stated_size_that_misses_some_signals_says_how_to_cover_them(make, caplog):
    study = make(
        bars=f'resolution = "minute"\n{SPLIT_ADJUSTED}', posted=["2024-01-05T15:00Z", POSTED]
    )
    run_fetch(choose(study, 25), "yfinance")
    assert '2024-01-05 until then get no price. To reach back, set resolution = "1h"' in caplog.text


@pytest.mark.parametrize(
    ("vendor", "size"), [("yfinance", "4h"), ("alpaca", "7m"), ("massive", "quotes")]
)
def test_a_size_that_the_vendor_lacks_is_refused_with_those_it_has(server, make, vendor, size):
    with pytest.raises(InputError, match=rf'"{size}", which can\'t .* It has minute, 2m, .* daily'):
        run_fetch(make(bars=f'resolution = "{size}"'), vendor)
    assert server.requests == []


@pytest.mark.whole_run
@pytest.mark.parametrize(
    ("vendor", "size", "entry"),
    # The call is 30½ minutes after the open. Yahoo's hours start at 09:30, the others' at 09:00.
    [("yfinance", "1h", 60), ("yfinance", "30m", 60), ("alpaca", "1h", 90), ("massive", "5m", 35)],
)
def test_longer_bars_give_the_right_return(make, vendor, size, entry):
    study = make(bars=f'resolution = "{size}"\n{SPLIT_ADJUSTED}')
    run_fetch(study, vendor)
    bought = price_of("AAA", date(2024, 6, 6), entry) - 0.01
    expected = 1e4 * (price_of("AAA", date(2024, 6, 7), 389) / bought - 1)
    assert table_of(study, "markouts")["signed_bps"].item() == pytest.approx(expected)
    assert run_fetch(study, vendor).n_bars == 0


def test_a_short_log_gets_minute_bars_and_the_daily_history_that_sigma_and_beta_need(
    server, make, caplog
):
    server.market.splits = [("BB", "2024-04-22", 4)]
    server.market.dividends = [("BB", "2024-05-13", 1)]
    fetched = run_fetch(study := make(["BB"]), "yfinance", choosing=True)
    study = load_study(study.folder)
    assert (study.bars.resolution, study.daily_bars.path) == ("minute", "daily_bars")
    assert fetched.downloads["n_missing"].sum() == 0 and "missing" not in caplog.text

    days = sessions("2024-03-11", "2024-06-05")
    # Yahoo keeps minutes from 3 June. The 15:59 bar closes a session of those.
    minute = [389 if day > date(2024, 6, 3) else 390 for day in days]
    stock, market = (
        np.array(
            [
                price_of(symbol, day, at) / (price_of(symbol, before, at) - cash * is_ex) - 1
                for before, day, at in zip(days, days[1:], minute[1:], strict=False)
                for is_ex in [day == date(2024, 5, 13)]
            ]
        )
        for symbol, cash in (("BB", 4), ("SPY", 0))
    )
    found = table_of(study, "daily_returns").set_index(["symbol", "session"]).loc["BB"]
    assert found["return"][:"2024-06-05"].tolist() == pytest.approx(stock.tolist())
    assert found["beta"]["2024-06-06"] == pytest.approx(np.polyfit(market, stock, 1)[0])
    assert found["sigma"]["2024-06-06"] == pytest.approx(np.std(stock - market, ddof=1))


@pytest.mark.whole_run
@pytest.mark.filterwarnings("ignore:UNVERIFIED")
def test_a_years_calls_on_100_symbols_are_priced_through_a_split_a_bad_symbol_and_a_429(
    ambang, yahoo, new_yfinance, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(transport, "_BACKOFF", lambda _: 0)
    monkeypatch.setattr(transport, "_WINDOW_SECONDS", 0)
    today = yahoo.now.date()
    days = sessions(str(today - timedelta(365)), str(today - timedelta(14)))
    symbols = [f"Z{first}{second}" for first in "ABCDEFGHIJ" for second in "ABCDEFGHIJ"]
    calls = [(day, symbols[n % 100]) for n, day in enumerate(days)]
    rows = [f"{day}T12:00:00Z,{symbol},buy" for day, symbol in calls]
    Path("calls.csv").write_text("\n".join(["timestamp,ticker,action", *rows]))
    yahoo.market.adjusts_intraday, yahoo.market.splits = False, [("ZFA", str(days[51]), 10)]
    yahoo.fail("ZEE")
    yahoo.limit_yahoo(3)

    done = ambang("audit", "calls.csv", "--quick")
    assert done.exit_code == 0, done.output
    said = " ".join(done.output.split())
    assert "Complete for 100 of 101 symbols" in said and "Skipped ZEE: Yahoo gave HTTP 500" in said
    markouts = read_table("calls-study", "markouts")
    assert set(markouts["horizon"]) == {"1h", "close", "1d", "5d"}
    assert (markouts.query("symbol != 'ZEE'")["status"] == "ok").all()
    marked = markouts.query("symbol != 'ZEE' and horizon == '1d'").sort_values("posted_at")
    expected = [
        price_of(symbol, after, minutes_in(after) - 1) / (price_of(symbol, day, 0) - 0.01) - 1
        for day, symbol in calls
        if symbol != "ZEE"
        for after in sessions(str(day), "9999")[1:2]
    ]
    assert (marked["signed_bps"] / 1e4).tolist() == pytest.approx(expected)


def minutes_in(day):
    return (closes()[day] - datetime.combine(day, time(9, 30), NEW_YORK)).seconds // 60
