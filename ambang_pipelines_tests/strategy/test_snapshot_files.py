import json

import pandas as pd
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.strategy.snapshot_files import read_snapshots
from ambang_pipelines.strategy.tables import SNAPSHOTS, fields_of
from ambang_pipelines.study.strategies import StrategySettings
from ambang_pipelines_tests.strategy.examples import day, line, write_lines


def read(folder, lines=None, name="snapshots.jsonl", **settings):
    if lines is not None:
        write_lines(folder, lines)
    frame, warnings = read_snapshots(folder, StrategySettings(path="s", snapshots=name, **settings))
    return SNAPSHOTS.conform(frame), warnings


def values(column):
    return [None if pd.isna(value) else value for value in column]


def test_fields_keep_their_kind_and_what_is_absent_null_or_nan_is_missing(tmp_path):
    first = {"flow": 0.1 + 0.2, "halted": False, "alert": "none", "source": "x", "deep": {"er": 1}}
    second = {"flow": float("nan"), "halted": True, "alert": "none", "regime": float("nan")}
    found, warnings = read(tmp_path, [line(1, fields=second), line(0, fields=first), line(2)])
    assert list(found.taken_at) == [day(0), day(1), day(2)] and list(found.source_line) == [2, 1, 3]
    expected = {
        "flow": [0.1 + 0.2, None, None],
        "halted": ["false", "true", None],
        "alert": ["none", "none", None],
        "regime": ["calm", None, "calm"],
        "mood": [None] * 3,
        "deep.er": [1, None, None],
        "source": ["feed-a"] * 3,
        "fields.source": ["x", None, None],
    }
    assert {name: values(found[name]) for name in expected} == expected
    assert warnings == []


def test_a_field_may_have_a_source_of_its_own_and_extras_keep_their_types(tmp_path):
    extras = {"news": ["a", {"score": 1.5}], "gap": float("nan")}
    lines = [
        line(0, sources={"price": "exchange"}, extras=extras),
        line(1, sources={"mood": "poll"}),
    ]
    found, _ = read(tmp_path, [*lines, line(2)])
    assert list(found.price_source) == ["exchange", "feed-a", "feed-a"]
    assert values(found.field_sources) == ['{"price": "exchange"}', '{"mood": "poll"}', None]
    assert json.loads(found.extras[0]) == extras | {"gap": None} and found.extras[1:].isna().all()
    assert set(fields_of(found)) == set(line(0)["fields"])


def test_a_hundred_fields_are_all_read(tmp_path):
    found, _ = read(tmp_path, [line(0, fields={f"f{n}": n for n in range(100)}), line(1)])
    assert values(found.f99) == [99, None] and list(found.price) == [100, 100]


def test_a_flat_file_has_one_column_for_each_field(tmp_path):
    (tmp_path / "s.csv").write_text(
        "Ticker;Time;Close;ATR14;Regime;rsi14;extras.note\n"
        "NA;2026-03-02 07:00;1.100,5;4;calm;25,5;Hello\n"
        "brk-b;2026-03-02 07:00;3;;;n/a;\n"
    )
    found, _ = read(tmp_path, name="s.csv", timezone="America/New_York", columns={"price": "Close"})
    assert list(found.symbol) == ["BRK.B", "NA"] and list(found.taken_at) == [day(0)] * 2
    assert found.loc[1, ["price", "atr14", "regime", "rsi14", "extras"]].tolist() == [
        1100.5, 4, "calm", 25.5, '{"note": "Hello"}'
    ]  # fmt: skip
    assert pd.isna(found.rsi14[0])


def test_of_repeated_snapshots_the_last_counts_and_the_rest_are_accounted_for(tmp_path):
    lines = [line(0), line(0), line(1, 101), line(1, 102), line(1, source="feed-b")]
    found, (warning,) = read(tmp_path, lines)
    assert list(found.price) == [100, 102, 100]
    assert (
        "2 snapshots" in warning
        and "1 of them with other values (snapshots.jsonl, line 3)" in warning
    )


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"symbol": None}, 'line 2: "symbol" is blank'),
        ({"taken_at": "soon"}, 'line 2: "taken_at" .* is not a time'),
        ({"taken_at": "2026-03-02T12:00:00"}, r"no offset(.|\n)*under \[strategies\]"),
        ({"fields": {"price": "cheap"}}, r'line 2: "fields.price" \("cheap"\) is not a number'),
        ({"fields": [1]}, 'line 2: "fields" is not a JSON object'),
        ({"sources": {"prise": "x"}}, 'line 2: sources names "prise"'),
    ],
)
def test_a_bad_snapshot_names_its_line(tmp_path, fault, said):
    with pytest.raises(InputError, match=said):
        read(tmp_path, [line(0), line(1) | fault])
