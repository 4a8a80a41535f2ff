import pandas as pd
import pytest

from ambang_pipelines.audit.golden.comparison import compare_golden, describe_mismatches
from ambang_pipelines_tests.markets import at

CASE = {
    "symbol": "XYZ",
    "posted_at": at("2026-06-08 09:59:30"),
    "direction": "BULLISH",
    "horizon": "1h",
    "status": "ok",
    "t0": at("2026-06-08 10:00"),
    "t0_price_raw": 100.0,
    "t0_price": 50.0,
    "signed_bps": 30.0,
    "adjusted_bps": 20.0,
    "unrecoverable": False,
}
UNPRICED = {"signed_bps": None, "adjusted_bps": None}


def compare(expected, *actual, pinned=True):
    cases = pd.DataFrame([CASE | expected | {"line": 2, "note": None}])
    return compare_golden(cases, pd.DataFrame([CASE | row for row in actual]), pinned=pinned)


@pytest.mark.parametrize(
    "near",
    [
        {"signed_bps": 30.5},
        {"adjusted_bps": 19.5},
        {"t0_price": 50 + 5e-10},
        {"t0_price_raw": None},
    ],
)
def test_within_tolerance_or_blank_passes(near):
    assert compare(near, {}).count("passed") == 1


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("status", "terminal_print"),
        ("t0", at("2026-06-08 10:01")),
        ("t0_price_raw", 100 + 2e-9),
        ("t0_price", 50.01),
        ("signed_bps", 30.6),
        ("adjusted_bps", 19.4),
        ("adjusted_bps", None),
        ("unrecoverable", True),
    ],
)
def test_each_field_can_fail(field, value):
    assert [each.field for each in compare({}, {field: value}).mismatches] == [field]


def test_an_unpriced_case_asserts_that_there_is_no_return():
    case = {"status": "missing_exit_bar"}
    assert compare(case | UNPRICED, case | UNPRICED).count("passed") == 1
    assert compare(case | UNPRICED, case).count("failed") == 1


def test_every_match_must_pass_and_no_match_fails():
    assert compare({}, {}, {"signed_bps": 0.0}).count("failed") == 1
    assert compare({}, {"direction": "BEARISH"}).count("failed") == 1


def test_new_data_voids_nothing_unless_the_cutoff_is_pinned():
    pending = {"status": "pending"} | UNPRICED
    assert compare({}, {"t0_price": 49.0}, pinned=False).count("passed") == 1
    assert compare(pending, {}, pinned=False).count("expired") == 1
    assert compare(pending, {}, pinned=True).count("failed") == 1


def test_expected_stands_beside_actual():
    lines = describe_mismatches(compare({"signed_bps": 30.6}, {}).mismatches).splitlines()
    assert lines[0].split()[-2:] == ["expected", "actual"]
    assert lines[1].split()[-3:] == ["signed_bps", "30.600", "30.000"]
