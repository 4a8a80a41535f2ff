import pandas as pd
import pytest

from ambang_pipelines import CheckFailed, InputError, read_table
from ambang_pipelines.audit.golden.check import GoldenFile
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
