"""What makes results out of date, and what does not."""

import os
import time
from datetime import timedelta

import pytest
import time_machine

from ambang_pipelines import read_table
from ambang_pipelines.store import file_hashes, fingerprint
from ambang_pipelines.store.published import (
    caveats,
    last_run_at,
    open_published,
    record_nothing_changed,
    why_out_of_date,
)
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.studies import materialize

BARS = "date,symbol,close\n2025-01-06,ZA,100\n2025-01-07,ZA,100\n2025-01-08,ZA,{}\n"


@pytest.fixture
def a_minute_later():
    """A file is remembered only once it has been still for a moment."""
    with time_machine.travel(time.time() + 60):
        yield


@pytest.fixture
def hashed(monkeypatch):
    """The names of the files of bars that have been read for their hash."""
    names, sha256_of = [], file_hashes.sha256_of

    def spy(file):
        names.append(file.name)
        return sha256_of(file)

    monkeypatch.setattr(file_hashes, "sha256_of", spy)
    return names


@pytest.mark.whole_run
def test_bars_that_are_replaced_with_the_same_size_and_time_are_read_again(
    tmp_path, a_minute_later
):
    (tmp_path / "ambang.toml").write_text(
        'signals.path = "signals.csv"\n'
        'bars = { path = "bars.csv", resolution = "daily", prices = "raw" }\n'
        'audit = { benchmark = "none", horizons = ["1d"] }\n'
    )
    (tmp_path / "signals.csv").write_text(
        "posted_at,symbol,direction,confidence\n2025-01-07T15:00:00Z,ZA,BULLISH,0.9\n"
    )
    versions = set()
    for close, bps in ((105, 500), (101, 100)):
        (tmp_path / "bars.csv").write_text(BARS.format(close))
        os.utime(tmp_path / "bars.csv", (1_750_000_000, 1_750_000_000))
        versions.add(fingerprint.files_version(load_study(tmp_path), "market_files"))
        markouts = materialize(tmp_path, "markouts").markouts
        assert markouts["adjusted_bps"].tolist() == pytest.approx([bps])
    assert len(versions) == 2


def test_a_copied_study_is_up_to_date_and_its_bars_are_read_once(ran, hashed, a_minute_later):
    assert [why_out_of_date(open_published(ran)) for _ in range(2)] == [None, None]
    assert sorted(hashed) == sorted(file.name for file in (ran / "bars").iterdir())


def test_a_file_that_has_only_just_changed_is_not_remembered(tmp_path, hashed):
    (file := tmp_path / "bars.csv").write_text(BARS)
    with time_machine.travel(file.stat().st_ctime + 1, tick=False):
        for _ in range(2):
            file_hashes.content_hashes([file], tmp_path / "build")
    assert hashed == ["bars.csv", "bars.csv"]


@pytest.mark.parametrize("upgraded", ["exchange-calendars", "pandas", "tzdata", "the zones"])
def test_an_upgrade_makes_the_results_out_of_date(ran, tmp_path, monkeypatch, upgraded):
    installed = fingerprint.version
    monkeypatch.setattr(fingerprint, "libraries_version", fingerprint.libraries_version.__wrapped__)
    assert why_out_of_date(open_published(ran)) is None
    monkeypatch.setattr(
        fingerprint, "version", lambda name: "99" if name == upgraded else installed(name)
    )
    if upgraded == "the zones":
        (tmp_path / "tzdata.zi").write_text("# version 2099a")
        monkeypatch.setattr(fingerprint.zoneinfo, "TZPATH", [tmp_path])
    assert "libraries have changed" in why_out_of_date(open_published(ran))


def test_the_gate_table_says_how_old_its_run_is(ambang, ran):
    tables = open_published(ran)
    with time_machine.travel(tables.manifest.written_at + timedelta(hours=23)):
        assert caveats(tables, ["gate"]) == []
    with time_machine.travel(tables.manifest.written_at + timedelta(days=61, hours=1)):
        assert "61 days old" in ambang("query", ran, "select * from GATE").stderr
        assert ambang("query", ran, "from statistics").stderr == ""
        with pytest.warns(UserWarning, match="61 days old"):
            read_table(ran, "current_readings")


def test_a_run_that_had_nothing_to_do_is_the_last_run(ran, tmp_path):
    written_at = open_published(ran).manifest.written_at
    assert (last_run_at(tmp_path), last_run_at(ran / "build")) == (None, written_at)
    record_nothing_changed(ran / "build", written_at + timedelta(hours=1))
    assert last_run_at(ran / "build") == written_at + timedelta(hours=1)
