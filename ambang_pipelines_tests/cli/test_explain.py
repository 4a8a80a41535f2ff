"""`ambang explain` for a signal: arithmetic that adds up, and a cause for every status."""

import math
import re
import shutil

import pandas as pd
import pytest

from ambang_pipelines.cli.explain.lookup import explain
from ambang_pipelines.cli.golden.cases import write_worksheet
from ambang_pipelines.errors import InputError
from ambang_pipelines.signals.read import study_signals
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.cli.awkward_study import NEW_YORK, minute_bars, write_study
from ambang_pipelines_tests.cli.worksheet_solver import fill_in
from ambang_pipelines_tests.planted import Planted, calls, walks
from ambang_pipelines_tests.studies import edit

HEADER = "symbol,posted_at,direction,horizon,status,signed_bps,adjusted_bps\n"


@pytest.fixture(scope="module")
def minutes():
    return minute_bars()


@pytest.fixture(scope="module")
def study(minutes, tmp_path_factory):
    return load_study(write_study(tmp_path_factory.mktemp("study"), minutes))


@pytest.fixture(scope="module")
def ids(study):
    return study_signals(study).set_index("why")["signal_id"]


def block(text, heading):
    return next(part for part in text.split("\n\n") if part.startswith(heading))


def close_of(minutes, symbol, time):
    bars = minutes[minutes["symbol"] == symbol].set_index("timestamp")
    return bars["close"][bars.index.tz_convert(NEW_YORK) == time].item()


def test_it_shows_the_bars_and_factors_used(study, ids, minutes):
    text = explain(study, ids["split"][:8]).text
    before_dividend = close_of(minutes, "SPL", "2024-11-20 17:00")
    before_split = close_of(minutes, "SPL", "2024-11-21 17:00")
    assert text.startswith("UNVERIFIED")
    assert "signals.csv, line 6" in text
    assert "2024-11-20T19:01:00Z (Wed 14:01 EST), SPL open" in block(text, "Entry")
    assert f"2024-11-21 dividend: 1 − 2 / {before_dividend:g} =" in text
    assert f"2024-11-22 dividend: 1 − 0.5 / ({before_split:g} / 4) =" in text
    assert "2024-11-22 split: 1 / 4 = 0.25" in text
    assert f"SPL close {close_of(minutes, 'SPL', '2024-12-03 16:00'):g}" in block(text, "8d: ok")


@pytest.mark.parametrize("why", ["split", "benchmark dividend", "delisted"])
def test_each_line_of_arithmetic_gives_its_own_result(study, ids, why):
    text = explain(study, ids[why]).text.replace("×", "*").replace("−", "-")
    sums = re.findall(r"(?:_bps|t0_price) +([-+*/(). \d]+) = (\S+)", text)
    assert len(sums) >= 12
    for working, result in sums:
        assert eval(working) == pytest.approx(float(result), abs=2e-3)


@pytest.mark.parametrize(
    ("why", "heading", "cause"),
    [
        ("future", "1h: pending", "the entry is due after the cutoff"),
        ("recent", "8d: pending", "the exit is due after the cutoff"),
        ("no bars", "1h: missing_t0_bar", "there are no bars for NONE"),
        (
            "hole",
            "1d: missing_exit_bar",
            "before: 2024-11-12T22:00:00Z, bar after: 2024-11-14T13:30",
        ),
        ("no benchmark", "1h: missing_benchmark", "SPY has no price at t0"),
        ("reused", "8d: broken_series", "on 2024-11-12T22:00:00Z and resumes"),
        ("delisted", "8d: terminal_print", "GONE has ended, with no bar after 2024-11-18T21:29"),
        ("half day", "1h: ok", "2024-11-29T18:00:00Z (Fri 13:00 EST), clamped"),
        ("hold", "Signal", "it calls no direction"),
    ],
)
def test_every_status_has_its_cause(study, ids, why, heading, cause):
    assert cause in block(explain(study, ids[why]).text, heading)


def test_an_unknown_or_ambiguous_id_says_what_to_do(study, ids):
    with pytest.raises(InputError, match="SELECT signal_id"):
        explain(study, "zzz")
    # Seventeen ids, and sixteen digits to start with.
    shared = ids.str[0].value_counts().index[0]
    with pytest.raises(InputError, match="Give more of the id"):
        explain(study, shared)


def test_closes_alone_are_entered_at_a_close(minutes, tmp_path, ids):
    study = load_study(write_study(tmp_path, minutes, resolution="closes"))
    entry = block(explain(study, ids["plain"]).text, "Entry")
    assert "2024-11-11T21:00:00Z (Mon 16:00 EST), DIV close" in entry


@pytest.mark.parametrize(
    ("rows", "name", "said"),
    [
        (None, "golden:2", "golden.csv does not exist"),
        ("DIV,2024-11-11T16:07:31Z,BULLISH,1h,ok,1,1", "golden:x", "cases are on lines 2"),
        (
            "DIV,2024-11-11T16:07:00Z,BULLISH,1h,ok,1,1",
            "golden:2",
            "nearest is BULLISH at 2024-11-11T16:07:31Z",
        ),
    ],
)
def test_a_golden_case_that_names_nothing_says_so(study, tmp_path, rows, name, said):
    folder = shutil.copytree(study.folder, tmp_path / "copy")
    if rows:
        (folder / "golden.csv").write_text(HEADER + rows)
    with pytest.raises(InputError, match=said):
        explain(load_study(folder), name)


@pytest.mark.whole_run
def test_from_a_missing_golden_file_to_a_verified_run_and_a_failed_one(
    ambang, study, ids, tmp_path
):
    folder = shutil.copytree(study.folder, tmp_path / "copy")
    # The made-up prices don't fall on their ex-dates.
    edit(folder / "ambang.toml", "[bars]", '[bars]\nskip_checks = ["dividends"]')
    assert ambang("run", folder).exit_code == 1
    fill_in(write_worksheet(load_study(folder)).folder, folder / "golden.csv")
    result = ambang("run", folder, "--quick")
    assert result.exit_code == 0, result.output

    verified = ambang("explain", folder, ids["plain"]).stdout
    query = (
        f"SELECT adjusted_bps FROM markouts WHERE signal_id = '{ids['plain']}' AND horizon = '1d'"
    )
    published = float(ambang("query", folder, query, "--format", "csv").stdout.split()[1])
    assert "UNVERIFIED" not in verified
    assert block(verified, "1d: ok").endswith(f"= {published:+.3f}")

    (folder / "golden.csv").write_text(HEADER + "DIV,2024-11-11T16:07:31Z,BULLISH,1d,ok,999,999\n")
    failed = ambang("explain", folder, "golden:2")
    assert (failed.exit_code, failed.stdout[:10]) == (0, "UNVERIFIED")
    assert re.search(
        rf"line 2: failed.*adjusted_bps +999\.000 +{published:.3f}", failed.stdout, re.S
    )


def test_a_case_that_fails_is_shown_beside_what_was_computed(ambang, study, tmp_path):
    folder = shutil.copytree(study.folder, tmp_path / "copy")
    (folder / "golden.csv").write_text(HEADER + "NONE,2024-11-12T15:00:00Z,BULLISH,1d,ok,9,9\n")
    shown = ambang("explain", folder, "golden:2")
    assert (shown.exit_code, shown.stdout[:10]) == (0, "UNVERIFIED")
    assert re.search(r"line 2: failed.*status +ok +missing_t0_bar", shown.stdout, re.S)


def test_a_sells_pieces_compound_to_its_markout_across_a_split_and_dividends(study, ids):
    text = explain(study, ids["split"]).text
    pieces = [float(bps) for bps in re.findall(r"stock (\S+),", block(text, "Pieces of 8d"))]
    signed = float(re.search(r"signed_bps.* = (\S+)", block(text, "8d"))[1])
    assert len(pieces) > 2
    assert 1e4 * (math.prod(1 + bps / 1e4 for bps in pieces) - 1) == pytest.approx(
        -signed, abs=0.05
    )
    assert "takes a run" in block(text, "Edge test")


@pytest.mark.whole_run
def test_after_a_run_it_works_the_weight(ambang, tmp_path):
    log = calls([1, 2, 2], ["ZA", "ZA", "ZB"], [0.5, 0.9, 0.7], model="m")
    log = pd.concat([log, calls([3], "ZA", 1.0, model="m").assign(post_external_id=3)])
    Planted(tmp_path).write(walks(6, [1, 1], seed=0), log).set()
    assert ambang("run", tmp_path, "--draft", "--quick").exit_code == 0
    planted = load_study(tmp_path)
    last = study_signals(planted).query("confidence == 1")["signal_id"].item()
    # The four average 0.775. On ZA, v was 0 and then 0.2, which makes a taste of 0.2 / 3.
    assert "1 − 0.7750 − (+0.0667) = +0.1583" in block(explain(planted, last).text, "Edge test")
