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


def results_at(prices, factors, **moved):
    """One case for each (day of entry, the bars' prices over the case's)."""
    cases, markouts = [], []
    for n, (day, factor) in enumerate(factors):
        case = CASE | {"horizon": f"{n + 1}d", "t0": CASE["t0"] + pd.Timedelta(days=day)}
        cases.append(case | {"line": n + 2, "note": None})
        markouts.append(case | {"t0_price_raw": 100 * factor, "t0_price": 50 * factor} | moved)
    found = compare_golden(pd.DataFrame(cases), pd.DataFrame(markouts), pinned=True, prices=prices)
    return [
        "rescaled" if case.line in found.rescaled else case.result
        for case in found.cases.itertuples()
    ]


@pytest.mark.parametrize(
    ("prices", "factors", "results"),
    [
        ("adjusted", [(0, 0.996), (0, 0.996), (1, 0.99601)], ["rescaled"] * 3),
        ("split_adjusted", [(0, 0.25)], ["rescaled"]),
        ("split_adjusted", [(0, 10)], ["rescaled"]),
        ("adjusted", [(0, 1 + 2e-7), (1, 1)], ["rescaled", "passed"]),
        # The last case was added after the dividend.
        ("adjusted", [(0, 0.996), (1, 0.996), (2, 1)], ["rescaled", "rescaled", "passed"]),
        ("raw", [(0, 0.25)], ["failed"]),
        ("split_adjusted", [(0, 0.996)], ["failed"]),
        ("adjusted", [(0, 1.004)], ["failed"]),
        ("adjusted", [(0, 0.99995), (1, 1)], ["failed", "passed"]),
        ("adjusted", [(0, 0.9), (0, 0.9), (1, 1)], ["failed", "failed", "passed"]),
        ("adjusted", [(0, 0.9), (1, 0.5), (2, 0.5)], ["failed", "rescaled", "rescaled"]),
    ],
)
def test_a_vendors_rescaling_passes_and_a_wrong_price_does_not(prices, factors, results):
    assert results_at(prices, factors) == results


@pytest.mark.parametrize("moved", [{"signed_bps": 31.0}, {"t0_price": 40.0}])
def test_a_rescaling_excuses_nothing_else(moved):
    assert results_at("adjusted", [(0, 0.25)], **moved) == ["failed"]
