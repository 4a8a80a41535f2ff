"""What `log_call` and `ambang log` write, and what they refuse. All of it is synthetic."""

import re
import subprocess
import sys
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines import InputError, log_call
from ambang_pipelines.signals.logbook.layout import logged_side
from ambang_pipelines.signals.read import read_signals
from ambang_pipelines.signals.vocabulary import CLOSING_WORDS, SIDE_WORDS
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.audit.forward.bot import at
from ambang_pipelines_tests.signals.logbook.logged import contents
from ambang_pipelines_tests.studies import ROOT

NAN = float("nan")


def read(folder):
    found = read_signals(load_study(folder))
    assert found.rejected.empty
    return found.raw


def test_logging_a_call_loads_neither_pandas_nor_dagster(tmp_path):
    code = (
        "import sys; from ambang_pipelines import log_call; log_call(sys.argv[1], 'ZA', 'buy');"
        "print(sorted({'pandas', 'numpy', 'dagster', 'pyarrow', 'duckdb'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True) == "[]\n"
    assert len(read(tmp_path)) == 1


def test_later_calls_may_bring_levels_sizes_sources_and_new_fields(bot):
    bot.log(1, "za", "buy", 0.7)
    bot.log(2, "ZB", "Strong Sell", np.float32(0.5), "gpt", stop=Decimal("101.5"), size=np.int64(3))
    why = 'Naik, "kuat"\n株'
    bot.log(3, "ZA", "hold", why=why, due=date(2021, 2, 1), results=[{"a": 1}], model="x", no=None)
    raw = read(bot.folder)
    assert list(raw["posted_at"]) == [at(n, 12.0001) for n in (1, 2, 3)]
    assert raw[["symbol", "direction", "source"]].to_numpy().tolist() == [
        ["ZA", "BULLISH", "unnamed"],
        ["ZB", "BEARISH", "gpt"],
        ["ZA", "NEUTRAL", "unnamed"],
    ]
    assert list(raw.loc[1, ["confidence", "own_stop", "own_size"]]) == [0.5, 101.5, 3]
    assert list(raw.loc[2, ["why", "due", "results"]]) == [why, "2021-02-01", '[{"a": 1}]']
    assert bot.on_record() == bot.lines()


def test_distances_are_read_in_their_unit_and_a_second_stop_is_a_column(bot):
    bot.log(1, "ZA", "buy", stop_pct="2%", take_profit_pct="7.5 %")
    bot.set("optional_size", 'distance_unit = "fraction"\noptional_size')
    bot.log(2, "ZA", "sell", stop_pct=0.03, stop_loss=104)
    with pytest.raises(InputError, match="stop_pct can't be 3"):
        bot.log(3, "ZA", "sell", stop_pct=3)
    raw = read(bot.folder)
    assert (list(raw["own_stop_pct"]), raw["own_take_profit_pct"][0]) == ([2, 3], 7.5)
    assert raw["stop_loss"][1] == "104"


def test_each_call_is_held_for_its_own_horizon(bot):
    for session, horizon in ((1, "2d"), (2, "7d")):
        bot.log(session, "ZA", "buy", horizon=horizon)
    bot.add_bars()
    bars = pd.read_csv(bot.folder / "bars.csv").query("symbol == 'ZA'").reset_index()
    moves = [bars.close[3] / bars.open[1] - 1, bars.close[9] / bars.open[2] - 1]
    marked = bot.run(30, "markouts").markouts
    assert list(marked["signed_bps"] / 1e4) == pytest.approx(moves, abs=1e-5)


def test_a_first_call_with_a_list_of_objects_is_one_row(bot):
    bot.log(1, "ZA", "buy", results=[{"a": 1}, {"a": 2}])
    assert len(read(bot.folder)) == 1


def test_calls_that_are_alike_stay_apart_on_a_clock_that_stands_still(bot):
    times = [bot.log(1, "ZA", "buy") for _ in range(3)]
    assert sorted(set(times)) == times
    assert read(bot.folder)["signal_id"].nunique() == 3


@pytest.mark.parametrize(
    ("first", "fields", "calendar", "horizons"),
    [
        ("BTCUSDT", {"stop": 1}, "24/7", "own 1d"),
        ("ZA", {"take_profit_pct": "5%"}, "XNYS", "own 1d"),
        ("ZA", {"horizon": "20d"}, "XNYS", "own"),
        ("BRK/B", {}, "XNYS", "1h close 1d 5d"),
    ],
)
def test_the_first_call_chooses_the_market_and_the_horizons(bot, first, fields, calendar, horizons):
    bot.log(1, first, "buy", **fields)
    study = load_study(bot.folder)
    assert (study.audit.calendar, " ".join(study.horizons)) == (calendar, horizons)


def test_each_word_that_is_taken_is_read_as_it_was_taken(bot):
    words = [word for word in (*SIDE_WORDS, *CLOSING_WORDS) if word[-1].isalpha()]
    words += ["Very-Bullish", "OrderSide.SELL"]
    for word in words:
        bot.log(1, "ZA", word)
    raw, settings = read(bot.folder), load_study(bot.folder).signals
    sides = raw["direction"].mask(raw["own_closes"].notna(), "CLOSE")
    assert list(sides) == [logged_side(word, settings) for word in words]


BAD = [
    ({"confidence": NAN}, "confidence can't be nan"),
    ({"confidence": 70}, "For 70%, that is 0.7"),
    ({"confidence": True}, "confidence can't be True"),
    ({"confidence": "0.7"}, "confidence can't be '0.7'"),
    ({"symbol": " "}, "symbol can't be"),
    ({"symbol": None}, "symbol can't be None"),
    ({"symbol": "A\nB"}, "symbol can't be"),
    ({"side": "maybe"}, 'side can\'t be "maybe"'),
    ({"side": "0"}, 'side can\'t be "0"'),
    ({"source": ""}, "source can't be"),
    ({"stop": -2}, "Give a price"),
    ({"size": 0}, "number of units"),
    ({"limit": 10**5000}, "limit can't be so large"),
    ({"rsi": NAN}, "For a missing value, give None"),
    ({"client": object()}, 'The field "client"'),
    ({"text": "\ud800"}, 'The field "text"'),
    ({"text": "x" * 2**21}, "over 1 MB"),
    ({"": 1}, "name can't be"),
    ({"posted_at": "2020-01-01"}, "would date the call"),
    ({"Timestamp": 1}, "would date the call"),
    ({"updated_at": 1}, "would date the call"),
    ({"closed_at": "2020-01-01"}, 'Log the side "close"'),
    ({"direction": "sell"}, "read as the call's side"),
    ({"Stop": 5}, "read as the call's stop"),
    ({"stop_loss": 95}, "not be read as the call's stop.\\sGive it as stop or stop_pct"),
    ({"stop": 95, "TP": 110}, '"TP" would not be read as the call\'s take_profit'),
    ({"side": "close", "qty": 4}, "not be read as the call's size"),
    ({"limit_price": 99}, "Give it as limit\\."),
    ({"stop_pct": 0.02}, "could be per cent or a fraction"),
    ({"stop_pct": "tight"}, "stop_pct can't be tight"),
    ({"take_profit_pct": "150%"}, "under 100%"),
    ({"my_note": 1, "myNote": 2}, "Two fields"),
]


@pytest.mark.parametrize(("bad", "message"), BAD, ids=range(len(BAD)))
def test_a_bad_argument_is_refused_and_writes_nothing(bot, bad, message):
    good = {"symbol": "ZA", "side": "buy", "confidence": 0.5}
    with pytest.raises(InputError, match=message):
        log_call(bot.folder, **good | bad)
    assert not bot.folder.exists()
    log_call(bot.folder, **good)
    before = contents(bot.folder)
    with pytest.raises(InputError, match=message):
        log_call(bot.folder, **good | bad)
    assert contents(bot.folder) == before


@pytest.mark.parametrize(("first", "second"), [(0.5, None), (None, 0.5)])
def test_every_call_has_a_confidence_or_none_has(bot, first, second):
    bot.log(1, "ZA", "buy", first)
    bot.log(1, "ZA", "close")
    with pytest.raises(InputError, match="with every buy and sell, or with none"):
        bot.log(1, "ZA", "buy", second)


def study_of(folder, signals, name="mine.csv", text=None):
    folder.mkdir(exist_ok=True)
    settings = f'[signals]\npath = "{name}"\n{signals}\n[bars]\npath = "b"\nresolution = "daily"\n'
    (folder / "ambang.toml").write_text(settings)
    if text is not None:
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


MINE = "\ufeffWhen,Ticker,Action,Conviction,Analyst,SL,Note\r\n2021-01-04 09:00,ZA,BUY,80,ana,9,x"
NAMED = 'timezone = "Asia/Jakarta"\ncolumns = { posted_at = "When", stop = "SL" }'


def test_a_csv_of_the_users_own_gets_a_row_in_its_columns_and_on_any_scale(bot):
    study_of(bot.folder, NAMED, text=MINE)
    before = read(bot.folder)
    bot.log(2, "ZB", "sell", 0.07, "gpt", stop=12.5, note='a,"b"\nc')
    raw = read(bot.folder)
    assert raw[:1].equals(before.drop(columns="line_unended"))
    assert list(raw.loc[1, ["symbol", "direction", "confidence", "Analyst", "own_stop"]]) == [
        *("ZB", "BEARISH", 0.07, "gpt", 12.5)
    ]
    assert raw.loc[1, "Note"] == 'a,"b"\nc'
    _, sightings, former, _ = bot.note(30)
    assert (list(sightings["first_seen_at"]), len(former)) == ([at(30), at(2, 12.0001)], 0)
    assert list(sightings["at_start"]) == [True, False]


def test_json_lines_of_the_users_own_keep_their_names(bot):
    line = '{"ts": 1609750000, "ticker": "ZA", "side": "buy", "agent": "a"}\n'
    study_of(bot.folder, "", "mine.jsonl", line)
    bot.log(2, "ZB", "sell", source="b", mood="calm")
    assert read(bot.folder)[["symbol", "agent"]].to_numpy().tolist() == [["ZA", "a"], ["ZB", "b"]]
    for field, meaning in (("model", "source"), ("score", "confidence")):
        with pytest.raises(InputError, match=f"would be read as the call's {meaning}"):
            bot.log(3, "ZB", "sell", **{field: 1})


def test_a_log_may_be_rotated_within_a_glob(bot):
    bot.log(1, "ZA", "buy", 0.5)
    bot.set('"calls.jsonl"', '"calls*.jsonl"')
    bot.file.rename(bot.folder / "calls-1.jsonl")
    bot.log(2, "ZB", "buy", 0.5)
    signals, _, former, _ = bot.note(9)
    assert (list(signals["source_file"]), len(former)) == (["calls-1.jsonl", "calls.jsonl"], 0)


PLAIN = "timestamp,symbol,side\n2021-01-04T09:00Z,ZA,buy\n"
UNFIT = [
    ("", "mine.csv", PLAIN, {"why": "x"}, 'no column "why"'),
    ("", "mine.csv", PLAIN, {"source": "x"}, "no column for the source"),
    ("", "mine.csv", PLAIN.replace(",", ";"), {}, "CSV with commas"),
    ("", "mine.csv", PLAIN.encode("utf-16"), {}, "in UTF-8"),
    ("", "mine.csv", None, {}, "one header"),
    ("", "mine.csv", PLAIN.replace("symbol", "what"), {}, "symbol has no column"),
    ("", "mine.csv", PLAIN.replace("09:00Z", "00:00"), {}, "all midnights"),
    ("", "mine.csv", "date,time,symbol,side\n2021-01-04,09:00,ZA,buy\n", {}, "two columns"),
    ("", "mine.csv", "ts,symbol,side,signal\n", {}, "could be side or signal"),
    ("", "mine.csv", "ts,symbol,side,size\n", {"side": "close", "size": 1}, "reads no sizes"),
    ("", "mine.csv", "ts,symbol,side,why\n", {"why": "\0"}, "control character"),
    ('columns = { size = "n" }', "mine.csv", "ts,symbol,side,n\n", {}, "has a size"),
    ('columns = { horizon = "h" }', "mine.csv", "ts,symbol,side,h\n", {"horizon": "x"}, "4h"),
    ('columns = { symbol = "a.b" }', "mine.jsonl", "", {}, "no plain column"),
    ('means = "weight"', "mine.csv", PLAIN, {}, "with means under"),
    ("per_symbol = true", "mine.csv", "ts,ZA\n", {}, "with per_symbol under"),
    ("", "mine.jsonl", "[\n", {}, "as JSON Lines"),
    ("", "bot.db", b"SQLite format 3\0", {}, "no .jsonl or .csv file"),
    ("", "mine.jsonl", '{"ts": 1}\r{"ts": 2}\r', {}, "as JSON Lines"),
    ('database_env = "BOT"', "env:BOT", None, {}, "no .jsonl or .csv file"),
    ("", "*.csv", None, {}, "several files"),
    ("", "../mine.csv", PLAIN, {}, "writes nowhere else"),
    ("", "records/sightings.jsonl", None, {}, "writes nowhere else"),
]


@pytest.mark.parametrize(("signals", "name", "text", "call", "why"), UNFIT, ids=range(len(UNFIT)))
def test_a_log_that_would_misread_the_call_is_refused(bot, signals, name, text, call, why):
    study_of(bot.folder, signals, name, text)
    before = contents(bot.folder.parent)
    with pytest.raises(InputError, match=why) as refusal:
        log_call(bot.folder, **{"symbol": "ZA", "side": "buy"} | call)
    assert refusal.value.mend
    assert contents(bot.folder.parent) == before


@pytest.mark.parametrize("name", ["calls.jsonl", "records", ".ambang.log.lock"])
def test_no_link_is_followed(bot, tmp_path, name):
    study_of(bot.folder, "", "calls.jsonl")
    (bot.folder / name).symlink_to(tmp_path / "outside")
    with pytest.raises(InputError, match="has a link where Ambang writes"):
        bot.log(1, "ZA", "buy")
    assert not (tmp_path / "outside").exists()


def test_a_fault_elsewhere_in_the_settings_costs_no_call(bot):
    bot.log(1, "ZA", "buy")
    bot.set("[audit]", '[audit]\nbenchmrak = "SPY"')
    bot.log(1, "ZA", "buy")
    assert len(bot.lines()) == 2


def test_the_manuals_bot_runs(tmp_path, monkeypatch):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/forward.md").read_text(), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec(code, {"decide": lambda _: ("buy", 0.7, 180.0)})
    assert list(read(tmp_path / "desk")["symbol"]) == ["AAPL", "MSFT"]


def test_the_command_logs_and_says_what_comes_next(ambang, bot):
    fields = ["--set", "stop=180", "--set", "id=007", "--set", "why=a=b", "--set", "study=x"]
    first = ambang("log", bot.folder, "ZA", "buy", "--confidence", 0.7, "--source", "gpt", *fields)
    assert (first.exit_code, "ambang fetch" in first.stdout) == (0, True)
    assert "ambang fetch" not in ambang("log", bot.folder, "ZA", "close").stdout
    (line, _) = bot.lines()
    assert [line[name] for name in ("stop", "id", "why", "study")] == [180, "007", "a=b", "x"]
    for bad in (["--set", "stop"], ["--set", "stop=low"], ["--set", "a=1", "--set", "a=2"]):
        assert ambang("log", bot.folder, "ZA", "hold", *bad).exit_code == 2
    assert len(bot.lines()) == 2
    with pytest.raises(InputError, match="`ambang fetch`"):
        bot.run(1, "markouts")
