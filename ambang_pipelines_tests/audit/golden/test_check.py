import dagster as dg
import pandas as pd
import pytest

from ambang_pipelines import CheckFailed, InputError, read_table
from ambang_pipelines.audit.golden.check import GoldenFile
from ambang_pipelines.defs.build import build_definitions
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.studies import edit, materialize, move_a_golden_return


def rewrite(study, change):
    cases = pd.read_csv(study / "golden.csv", dtype=str)
    change(cases).to_csv(study / "golden.csv", index=False)


def test_a_file_with_no_priced_case_vouches_for_nothing(ran):
    rewrite(ran, lambda cases: cases[cases["status"] != "ok"])
    with pytest.raises(CheckFailed, match="no priced case"):
        materialize(ran, "statistics", draft=False, upstream=False)


def test_each_read_checks_the_horizons_that_it_reads(ran):
    markouts = read_table(ran, "markouts")
    move_a_golden_return(ran)
    study = load_study(ran)
    assert GoldenFile.of(study).check(markouts, ["5d"], draft=False).count("passed") > 0
    with pytest.raises(CheckFailed):
        GoldenFile.of(study).check(markouts, ["1h"], draft=False)


def test_markouts_from_other_inputs_are_not_served(ran):
    edit(ran / "ambang.toml", "gate = 0.85", "gate = 0.9")
    with pytest.raises(InputError, match="out of date"):
        materialize(ran, "statistics", draft=False, upstream=False)


def test_what_the_cases_leave_unchecked_is_said(ran):
    def change(cases):
        cases.loc[0, ["status", "signed_bps", "adjusted_bps"]] = ["pending", None, None]
        return cases.replace({"horizon": {"5d": "20d"}})

    markouts = read_table(ran, "markouts")
    rewrite(ran, change)
    study = load_study(ran)
    golden = GoldenFile.of(study)
    matured, uncovered, unread = golden.warnings(
        golden.check(markouts, study.horizons, draft=False)
    )
    assert "(line 2)" in matured
    assert "no priced case for 5d" in uncovered
    assert "cases for 20d" in unread


@pytest.mark.whole_run
def test_a_split_in_adjusted_bars_passes_with_a_note_and_a_wrong_price_fails(ambang, small):
    edit(small / "ambang.toml", 'path = "bars"', 'path = "bars"\nprices = "split_adjusted"')
    rewrite(small, lambda cases: cases[cases["symbol"] == "ZBRAV"])
    bars = pd.read_parquet(small / "bars/ZBRAV.parquet")
    bars[["open", "high", "low", "close"]] /= 4
    bars.to_parquet(small / "bars/ZBRAV.parquet")
    (small / "actions.csv").write_text("symbol,ex_date,type,value\nZBRAV,2026-01-05,split,4\n")
    made = materialize(small, "golden_cases", draft=False)
    assert set(made.golden_cases["result"]) == {"passed"}
    assert "the adjusted bars of ZBRAV have been rescaled" in made.warnings
    assert "only the price differs" in ambang("explain", small, "golden:2").stdout

    rewrite(small, lambda cases: cases.assign(t0_price_raw=["77", *cases["t0_price_raw"][1:]]))
    with pytest.raises(CheckFailed, match=r"t0_price_raw +77"):
        materialize(small, "golden_cases", draft=False, upstream=False)


def check_after(study, horizon):
    """The check, when the markouts of this horizon alone are materialized."""
    defs = build_definitions(load_study(study))
    result = dg.materialize(
        [*defs.assets, *defs.asset_checks],
        selection=dg.AssetSelection.assets("markouts").upstream(),
        resources=defs.resources,
        partition_key=horizon,
        raise_on_error=False,
    )
    (check,) = result.get_asset_check_evaluations()
    # The page of a failed run shows these.
    errors = [event.step_failure_data.error.message for event in result.get_step_failure_events()]
    assert [check.description in error for error in errors] == ([] if check.passed else [True])
    return "PASS" if check.passed else check.severity.value, check.description


def test_the_check_speaks_for_the_whole_study_when_one_horizon_is_materialized(ran):
    assert check_after(ran, "1d")[0] == "PASS"
    edit(ran / "ambang.toml", '"5d"]', '"5d", "10d"]')
    state, said = check_after(ran, "10d")
    assert (state, "No case prices 10d" in said) == ("PASS", True)

    move_a_golden_return(ran)
    state, said = check_after(ran, "1d")
    assert (state, "line 2, Z" in said, said.endswith(" 1h.")) == ("ERROR", True, True)


def test_a_check_that_compared_nothing_blocks(ran):
    markouts = read_table(ran, "markouts")
    rewrite(ran, lambda cases: cases[cases["horizon"] != "1d"])
    with pytest.raises(CheckFailed, match="nothing was compared"):
        GoldenFile.of(load_study(ran)).check(markouts, ["1d"], draft=False)
