import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.study import load_study
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.paths import match_files, require_files

AUDIT = '[signals]\npath = "s.csv"\n[bars]\npath = "bars"\n'
MONITOR = '[[monitor]]\nname = "{}"\npath = "e.csv"\nsince = 2026-01-02\n'


def load(folder, text, encoding="utf-8"):
    (folder / "ambang.toml").write_text(text, encoding=encoding)
    return load_study(folder)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (AUDIT + "[audit]\nhorizon = []", ['line 6: unknown setting "horizon"', '"horizons"?']),
        (AUDIT + "[audti]", ['line 5: unknown setting "audti"', '"audit"?']),
        (AUDIT + "[audit]\ngate = 8", ["line 6", "write 0.8"]),
        (AUDIT + '[audit]\nhorizons = ["1w"]', ["line 6", '"1w" is not a horizon']),
        (AUDIT + '[audit]\nhorizons = "1d"', ["line 6", "horizons = [...]"]),
        (AUDIT + "[audit]\nstart = 2026-02-01\nend = 2026-01-01", ["is after end"]),
        (AUDIT + 'stamp = "start"', ["line 5", "'open' or 'close'"]),
        (AUDIT + '[audit]\nsession_close = "official"', ["Add [daily_bars]"]),
        (AUDIT + "[audit\n", ["not valid TOML", "line 5"]),
        ('[signals]\npath = "s.csv"', ["needs bars"]),
        ('[signals]\n[bars]\npath = "b"', ["either a path or a strategy"]),
        ("[signals]\npath = 's'\n[bars]\n", ['line 3: "path" under [bars] is missing']),
        (MONITOR.format("a") + MONITOR.format("b") + "sinse = 1", ["line 9", '"since"?']),
        (MONITOR.format("a") * 2, ["share a name"]),
        ('[[monitor]]\nname = "a"\nsince = 2026-01-02', ["there is no [signals]"]),
        ('[strategies]\npath = "s"', ["needs snapshots"]),
        ("", ["nothing to do"]),
    ],
)
def test_a_fault_is_named_with_its_place_and_mend(tmp_path, text, said):
    with pytest.raises(InputError) as stop:
        load(tmp_path, text)
    assert [words for words in ["ambang.toml", *said] if words not in str(stop.value)] == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_saved_on_windows_are_read(tmp_path, encoding):
    assert load(tmp_path, AUDIT, encoding).signals.path == "s.csv"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a = " + "[" * 10**5, "nested too deeply"),
        ("a = " + "{b = " * 10**4, "nested too deeply"),
        ("a" + ".a" * 10**5 + " = 1", "nested too deeply"),
        ("[a" + ' . "a"' * 10**5 + "]", "nested too deeply"),
        ("a = " + "9" * 10**4, "not valid TOML"),
        ("# A comment.\n" * 50_000 + "a = 1", "unknown setting"),
        (f'[audit]\ngate = "{"x" * 10**5}"', "gate"),
    ],
    ids=["lists", "tables", "key", "header", "digits", "lines", "text"],
)
def test_deep_or_long_settings_get_a_short_refusal(tmp_path, text, said):
    (tmp_path / "ambang.toml").write_text(text)
    with pytest.raises(InputError, match=said) as refusal:
        load_study(tmp_path)
    assert len(str(refusal.value)) < 400


def test_huge_settings_are_refused_unread(tmp_path):
    with (tmp_path / "ambang.toml").open("wb") as file:
        file.truncate(200 * 10**6)
    with pytest.raises(InputError, match="over 1 MB"):
        load_study(tmp_path)


def test_a_horizon_is_written_in_ascii_digits():
    with pytest.raises(ValueError, match="is not a horizon"):
        Horizon("1\N{ARABIC-INDIC DIGIT THREE}m")


@pytest.mark.parametrize("path", ["y" * 5000, "~no-such-user/bars"], ids=["long", "user"])
def test_a_path_that_cannot_exist_matches_nothing(tmp_path, path):
    assert match_files(tmp_path, path) == []


def test_24h_is_1d(tmp_path):
    assert load(tmp_path, AUDIT + '[audit]\nhorizons = ["24h", "1D", "30m"]').horizons == (
        "1d",
        "30m",
    )


def test_daily_bars_default_to_horizons_that_they_can_mark(tmp_path):
    assert load(tmp_path, AUDIT + 'resolution = "daily"').horizons == ("1d", "5d")


def test_a_folder_with_no_settings_says_how_to_start(tmp_path):
    with pytest.raises(InputError, match="ambang init"):
        load_study(tmp_path)


def test_a_path_is_a_file_a_folder_or_a_glob(tmp_path):
    for name in [
        "in/b.csv",
        "in/deep/a.csv",
        "in/.hidden",
        "in/~$b.xlsx",
        "build/c.csv",
        "[1].csv",
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()

    def names(path):
        return [file.name for file in match_files(tmp_path, path)]

    assert names("in") == ["b.csv", "a.csv"]
    assert names("**/*.csv") == ["[1].csv", "b.csv", "a.csv"]
    assert names("[1].csv") == ["[1].csv"]
    with pytest.raises(InputError, match=r'(?s)in/bb\.csv: no such file.*"b\.csv"\?'):
        require_files(tmp_path, "in/bb.csv", "signals")
