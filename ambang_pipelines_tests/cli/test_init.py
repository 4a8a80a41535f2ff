"""`ambang init`, and the study that it leads to."""

import json
import re
import shutil

import pytest

from ambang_pipelines import read_table
from ambang_pipelines.errors import InputError
from ambang_pipelines.signals.read import study_signals
from ambang_pipelines.study import load_study


def confirm(folder):
    """Uncomment the setting under each TO DO, and return those lines."""
    file, asked, confirmed = folder / "ambang.toml", False, []
    lines = file.read_text().splitlines()
    for n, line in enumerate(lines):
        asked |= "TO DO" in line
        if asked and re.match(r"# \w+ = ", line):
            lines[n], asked = line[2:], False
            confirmed.append(lines[n])
    file.write_text("\n".join(lines))
    return confirmed


@pytest.fixture
def init(ambang, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def init(text, name="calls.csv"):
        (tmp_path / name).write_text(text)
        return ambang("init", "study", "--signals", name)

    return init


CLEAN = "timestamp,ticker,action,confidence,model\n2025-01-14T16:00Z,V,buy,85,a\n2025-01-15T16:00Z,V,sell,60,b\n"  # noqa: E501


def test_a_plain_file_needs_no_edit(init, tmp_path):
    result = init(CLEAN, 'my "calls" [1].csv')
    assert "TO DO" not in result.stdout
    assert "ambang fetch study" in result.stdout
    study = load_study(tmp_path / "study")
    assert (study.bars.path, study.audit.cuts) == ("bars", ("model",))
    assert study.signals.confidence_scale == 100
    assert study_signals(study).confidence.tolist() == [0.85, 0.6]


def test_every_doubt_is_asked_at_once_and_none_is_guessed(init, tmp_path):
    result = init("When;Call made;Conviction\n03/04/2025 10:00;0;3\n04/05/2025 10:00;1;4\n")
    assert (result.exit_code, "timezone" in result.stdout) == (0, True)
    with pytest.raises(InputError):
        study_signals(load_study(tmp_path / "study"))
    assert sorted(confirm(tmp_path / "study")) == [
        'columns = { posted_at = "When", direction = "Call made" }',
        "confidence_scale = 5",
        'constants = { symbol = "TICKER" }',
        'date_order = "dmy"',
        'directions = { "0" = "BEARISH" }',
        'timezone = "UTC"',
    ]
    assert study_signals(load_study(tmp_path / "study")).confidence.tolist() == [0.6, 0.8]


def test_unknown_words_are_asked_about(init, tmp_path):
    init(CLEAN.replace("sell", "Trim").replace("85", "High").replace("60", "low"))
    assert confirm(tmp_path / "study") == [
        'directions = { trim = "NEUTRAL" }',
        "confidences = { high = 0.5, low = 0.5 }",
    ]


@pytest.mark.parametrize(
    ("word", "offered"),
    [("order_type_sell", "BEARISH"), ("put", "BEARISH"), ("do_not_sell", "NEUTRAL")],
)
def test_the_answer_that_is_offered_for_a_word_is_its_likeliest(init, tmp_path, word, offered):
    init(CLEAN.replace("sell", word))
    assert confirm(tmp_path / "study") == [f'directions = {{ {word} = "{offered}" }}']


def test_a_field_that_nothing_resembles_is_asked_for(init):
    result = init("timestamp,ticker,confidence\n2025-01-14T16:00Z,V,0.6\n")
    assert 'columns = { direction = "..." }' in result.stdout


def test_a_nested_list_and_a_signed_score_are_found(init, tmp_path):
    calls = [{"ticker": "V", "score": -0.5}, {"ticker": "MA", "score": 0.25}]
    row = {"timestamp": "2025-01-14T16:00Z", "news": [{"n": 1}], "reply": {"calls": calls}}
    init(json.dumps(row), "log.jsonl")
    signals = study_signals(load_study(tmp_path / "study")).set_index("symbol")
    assert signals.direction.to_dict() == {"V": "BEARISH", "MA": "BULLISH"}


def test_foreign_symbols_bring_their_calendar_and_need_a_benchmark(init, tmp_path):
    init(CLEAN.replace(",V,", ",BARC.L,"))
    assert confirm(tmp_path / "study") == ['benchmark = "TICKER"']
    assert load_study(tmp_path / "study").audit.calendar == "XLON"


def test_a_benchmark_that_the_bars_lack_is_asked_for(ambang, small, tmp_path):
    ambang("init", tmp_path / "new", "--signals", small / "signals.csv", "--bars", small / "bars")
    assert confirm(tmp_path / "new") == ['prices = "raw"', 'benchmark = "ZMKT"']


def test_settings_are_never_overwritten(init, tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/ambang.toml").write_text("mine")
    result = init(CLEAN)
    assert (result.exit_code, "exists already" in result.stderr) == (2, True)
    assert (tmp_path / "study/ambang.toml").read_text() == "mine"


def test_files_that_cannot_be_read_leave_nothing_behind(ambang, init, tmp_path):
    assert "has no rows" in init("").stderr
    assert "no such file" in ambang("init", "study", "--signals", "absent.csv").stderr
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize(
    ("name", "asked", "rows"),
    [
        ("signals_llm_binary_no_ticker.csv", ["constants", "directions"], 188),
        ("signals_news_vader_iso_z.csv", [], 500),
        ("decisions_nested.jsonl", ["timezone", "confidence_scale"], 6),
    ],
)
def test_real_signals_as_they_were_saved(ambang, real, tmp_path, name, asked, rows):
    ambang("init", tmp_path, "--signals", real / "as-saved" / name)
    assert [line.split()[0] for line in confirm(tmp_path)] == asked
    assert len(study_signals(load_study(tmp_path))) == rows


@pytest.mark.filterwarnings("ignore:UNVERIFIED")
@pytest.mark.whole_run
def test_real_decisions_and_bars_lead_to_a_draft(ambang, real, tmp_path):
    shutil.copyfile(real / "llm-desk/decisions.csv", tmp_path / "decisions.csv")
    ambang("init", tmp_path, "--signals", "decisions.csv", "--bars", real / "llm-desk/bars")
    assert confirm(tmp_path) == ['timezone = "UTC"', 'prices = "raw"']
    assert ambang("run", tmp_path, "--draft", "--quick").exit_code == 0
    assert len(read_table(tmp_path, "markouts").query("horizon == '1h' and status == 'ok'")) == 1597


def forecasts(header):
    rows = ["UP,0.58,0.16", "DOWN,0.42,0.16", "UP,0.53,0.06", "DOWN,0.47,0.06"] * 3
    return "\n".join([f"date,ticker,{header}", *(f"2025-03-03,V,{row}" for row in rows)])


@pytest.mark.parametrize("chance", ["h1_Prob_Up", "p", "probability"])
def test_the_chance_of_a_rise_is_not_proposed_as_the_confidence(init, tmp_path, chance):
    init(forecasts(f"direction,{chance},h1_Confidence"))
    assert confirm(tmp_path / "study") == ['columns = { confidence = "h1_Confidence" }']


def test_the_chance_of_a_rise_alone_is_read_as_one(init, tmp_path):
    init(re.sub(r",[\w.]+$", "", forecasts("direction,prob_up,x"), flags=re.M))
    assert confirm(tmp_path / "study") == []
    signals = study_signals(load_study(tmp_path / "study"))
    assert sorted(set(signals.confidence)) == [0.53, 0.58]


def test_arrows_and_a_prefix_do_not_hide_the_confidence_beside_a_chance(init, tmp_path):
    text = forecasts("h1_Direction,h1_Prob_Up,h1_Confidence").replace("date,", "made_on,")
    init(text.replace("UP,", "UP ↑,").replace("DOWN,", "DOWN ↓,"))
    assert confirm(tmp_path / "study") == [
        'columns = { posted_at = "made_on", direction = "h1_Direction", '
        'confidence = "h1_Confidence" }'
    ]


def test_what_came_of_a_call_is_not_proposed_as_its_direction(init, tmp_path):
    init("date,ticker,actual_direction,guess,confidence\n2025-03-03,V,up,down,0.6\n")
    assert confirm(tmp_path / "study") == [
        'columns = { outcome = "actual_direction", direction = "guess" }'
    ]


def test_a_spreadsheets_error_is_not_offered_a_value(init, tmp_path):
    init(CLEAN.replace("60", "#DIV/0!"))
    assert "confidences" not in (tmp_path / "study" / "ambang.toml").read_text()
