"""The worksheet is enough to compute every value, and gives none away."""

import pandas as pd
import pytest

from ambang_pipelines.audit.golden.check import GoldenFile
from ambang_pipelines.audit.markouts.chain import price_signals
from ambang_pipelines.cli.golden.cases import write_worksheet
from ambang_pipelines.cli.inputs import (
    market_from_files,
    signals_from_files,
)
from ambang_pipelines.errors import CheckFailed, InputError
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.cli.awkward_study import minute_bars, write_study
from ambang_pipelines_tests.cli.worksheet_solver import fill_in, read

EXPECTED = ["status", "t0", "t0_price_raw", "t0_price", "signed_bps", "adjusted_bps"]


@pytest.fixture(scope="module")
def minutes():
    return minute_bars()


@pytest.fixture(scope="module")
def written(minutes, tmp_path_factory):
    study = load_study(write_study(tmp_path_factory.mktemp("study"), minutes))
    return study, write_worksheet(study)


@pytest.fixture
def daily_study(minutes, tmp_path):
    return load_study(write_study(tmp_path, minutes, resolution="daily"))


def markouts_of(study):
    market = market_from_files(study).market
    return price_signals(signals_from_files(study), market, study.horizons, study.audit)


def solved(study):
    """The rows of a golden file that was computed from the worksheet, and passes."""
    rows = fill_in(write_worksheet(study).folder, study.folder / "golden.csv")
    comparison = GoldenFile.of(study).check(markouts_of(study), study.horizons, draft=False)
    assert comparison.count("passed") == len(rows)
    assert {row["horizon"] for row in rows if row["status"] == "ok"} == set(study.horizons)
    return rows


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"prices": "split_adjusted", "audit": 'session_close = "last_regular_minute"'},
        {"audit": 'session_close = "official"\nimmature = "terminal_print"'},
        {"resolution": "daily", "prices": "adjusted"},
        {"resolution": "closes"},
    ],
    ids=str,
)
def test_a_computation_from_the_worksheet_alone_passes(minutes, tmp_path, options):
    rows = solved(load_study(write_study(tmp_path, minutes, **options)))
    statuses = {row["status"] for row in rows}
    assert {"missing_t0_bar", "broken_series", "terminal_print"} <= statuses
    assert statuses & {"missing_exit_bar", "missing_benchmark"}


@pytest.mark.parametrize("name", ["extended-2025", "llm-desk"])
@pytest.mark.whole_run
def test_so_does_one_from_real_bars(copy_real, name):
    assert len(solved(load_study(copy_real(name)))) >= 20


def test_a_computation_that_forgets_the_actions_fails(daily_study):
    folder = write_worksheet(daily_study).folder
    (folder / "actions.csv").write_text("symbol,ex_date,type,value\n")
    fill_in(folder, daily_study.folder / "golden.csv")
    with pytest.raises(CheckFailed, match="adjusted_bps"):
        GoldenFile.of(daily_study).check(
            markouts_of(daily_study), daily_study.horizons, draft=False
        )


def test_the_cases_take_every_turn(written):
    cases = written[1].cases
    local = cases["posted_at"].dt.tz_convert("America/New_York")
    found = cases.assign(day=local.dt.strftime("%m-%d"), note=cases["note"].str.split("; "))
    found = found.explode("note").groupby("note").first()
    assert found.loc["posted outside hours", "day"] == "11-08"
    assert found.loc["a bearish call", "direction"] == "BEARISH"
    assert found.loc["near a split", "symbol"] == "SPL"
    assert {"posted in hours", "near a dividend", "near a half day"} <= set(found.index)
    assert {"NONE", "GONE", "BACK", "THIN"} <= set(cases["symbol"])


def test_no_computed_value_is_given_away(written):
    study, sheet = written
    rows = read(sheet.folder / "cases.csv")
    assert {row[name] for row in rows for name in EXPECTED} == {""}
    assert not any(
        word in row["note"] for row in rows for word in ("missing", "terminal", "broken")
    )

    text = "".join(file.read_text() for file in sheet.folder.rglob("*.*"))
    markouts = markouts_of(study)
    adjusted = markouts["t0_price"][markouts["t0_price"] != markouts["t0_price_raw"]]
    values = pd.concat([markouts["signed_bps"], markouts["adjusted_bps"], adjusted]).dropna()
    long = [digits[:7] for digits in values.abs().map(repr) if len(digits) > 9]
    assert len(long) > 80
    assert not [digits for digits in long if digits in text]


def test_a_blank_worksheet_is_no_golden_file(written):
    study, sheet = written
    pointed = study.model_copy(
        update={"audit": study.audit.model_copy(update={"golden": "worksheet/cases.csv"})}
    )
    with pytest.raises(CheckFailed, match="no priced case"):
        GoldenFile.of(pointed).check(markouts_of(study), study.horizons, draft=False)
    assert not (sheet.folder.parent / "build" / "manifest.json").exists()


@pytest.mark.parametrize("file", ["cases.csv", "bars/case-2.csv"])
def test_work_is_never_overwritten(ambang, daily_study, file):
    folder = daily_study.folder
    (folder / "golden.csv").write_text("mine")
    assert "add its rows to" in ambang("golden", folder).stdout
    assert ambang("golden", folder).exit_code == 0

    worked = folder / "worksheet" / file
    worked.write_text(mine := worked.read_text() + "my sums\n")
    again = ambang("golden", folder)
    assert (again.exit_code, file in again.stderr) == (2, True)
    assert ambang("golden", folder, "--out", folder / "second").exit_code == 0
    assert (worked.read_text(), (folder / "golden.csv").read_text()) == (mine, "mine")


def test_an_untouched_worksheet_follows_the_signals(daily_study):
    write_worksheet(daily_study)
    signals = daily_study.folder / "signals.csv"
    signals.write_text("".join(signals.read_text().splitlines(keepends=True)[:2]))
    folder = write_worksheet(daily_study).folder
    assert [file.name for file in (folder / "bars").iterdir()] == ["case-1.csv"]


def test_the_studys_own_files_are_never_written_over_or_into(daily_study):
    with pytest.raises(InputError, match=r"actions\.csv"):
        write_worksheet(daily_study, daily_study.folder)
    with pytest.raises(InputError, match=r"under the path of \[bars\]"):
        write_worksheet(daily_study, daily_study.folder / "bars" / "sheet")


def test_a_symbol_cannot_become_a_formula(daily_study):
    signals = daily_study.folder / "signals.csv"
    signals.write_text(signals.read_text().replace("NONE", "=1+2"))
    folder = write_worksheet(daily_study).folder
    for name in ("cases.csv", "symbols.csv"):
        assert "'=1+2" in {row["symbol"] for row in read(folder / name)}


def test_with_nothing_priced_it_says_to_fetch(daily_study):
    (daily_study.folder / "signals.csv").write_text(
        "symbol,posted_at,direction,confidence\nNONE,2024-11-12 10:00,buy,0.6\n"
    )
    with pytest.raises(InputError, match="ambang fetch"):
        write_worksheet(daily_study)
