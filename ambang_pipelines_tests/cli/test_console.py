"""Whatever a user's files hold reaches the terminal as text, in any encoding."""

import io
import json
import sys

import pytest

from ambang_pipelines import InputError, read_table
from ambang_pipelines.cli import main
from ambang_pipelines.cli.console import out, print_data
from ambang_pipelines.warnings import warn
from ambang_pipelines_tests.monitor.desk import Desk, returns_with
from ambang_pipelines_tests.planted import Planted, calls, walks
from ambang_pipelines_tests.studies import edit

# Conceal what follows, in its seven-bit and its eight-bit spelling, and write from right to left.
CODES = "\x1b[8m\x9b8m\u202e"


def has_a_code(text):
    return any(char in text for char in "\x1b\x9b\u202e")


def test_an_error_shows_a_huge_cell_short_and_as_text(ambang, small):
    edit(small / "ambang.toml", '"signals.csv"', json.dumps(f"{CODES}signals.csv"))
    result = ambang("golden", small)
    assert (result.exit_code, has_a_code(result.stderr)) == (2, False)
    assert "signals.csv: no such file" in result.stderr

    for cell in ("x" * 10**6, "x\n" * 10**6):
        said = str(InputError(f'line 2: "{CODES}{cell}" is no side.'))
        assert said.startswith("line 2") and said.endswith("is no side.")
        assert (len(said) < 2000, has_a_code(said)) == (True, False)


def test_a_warning_is_text_for_every_listener(caplog):
    warn(f"No bars for {CODES}AAA.")
    assert (caplog.messages[0].endswith("AAA."), has_a_code(caplog.text)) == (True, False)


def test_a_monitors_name_cannot_hide_or_forge_its_verdict(ambang, tmp_path):
    folder = Desk(tmp_path).settle(name=f"a: GO\n{CODES}b").mark(returns_with(-3, 80)).folder
    result = ambang("gate", folder)
    assert result.stdout.startswith("a: GO ")
    assert not has_a_code(result.output)


@pytest.mark.parametrize("terminal", [True, False])
def test_data_is_exact_in_a_pipe_and_text_on_a_terminal(capsys, monkeypatch, terminal):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    print_data(f"symbol\n{CODES}\n")
    assert (capsys.readouterr().out == f"symbol\n{CODES}\n") != terminal


def test_redirected_output_on_windows_prints(monkeypatch):
    stdout = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", stdout)
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr("ambang_pipelines.cli.app", lambda **_: out.print("é: ρ −0.1 ± 0.2, 株"))
    main()
    assert stdout.buffer.getvalue().decode("cp1252") == "é: rho -0.1 ± 0.2, \\u682a\n"


def test_redirected_data_on_windows_loses_no_character(monkeypatch):
    stdout = io.TextIOWrapper(io.BytesIO(), "cp1252", "backslashreplace", newline="\r\n")
    monkeypatch.setattr(sys, "stdout", stdout)
    print_data("symbol\n株é\n")
    stdout.flush()
    assert stdout.buffer.getvalue() == b"symbol\n\xe6\xa0\xaa\xc3\xa9\n"


@pytest.mark.whole_run
@pytest.mark.filterwarnings("ignore:UNVERIFIED")
def test_codes_in_a_symbol_a_direction_or_a_source_never_reach_the_terminal(ambang, tmp_path):
    signals = calls(range(1, 30), "ZA", 0.9, model=f"{CODES}gpt")
    signals.loc[3, "symbol"], signals.loc[4, "direction"] = f"{CODES}ZB", f"{CODES}up"
    study = Planted(tmp_path).write(walks(32, [1], seed=1), signals)
    study.set('max_rejected = 0\ncuts = ["model"]')
    refused = ambang("run", tmp_path, "--draft")
    assert (refused.exit_code, "8m" in refused.output) == (2, True)
    study.set('max_rejected = 0.1\ncuts = ["model"]')
    ran = ambang("run", tmp_path, "--draft")
    (odd,) = read_table(tmp_path, "signals").query("symbol != 'ZA'")["signal_id"]
    explained = ambang("explain", tmp_path, odd)
    assert (ran.exit_code, "ZB" in explained.stdout) == (0, True), explained.output
    assert not has_a_code(refused.output + ran.output + explained.output)
