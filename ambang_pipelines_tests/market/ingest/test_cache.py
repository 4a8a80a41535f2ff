"""What is read again, and what survives."""

import errno
import pickle
import shutil
from pathlib import Path
from types import SimpleNamespace

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ambang_pipelines.errors import InputError
from ambang_pipelines.market import bar_store
from ambang_pipelines.market.bar_store import prune
from ambang_pipelines.market.ingest import cache as bars_cache
from ambang_pipelines.market.ingest import chunks, merging, staging
from ambang_pipelines.market.ingest.study import ingest
from ambang_pipelines.report.views import create_views
from ambang_pipelines.store import fingerprint
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.market.ingest.made import DAILY, WEEK, Folder, closes, daily, minutes

BARS = {symbol: minutes(seed=n) for n, symbol in enumerate(["ABC", "SPY", "XYZ"])}
ALL = pd.concat([bars.assign(symbol=symbol) for symbol, bars in BARS.items()], ignore_index=True)
BY_SYMBOL = {f"bars/{symbol}.csv": bars for symbol, bars in BARS.items()}
BY_DAY = {f"bars/{day}.csv": rows for day, rows in ALL.groupby(ALL["timestamp"].dt.date)}
ONE_THREAD = "[compute]\nthreads = 1"


@pytest.fixture(autouse=True)
def small_files_count_as_large(monkeypatch):
    monkeypatch.setattr(bars_cache, "STORED_AT_ONCE", 1_000)
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 1_500)
    monkeypatch.setattr(staging, "SORTED_AT_ONCE", 1_500)


@pytest.fixture
def read(monkeypatch):
    """The names of the source files that have been read."""
    names, read_source = [], bars_cache.read_source

    def spy(file, *arguments):
        names.append(file.name)
        return read_source(file, *arguments)

    monkeypatch.setattr(bars_cache, "read_source", spy)
    return names


def assert_whole(found):
    for symbol, bars in BARS.items():
        found.assert_holds(bars, symbol)


@pytest.fixture
def long_series(monkeypatch):
    """A week's 1,950 bars are then stored as 1,800 and 150."""
    monkeypatch.setattr(bar_store, "STRETCH", 450)


@pytest.mark.parametrize("stretch", [450, 2**14])
def test_the_order_of_rows_and_their_division_into_files_change_nothing(
    tmp_path, monkeypatch, stretch
):
    monkeypatch.setattr(bar_store, "STRETCH", stretch)
    shuffled = pd.concat([ALL, ALL[::7].assign(volume=1)]).sample(frac=1, random_state=1)
    lots = np.random.default_rng(1).integers(4, size=len(shuffled))
    divisions = [
        BY_SYMBOL,
        BY_DAY,
        {"bars/all.parquet": ALL},
        {"bars/all.parquet": shuffled},
        {f"bars/{n}.csv.gz": rows for n, rows in shuffled.groupby(lots)},
    ]
    found = [Folder(tmp_path / str(n)).ingest(files) for n, files in enumerate(divisions)]
    for each in found:
        assert_whole(each)
        pd.testing.assert_frame_equal(each.files, found[0].files)


@pytest.mark.parametrize("files", [BY_SYMBOL, BY_DAY])
def test_only_new_and_changed_files_are_read(folder, read, files):
    first = folder.ingest(files)
    read.clear()
    assert folder.ingest({}, 'prices = "split_adjusted"').files["file"].equals(first.files["file"])
    assert read == []

    for n, day in enumerate(["2024-03-13", "2024-03-14"], start=1):
        found = folder.ingest({f"bars/{day}.csv": minutes([day]).assign(symbol="XYZ")})
        prune(folder.path / "build", [found.files])
        assert (read.pop(), read) == (f"{day}.csv", [])
        assert found.files["n_bars"].tolist() == [1950, 1950, 1950 + 390 * n]

    found = folder.ingest(
        {"bars/2024-03-14.csv": minutes(["2024-03-14"])[:10].assign(symbol="XYZ")}
    )
    assert (read, found.files["n_bars"][2]) == (["2024-03-14.csv"], 2350)

    for day in ("2024-03-13", "2024-03-14"):
        (folder.path / f"bars/{day}.csv").unlink()
    assert_whole(folder.ingest())
    assert read == ["2024-03-14.csv"]


@pytest.mark.parametrize("files", [BY_SYMBOL, BY_DAY])
def test_more_bars_rewrite_only_the_end_of_a_long_series(folder, long_series, monkeypatch, files):
    folder.ingest(files)
    written, as_parquet = [], bar_store._as_parquet

    def spy(symbol, columns, compression):
        written.append((symbol, len(columns["time"])))
        return as_parquet(symbol, columns, compression)

    monkeypatch.setattr(bar_store, "_as_parquet", spy)
    later = minutes(["2024-03-13"])
    for n_later, expected in ((200, [350]), (300, [450]), (301, [2250, 1])):
        found = folder.ingest({"bars/later.csv": later[:n_later].assign(symbol="XYZ")})
        prune(folder.path / "build", [found.files])
        found.assert_holds(pd.concat([BARS["XYZ"], later[:n_later]]))
        assert written == [("XYZ", n) for n in expected]
        written.clear()


NIGHTS = ["2024-03-13", "2024-03-14", "2024-03-15"]
# What a night's file may do to its bars.
SAVED = {
    "as they are": lambda bars: bars,
    "backwards": lambda bars: bars[::-1],
    "with repeats": lambda bars: pd.concat([bars, bars[:3]]),
    "with stored bars again": lambda bars: pd.concat([BARS["XYZ"][-5:], bars]),
    "after an earlier day": lambda bars: pd.concat([minutes(["2024-03-05"]), bars]),
    "with no range": lambda bars: bars.drop(columns=["high", "low"]),
    "with no volume": lambda bars: bars.drop(columns="volume"),
    "with fillers": lambda bars: pd.concat(
        [bars[:-9], bars[-9:].assign(open=100, high=100, low=100, close=100, volume=0)]
    ),
    "in pence": lambda bars: bars.assign(**100 * bars[["open", "high", "low", "close"]]),
}


@settings(max_examples=20)
@given(st.lists(st.sampled_from(list(SAVED)), min_size=3, max_size=3), st.booleans())
def test_night_by_night_gives_what_one_reading_of_all_the_files_gives(
    tmp_path_factory, ways, is_by_day
):
    files = dict(BY_DAY if is_by_day else BY_SYMBOL)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bar_store, "STRETCH", 450)
        nightly = Folder(tmp_path_factory.mktemp("nightly"))
        nightly.ingest(files)
        for day, way in zip(NIGHTS, ways, strict=True):
            new = {f"bars/{day}.csv": SAVED[way](minutes([day])).assign(symbol="XYZ")}
            files |= new
            found = nightly.ingest(new)
        whole = Folder(tmp_path_factory.mktemp("whole")).ingest(files)
    pd.testing.assert_frame_equal(found.files, whole.files)
    pd.testing.assert_frame_equal(found.sources, whole.sources)
    assert found.warnings == whole.warnings


@pytest.mark.parametrize("files", [BY_SYMBOL, BY_DAY])
def test_a_night_takes_no_earlier_night_from_the_staging_files(folder, monkeypatch, files):
    folder.ingest(files)
    opened = []

    def spy(paths, symbols):
        opened.append(len(paths))
        return staging.read_staged(paths, symbols)

    monkeypatch.setattr(merging, "read_staged", spy)
    for day in NIGHTS:
        found = folder.ingest({f"bars/{day}.csv": minutes([day]).assign(symbol="XYZ")})
    assert opened == [1, 1, 1]
    found.assert_holds(pd.concat([BARS["XYZ"], *(minutes([day]) for day in NIGHTS)]))


def test_an_earlier_file_of_closes_alone_still_counts_after_a_night_with_opens(folder):
    folder.ingest({"bars/a.csv": daily(10, 11), "bars/b.csv": closes(12, days=WEEK[2:])}, DAILY)
    found = folder.ingest({"bars/c.csv": daily(13, days=WEEK[3:])}, DAILY)
    assert (found.prices(), found.bars.resolution) == ([10, 11, 12, 13], "closes")


def test_a_night_that_contradicts_an_earlier_one_names_both_files(folder):
    bars = minutes(NIGHTS[:1]).assign(symbol="XYZ")
    folder.ingest(BY_SYMBOL)
    folder.ingest({"bars/first.csv": bars})
    with pytest.raises(InputError, match=r"first\.csv and bars/second\.csv"):
        folder.ingest({"bars/second.csv": bars.assign(close=bars["close"] + 0.01)})


@pytest.mark.parametrize("field", ["high", "volume"])
def test_a_corrected_bar_early_in_a_long_series_is_stored(folder, long_series, field):
    folder.ingest(BY_SYMBOL)
    corrected = BARS["XYZ"].copy()
    corrected.loc[7, field] += 1
    folder.ingest({"bars/XYZ.csv": corrected}).assert_holds(corrected)


@pytest.mark.parametrize("rows", [slice(1800), slice(1800, None), slice(1900, None)])
def test_a_field_may_be_missing_in_either_file_of_a_long_series(folder, long_series, rows):
    bars = BARS["XYZ"].astype({"volume": float})
    bars.iloc[rows, bars.columns.get_loc("volume")] = np.nan
    folder.ingest({"bars/XYZ.csv": bars}).assert_holds(bars)


def test_sql_sees_both_files_of_a_long_series(folder, long_series):
    files = folder.ingest(BY_SYMBOL).files
    tables = SimpleNamespace(folder=folder.path / "build", read=lambda table: files)
    with duckdb.connect() as db:
        create_views(db, tables, ["bars"])
        closes = db.execute("SELECT close FROM bars WHERE symbol = 'XYZ' ORDER BY time").fetchall()
    assert [close for (close,) in closes] == BARS["XYZ"]["close"].tolist()


def test_a_changed_file_leaves_no_old_bars_behind_in_its_batch(folder, read):
    folder.ingest(BY_DAY)
    read.clear()
    day = f"bars/{WEEK[1]}.csv"
    found = folder.ingest({day: BY_DAY[day].query("symbol != 'XYZ'")})
    assert (read, found.files["n_bars"].tolist()) == ([f"{WEEK[1]}.csv"], [1950, 1950, 1560])
    assert found.sources["n_repeats"].sum() == 0


def test_other_code_reads_every_file_again(folder, read, monkeypatch, tmp_path_factory):
    package = tmp_path_factory.mktemp("package")
    (parser := package / "market/ingest/rows.py").parent.mkdir(parents=True)
    parser.write_text("wrong = True")
    monkeypatch.setattr(fingerprint, "__file__", str(package / "store/fingerprint.py"))
    monkeypatch.setattr(bars_cache, "code_version", fingerprint.code_version.__wrapped__)
    folder.ingest(BY_SYMBOL)
    parser.write_text("wrong = False")
    assert_whole(folder.ingest())
    assert len(read) == 2 * len(BY_SYMBOL)


@pytest.mark.parametrize("symbol", ["O'K", "A\x01B", "É?"])
def test_any_symbol_comes_back_from_staging(folder, symbol):
    found = folder.ingest({"bars/all.parquet": ALL.replace({"symbol": {"XYZ": symbol}})})
    found.assert_holds(BARS["XYZ"], symbol)


def test_the_work_can_be_sent_to_a_worker(folder):
    def sending(function, items):
        return [pickle.loads(pickle.dumps(function))(item) for item in items]

    here = folder.ingest(BY_DAY).files
    shutil.rmtree(folder.path / "build")
    pd.testing.assert_frame_equal(ingest(load_study(folder.path), sending)[0], here)


def test_the_checks_stop_a_second_run_too_without_reading(folder, read):
    message = folder.stop({"bars/XYZ.csv": minutes(step=5)})
    assert (folder.stop(), read) == (message, ["XYZ.csv"])


def cut(data):
    return data[: len(data) // 2]


def flip(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


@pytest.mark.parametrize("files", [BY_SYMBOL, BY_DAY])
@pytest.mark.parametrize("damage", [cut, flip, None])
def test_a_damaged_file_is_refused_and_then_rebuilt(folder, files, damage):
    found = folder.ingest(files)
    stored = folder.path / "build" / found.files["file"][2]
    stored.write_bytes(damage(stored.read_bytes())) if damage else stored.unlink()
    with pytest.raises(InputError, match="the stored bars of XYZ, is missing or damaged"):
        found.frame()
    assert_whole(folder.ingest())


@pytest.mark.parametrize("which", [0, 1])
@pytest.mark.parametrize("is_read_first", [True, False])
def test_either_file_of_a_long_series_is_rebuilt(folder, long_series, which, is_read_first):
    found = folder.ingest(BY_DAY)
    stored = folder.path / "build" / found.files["file"][2].split()[which]
    stored.write_bytes(cut(stored.read_bytes()))
    if is_read_first:
        with pytest.raises(InputError, match=f"{stored.name}, the stored bars of XYZ"):
            found.frame()
    assert_whole(folder.ingest())


@pytest.mark.parametrize("damage", [cut, flip])
def test_a_damaged_cache_is_rebuilt(folder, damage):
    folder.ingest(BY_DAY)
    for pattern in ("*.gz", "*.parquet", "*"):
        for file in [*(folder.path / "build/bars/cache/bars").glob(pattern)]:
            file.write_bytes(damage(file.read_bytes()))
        next((folder.path / "build/bars").glob("*.parquet")).unlink()
        assert_whole(folder.ingest())


def test_a_disk_that_fills_at_any_write_loses_nothing(tmp_path, monkeypatch):
    """Every write ends in a rename, so these are also the states that a kill can leave."""
    files = {"bars/ABC.parquet": BARS["ABC"], "bars/all.parquet": ALL[ALL["symbol"] != "ABC"]}
    replace, room = Path.replace, [0]

    def fill(self, target):
        if "bars" in Path(target).parts[len(tmp_path.parts) :] and (
            room.append(room.pop() - 1) or room[0] < 0
        ):
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(self, target)

    for writes in range(7):
        folder, room[0] = Folder(tmp_path / str(writes)), writes
        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
            patch.setattr(Path, "replace", fill)
            folder.ingest(files, ONE_THREAD)
        assert_whole(folder.ingest({}, ONE_THREAD))


def test_pruning_keeps_the_generations_that_are_named(folder):
    first, second, third = (folder.ingest({"bars/XYZ.csv": minutes(WEEK[:n])}) for n in (1, 2, 3))
    prune(folder.path / "build", [second.files, third.files])
    assert (len(second.frame()), len(third.frame())) == (780, 1170)
    assert not (folder.path / "build" / first.files["file"][0]).exists()
    assert len([*(folder.path / "build/bars/cache/bars").glob("batch-*.parquet")]) == 1


def test_stored_bars_can_be_sent_to_a_worker(folder):
    bars = pickle.loads(pickle.dumps(folder.ingest(BY_SYMBOL).bars))
    assert bars.load("XYZ").close.tolist() == BARS["XYZ"]["close"].tolist()
    assert (bars.load("XYZ", ["close"]).open, len(bars.load("NONE"))) == (None, 0)


def test_daily_bars_may_lie_inside_the_folder_of_minute_bars(folder):
    files = BY_SYMBOL | {
        "bars/daily/XYZ.csv": "date,close\n2024-03-06,100",
        "bars/README.md": "Mine",
    }
    found = folder.ingest(files, '[daily_bars]\npath = "bars/daily"')
    assert found.files["resolution"].tolist() == ["minute", "minute", "minute", "closes"]
