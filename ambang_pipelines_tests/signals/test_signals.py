"""From a file of signals to the signals and their funnel."""

from collections import Counter

import hypothesis
import pandas as pd
import pytest
from hypothesis import strategies as st

from ambang_pipelines.errors import InputError
from ambang_pipelines.signals.read import anchor_times, read_signals, study_signals
from ambang_pipelines.study import load_study
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines_tests.studies import evaluated, signals_of_frame

CALL = {
    "posted_at": "2025-01-14T16:00:00Z",
    "symbol": "AAPL",
    "direction": "buy",
    "confidence": 0.9,
}

# What stops a call at each stage.
STAGED = {
    "filtered": {"platform": "test"},
    "rejected": {"posted_at": "soon"},
    "duplicates": {"post_external_id": 0},
    "out_of_window": {"posted_at": "2025-07-14T16:00:00Z"},
    "non_directional": {"direction": "hold"},
    "not_equity": {"asset_class": "crypto"},
    "equities": {},
}


def calls(**columns):
    """Rows that differ in the given columns, and in `n`."""
    frame = pd.DataFrame(columns)
    return frame.assign(**{k: v for k, v in CALL.items() if k not in columns}, n=range(len(frame)))


def signals_of(frame, **settings):
    found = signals_of_frame(frame, SignalSettings(**settings))
    return found.sort_values("source_line", ignore_index=True)


@pytest.fixture
def study(tmp_path):
    def study(rows, settings="", path="signals.csv"):
        if rows is not None:
            (tmp_path / path).write_text(
                rows if isinstance(rows, str) else rows.to_csv(index=False)
            )
        toml = f"[bars]\npath = 'bars'\n[signals]\npath = '{path}'\n{settings}"
        (tmp_path / "ambang.toml").write_text(toml)
        return load_study(tmp_path)

    return study


def counted(study):
    made = evaluated(study.folder, "funnel")
    tables = {name: made[name] for name in ("raw_signals", "rejected_rows", "signals", "funnel")}
    return tables | {"funnel": dict(tables["funnel"].to_numpy())}


def test_every_row_stops_at_one_stage(study, tmp_path):
    (tmp_path / "posts.csv").write_text("platform,post_external_id\nx,1\nx,1\ny,1\nx,2\n")
    rows = """platform,post_external_id,posted_at,symbol,direction,confidence,asset_class
test,0,2025-01-14T16:00Z,AAPL,buy,0.9,
x,1,2025-01-14T16:00Z,AAPL,buy,0.5,stock
x,1,2025-01-14T16:00Z,AAPL,buy,0.6,stock
y,1,2025-01-15T04:59Z,AAPL,sell,0.7,
x,2,2025-01-15T05:00Z,AAPL,buy,0.9,
x,3,2025-01-14T04:59Z,AAPL,buy,0.9,
x,4,2025-01-14T16:00Z,,hold,,crypto
x,5,2025-01-14T16:00Z,BTC,buy,0.9,crypto
x,6,soon,AAPL,buy,0.9,
x,7,2025-01-14T16:00Z,AAPL,buy,0,9,stock
"""
    settings = """where = "platform <> 'test'"
        [posts]
        path = "posts.csv"
        [audit]
        start = 2025-01-14
        end = 2025-01-14
        max_rejected = 0.25"""
    tables = counted(study(rows, settings))
    assert tables["funnel"] == {
        "posts": 3, "rows": 10, "filtered": 1, "rejected": 2, "duplicates": 1,
        "out_of_window": 2, "non_directional": 1, "not_equity": 1, "equities": 2,
    }  # fmt: skip
    assert tables["signals"].query("funnel_stage == 'equities'").confidence.tolist() == [0.6, 0.7]
    assert tables["rejected_rows"].iloc[0].tolist() == [
        "signals.csv", 10, "posted_at", "soon", "is not a time",
    ]  # fmt: skip


@hypothesis.settings(max_examples=6)
@hypothesis.given(st.lists(st.sampled_from(list(STAGED)), max_size=30), st.randoms())
def test_the_funnel_always_adds_up(study, stages, random):
    stages = ["equities", *stages]
    rows = [
        CALL | {"platform": "x", "post_external_id": n, "asset_class": ""} | STAGED[stage]
        for n, stage in enumerate(stages)
    ]
    random.shuffle(rows)
    rules = "where = \"platform <> 'test'\"\n[audit]\nend = 2025-06-30\nmax_rejected = 1"
    funnel = counted(study(pd.DataFrame(rows), rules))["funnel"]
    assert {stage: n for stage, n in funnel.items() if n} == Counter(stages, rows=len(stages))


def test_one_unreadable_row_in_twenty_warns_and_two_stop(study):
    read = read_signals(study(calls(direction=["buy"] * 19 + ["moon"])))
    assert "1 of 20 rows" in read.warnings[0]
    with pytest.raises(InputError, match=r'(?s)2 of 20 rows.*line 20.*directions = \{ "moon"'):
        read_signals(study(calls(direction=["buy"] * 18 + ["moon"] * 2)))


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        ("", "", "has no rows"),
        ("posted_at,symbol,direction,confidence\n", "", "has no rows"),
        (calls(symbol=["A"]), "where = \"symbol = 'a'\"", "leaves none of the 1 row"),
        (calls(symbol=["A"]).drop(columns="direction"), "", "no column for direction"),
        (calls(symbol=["A"]), "key = ['symbl']", 'Did you mean "symbol"'),
        (calls(confidence=[-0.5]), "", "signed = true"),
        (calls(direction=[0, 1]), "", r'directions = \{ "0" = "BEARISH" \}'),
        (calls(post_external_id=["1.879E+18"]), "", "an id that has been rounded"),
        (calls(symbol=["A"]), "timezone = 'America/NewYork'", 'mean "America/New_York"'),
        (calls(symbol=["A"]), "directions = { x = 'UP' }", 'should be "BULLISH"'),
    ],
)
def test_what_stops_the_read_names_its_mend(study, rows, settings, message):
    with pytest.raises(InputError, match=message):
        read_signals(study(rows, settings))


def test_tickers_and_long_ids_stay_text(study):
    ids = [1879000000000000001, 1879000000000000002, 1879000000000000003]
    found = study_signals(study(calls(symbol=["NA", "brk-b", "$BRK.B"], post_external_id=ids)))
    assert dict(zip(found.post_external_id, found.symbol, strict=True)) == {
        "1879000000000000001": "NA",
        "1879000000000000002": "BRK.B",
        "1879000000000000003": "BRK.B",
    }


def test_direction_words():
    words = {
        "Strong Buy": "BULLISH", "+1": "BULLISH", "1.0": "BULLISH", "up": "BULLISH",
        "−1": "BEARISH", "SELL_SHORT": "BEARISH", "trim": "BEARISH",
        "0": "NEUTRAL", "NO_TRADE": "NEUTRAL", "none": "NEUTRAL", "sell": "NEUTRAL",
    }  # fmt: skip
    found = signals_of(
        calls(direction=list(words)), directions={"Trim": "bearish", "SELL": "NEUTRAL"}
    )
    assert found.direction.tolist() == list(words.values())


def test_a_signed_score_is_both_direction_and_confidence():
    frame = calls(score=[0.5, -0.25, 0]).drop(columns=["direction", "confidence"])
    found = signals_of(frame, signed=True)
    assert found.direction.tolist() == ["BULLISH", "BEARISH", "NEUTRAL"]
    assert found.confidence.tolist() == [0.5, 0.25, 0]


@pytest.mark.parametrize(
    ("written", "settings", "expected"),
    [
        ([0.2, 1], {}, [0.2, 1]),
        ([7, 10], {}, [0.7, 1]),
        ([57, 95], {}, [0.57, 0.95]),
        ([5.7, 9.5], {"confidence_scale": 10}, [0.57, 0.95]),
        (["57%", "7/10", "High", "4"], {"confidence_scale": 5, "confidences": {"high": 0.9}},
         [0.57, 0.7, 0.9, 0.8]),
        ([6, 7, 8], {}, None),
        ([0.8, 85], {}, None),
    ],
)  # fmt: skip
def test_the_scale_of_confidence_is_evident_or_asked_for(written, settings, expected):
    if expected:
        assert signals_of(calls(confidence=written), **settings).confidence.tolist() == expected
    else:
        with pytest.raises(InputError, match="confidence_scale = 10"):
            signals_of(calls(confidence=written))


def test_one_stray_confidence_is_rejected_and_rescales_nothing(study):
    read = read_signals(study(calls(confidence=[0.9] * 30 + [90])))
    assert (set(read.raw.confidence), read.rejected.value.tolist()) == ({0.9}, ["90.0"])


def test_a_date_and_a_time_in_two_columns_are_joined():
    frame = calls(Date=["2025-01-14"], Time=["9:45 AM"]).drop(columns="posted_at")
    found = signals_of(frame, timezone="America/New_York")
    assert found.posted_at[0] == pd.Timestamp("2025-01-14T14:45Z")


def test_a_bare_date_stays_inside_a_window_that_ends_on_it(study):
    settings = "timezone = 'America/Los_Angeles'\n[audit]\nend = 2025-01-14"
    found = study_signals(study(calls(posted_at=["2025-01-14", "2025-01-15"]), settings))
    assert found.funnel_stage.tolist() == ["equities", "out_of_window"]


def test_other_columns_follow_and_a_clash_is_renamed():
    frame = calls(Symbol=["x"], ticker=["V"], signal_id=["mine"], Platform=["wire"])
    found = signals_of(frame.drop(columns="symbol"), columns={"symbol": "ticker"})
    assert found.symbol[0] == "V"
    assert found.iloc[0, 9:].to_dict() == {
        "platform": "wire", "user_Symbol": "x", "ticker": "V", "user_signal_id": "mine", "n": "0",
    }  # fmt: skip


def test_another_time_column_is_read_as_posted_at_is(study):
    made = study(calls(filled=["15/01/2025 09:45", None]), "timezone = 'America/New_York'")
    signals = study_signals(made).sort_values("source_line")
    times = anchor_times(made, signals, "filled").optional()
    assert times.index.equals(signals.index)
    assert times.tolist() == [pd.Timestamp("2025-01-15T14:45Z"), pd.NaT]


def test_the_latest_revision_wins_over_the_last_row():
    updated = ["2025-01-14T16:00:30Z", "2025-01-14T10:00:10-06:00", None]
    frame = calls(post_external_id=[1, 1, 1], updated_at=updated, confidence=[0.1, 0.2, 0.3])
    assert signals_of(frame).confidence.tolist() == [0.1]


@pytest.mark.parametrize("settings", [{}, {"key": ["post_external_id", "symbol"]}])
def test_rows_with_a_blank_key_do_not_collapse(settings):
    frame = calls(post_external_id=[None, None, "null", "null", "7", "7"])
    assert signals_of(frame, **settings).source_line.tolist() == [1, 2, 3, 4, 6]


def test_with_no_key_only_equal_rows_collapse():
    frame = calls(direction=["buy", "BULLISH", "buy"], model=["a", "a", "b"]).drop(columns="n")
    assert signals_of(frame).source_line.tolist() == [2, 3]


@pytest.mark.parametrize("settings", ["", "key = ['model', 'posted_at']"])
def test_order_and_division_into_files_change_no_id(study, tmp_path, settings):
    frame = calls(model=list("abcdef"), note=["x", "y", "z", None, None, None])
    whole = study_signals(study(frame, settings))
    (tmp_path / "parts").mkdir()
    frame[3:][::-1].drop(columns="note").to_json(tmp_path / "parts/1.json", orient="records")
    frame.iloc[[1, 2, 0], ::-1].rename(columns=str.upper).to_csv(tmp_path / "parts/2.csv")
    parts = study_signals(study(None, settings, "parts"))
    assert parts[["signal_id", "model"]].equals(whole[["signal_id", "model"]])
    assert whole.signal_id.nunique() == 6


@pytest.mark.parametrize(
    ("frame", "settings", "warning"),
    [
        (calls(posted_at=["2025-01-14"]), {}, "taken as the end of that day"),
        (calls(confidence=[0.8, 80]), {"confidence_scale": 100}, "mix two scales"),
        (calls(asset_class=["aktie", "crypto"]), {}, "asset class is aktie get"),
        (calls(direction=["up", "down"] * 6, confidence=[0.7, 0.3, 0.3, 0.7] * 3), {}, None),
    ],
)
def test_warnings(caplog, frame, settings, warning):
    signals_of(frame, **settings)
    assert [warning in message for message in caplog.messages] == ([True] if warning else [])


@pytest.mark.parametrize(
    ("frame", "settings"),
    [
        (calls(direction=["up", "down"] * 5, confidence=[0.7, 0.3] * 5), {}),
        (calls(direction=["up", "down"] * 6, confidence=[0.7, 0.3] * 5 + [0.49, 0.3]), {}),
        (
            calls(direction=["up", "down"], h1_Prob_Up=[0.7, 0.3]),
            {"columns": {"confidence": "h1_Prob_Up"}},
        ),
    ],
)
def test_a_confidence_that_tells_the_side_is_asked_about(frame, settings):
    with pytest.raises(InputError, match=r'(?s)chance of a rise.*means = "chance_up"'):
        signals_of(frame, **settings)
    for means, bearish in {"chance_up": 0.7, "confidence": 0.3}.items():
        assert signals_of(frame, means=means, **settings)["confidence"][1] == bearish


def test_midnights_with_an_offset_are_dates_or_times_as_the_user_says(study):
    frame = calls(posted_at=["2025-01-14T00:00Z", "2025-01-15T00:00Z"])
    with pytest.raises(InputError, match=r'midnight = "date" under \[signals\]'):
        read_signals(study(frame))
    first = {"date": "2025-01-14T23:59:59.999999-05:00", "time": "2025-01-14T00:00Z"}
    for midnight, posted_at in first.items():
        assert signals_of(frame, midnight=midnight)["posted_at"][0] == pd.Timestamp(posted_at)


def test_a_post_with_several_calls_loses_none_unasked(caplog):
    frame = calls(post_external_id=[1, 1], symbol=["A", "B"])
    with pytest.raises(InputError, match=r'key = \["post_external_id", "symbol"\]'):
        signals_of(frame)
    assert list(signals_of(frame, key=("post_external_id", "symbol"))["symbol"]) == ["A", "B"]
    assert list(signals_of(frame, key=("post_external_id",))["symbol"]) == ["B"]
    edited = frame.assign(updated_at=[None, "2025-01-14T16:00:30Z"])
    assert list(signals_of(edited)["symbol"]) == ["B"]
    assert "different symbols" in caplog.messages[-1]


def test_real_funnels(copy_real):
    assert counted(load_study(copy_real("llm-desk")))["funnel"]["equities"] == 5533
    funnel = counted(load_study(copy_real("extended-2025")))["funnel"]
    assert list(funnel.values()) == [15, 0, 0, 1, 0, 1, 1, 12]


def test_a_row_that_two_files_head_differently_is_one_signal(study, tmp_path):
    (tmp_path / "parts").mkdir()
    calls(symbol=["V"]).to_csv(tmp_path / "parts/1.csv", index=False)
    calls(ticker=["v"]).drop(columns="symbol").to_csv(tmp_path / "parts/2.csv", index=False)
    assert study_signals(study(None, path="parts")).source_file.tolist() == ["parts/2.csv"]


def test_updated_at_may_be_the_time_of_the_call():
    frame = calls(confidence=[0.1, 0.2], post_external_id=1).rename(
        columns={"posted_at": "updated_at"}
    )
    assert signals_of(frame, columns={"posted_at": "updated_at"}).confidence.tolist() == [0.2]


def test_a_strategys_directional_receipts_are_signals(tmp_path):
    (tmp_path / "ambang.toml").write_text(
        "[signals]\nstrategy = 'dip'\n[bars]\npath = 'bars'\n"
        "[strategies]\npath = 'dip.toml'\nsnapshots = 'snapshots.csv'"
    )
    (tmp_path / "dip.toml").write_text(
        "name = 'dip'\nbase_confidence = 60\nhorizon_hours = 24\n"
        "long = ['rsi14 < 30']\nshort = ['rsi14 > 70']"
    )
    (tmp_path / "snapshots.csv").write_text(
        "symbol,taken_at,price,rsi14\n"
        "V,2025-01-14T16:00Z,300,25\nV,2025-01-15T16:00Z,301,50\nV,2025-01-16T16:00Z,302,75\n"
    )
    (tmp_path / "bars").mkdir()
    (tmp_path / "bars/V.csv").write_text("timestamp,open,close\n2025-01-14T16:00Z,300,300\n")
    tables = counted(load_study(tmp_path))
    assert tables["signals"][["direction", "confidence"]].to_numpy().tolist() == [
        ["BULLISH", 0.6],
        ["BEARISH", 0.6],
    ]
    assert (tables["funnel"]["rows"], tables["funnel"]["equities"]) == (2, 2)


@pytest.mark.parametrize("cell", ["#DIV/0!", "#VALUE!", "inf", "about 0.9", "ERROR"])
@pytest.mark.parametrize("field", ["confidence", "direction"])
def test_nobody_is_advised_to_give_an_error_a_meaning(field, cell):
    with pytest.raises(InputError) as stop:
        signals_of(calls(**{field: [CALL[field], cell]}))
    assert stop.value.mend.startswith("Mend the rows.")
