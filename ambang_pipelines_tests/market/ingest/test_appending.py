"""A long series that grows is checked as if it had been read whole."""

from dataclasses import replace

import pandas as pd
import pytest

from ambang_pipelines.market import bar_store
from ambang_pipelines.market.bar_store import first_file_length, read_bars
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.market.ingest import merging
from ambang_pipelines.market.ingest.cache import BarCache
from ambang_pipelines.market.stamps import to_stamps
from ambang_pipelines.study.bars import BarSettings
from ambang_pipelines_tests.market.ingest.made import Folder, minutes

DAYS = [str(day.date()) for day in pd.bdate_range("2024-04-01", periods=76)]
EARLIER, NIGHTS = minutes(DAYS[:70]), DAYS[70:]
PRICES = ["open", "high", "low", "close"]
NOW = int(to_stamps([pd.Timestamp("2025-01-01", tz="UTC")])[0])


def times(factor, since=0):
    return lambda bars: pd.concat([bars[:since], bars[since:].assign(**factor * bars[PRICES])])


def later_by(length):
    return lambda bars: bars.assign(timestamp=bars["timestamp"] + pd.Timedelta(length))


# What each night's file does to its bars, and whether the stored bars' end is enough to check it.
WAYS = {
    "as they are": (lambda bars: bars, True),
    "with repeats": (lambda bars: pd.concat([bars, bars[:3]]), True),
    "with no range": (lambda bars: bars.drop(columns=["high", "low"]), True),
    "with few bars": (lambda bars: bars[:12], True),
    "halved": (times(0.5), True),
    "with a leap": (times(10, since=100), True),
    "a minute late": (later_by("1min"), True),
    "an hour late": (later_by("1h"), True),
    "into a weekend": (later_by("1D"), True),
    "in pence": (times(100), False),
    "with no volume": (lambda bars: bars.drop(columns="volume"), False),
    "with a bar of no volume": (
        lambda bars: bars.replace({"volume": {bars["volume"][9]: 0}}),
        False,
    ),
    "five minutes apart": (lambda bars: bars[::5], False),
}


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    """The earlier days' 27,300 bars are then stored as 24,000 and 3,300."""
    monkeypatch.setattr(bar_store, "STRETCH", 6_000)


@pytest.fixture
def n_read(monkeypatch):
    """How many stored bars each reading took."""
    lengths = []

    def spy(*arguments):
        bars = read_bars(*arguments)
        lengths.append(len(bars))
        return bars

    monkeypatch.setattr(merging, "read_bars", spy)
    return lengths


def stored(path, files):
    """Adds the files to the folder, and returns what the cache then knows of their symbol."""
    named = {f"{name}.parquet": bars.assign(symbol="XYZ") for name, bars in files.items()}
    Folder(path / "bars").write(named)
    settings = BarSettings(path="bars")
    cache = BarCache(path, path / "build", "bars", settings, get_calendar("XNYS"), NOW)
    found = cache.update(sorted((path / "bars").iterdir()), map).symbols["XYZ"]
    return replace(found, files=list(found.files), made_from="")


@pytest.mark.parametrize("way", WAYS)
def test_each_night_gives_the_summary_of_the_whole_series(tmp_path, n_read, way):
    change, is_end_enough = WAYS[way]
    files = {"0": EARLIER}
    stored(tmp_path / "nightly", files)
    for day in NIGHTS:
        files[day] = change(minutes([day], seed=len(files)))
        nightly = stored(tmp_path / "nightly", {day: files[day]})
    assert (max(n_read) < 6_000) == is_end_enough
    assert nightly == stored(tmp_path / "whole", files)


def test_a_session_that_comes_in_parts_is_judged_whole(tmp_path):
    day = minutes(NIGHTS[:1], hours=[("04:00", "19:59")])
    stored(tmp_path, {"0": EARLIER})
    for part in range(4):
        summary = stored(tmp_path, {f"1-{part}": day[240 * part : 240 * (part + 1)]}).summary
    whole = stored(tmp_path / "whole", {"0": EARLIER, "1": day}).summary
    assert (summary, summary.n_bars) == (whole, 27_300 + 960)


@pytest.mark.parametrize("n_bars", [24_010, 29_900], ids=["too short to check", "full"])
def test_a_second_file_that_is_too_short_or_full_takes_the_whole_series(tmp_path, n_read, n_bars):
    bars = minutes([*DAYS, "2024-07-16", "2024-07-17"])
    files = {"0": bars[:n_bars], "1": bars[n_bars : n_bars + 200]}
    assert first_file_length(n_bars) == 24_000
    stored(tmp_path / "nightly", {"0": files["0"]})
    nightly = stored(tmp_path / "nightly", {"1": files["1"]})
    assert max(n_read) == n_bars
    assert nightly == stored(tmp_path / "whole", files)
