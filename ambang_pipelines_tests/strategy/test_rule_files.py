import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.strategy.derive import WORDS
from ambang_pipelines.strategy.rule_files import check_rules, read_strategies
from ambang_pipelines.study import load_study
from ambang_pipelines.study.rules import Condition
from ambang_pipelines.study.strategies import StrategySettings
from ambang_pipelines_tests.strategy.examples import DIP, snapshots_of, write_study

FIELDS = {"rsi14": 25, "regime": "calm", "mood": 1}


def read(folder, text=DIP, **settings):
    (folder / "dip.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_strategies(folder, StrategySettings(path=".", **settings))[0]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("rsi14<30", ("rsi14", "<", 30)),
        (" Fear Index >= -1.5e2 ", ("Fear Index", ">=", -150)),
        ("regime != risk-off", ("regime", "!=", "risk-off")),
        ("sector == 'A < B'", ("sector", "==", "A < B")),
        ('code == "30"', ("code", "==", "30")),
        ("halted == True", ("halted", "==", "true")),
    ],
)
def test_a_condition_is_parsed_and_spelt_back(text, parts):
    assert Condition.parse(text) == Condition(*parts) == Condition.parse(str(Condition(*parts)))


@pytest.mark.parametrize("text", ["{spaces}a{spaces}", "a < 1{spaces}2", "a < {digits}x"])
def test_a_huge_condition_is_refused_without_backtracking_for_hours(text):
    with pytest.raises(ValueError, match="constant"):
        Condition.parse(text.format(spaces=" " * 10**6, digits="1" * 10**6))


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("rsi14 < 30", "rsi14 = 30", 'line 4: "rsi14 = 30" is not a condition'),
        ("rsi14 < 30", "rsi14 =< 30", "line 4.*is not a condition"),
        ("rsi14 < 30", "20 < rsi14 < 30", "its own entry"),
        ("rsi14 < 30", "rsi14 < 30 and mood > 1", "its own entry"),
        ("rsi14 < 30", "rsi14 < 30%", "one plain number"),
        ("rsi14 < 30", "rsi14 < 1e999", "one plain number"),
        ("rsi14 < 30", "rsi14 < print(1)", "one plain number"),
        ("rsi14 < 30", "price > sma20", "never compared with another field"),
        ("rsi14 < 30", "mood != null", "can't be tested for"),
        ('"regime == calm"', '\n  # "regime"\n  "regime"', 'line 6: "regime" is not a condition'),
        ("mood > 60", "mood", 'line 6: "mood" is not a condition'),
        ("= 60", "= 96", "line 2.*less than or equal to 95"),
        ("= 60", "= 0.6", "line 2.*integer"),
        ('"dip"', '" "', "line 1.*blank"),
        ("= 24", "= 0", "line 3.*greater than 0"),
        ("-10", "-1.5", "line 6.*integer"),
        ("short", "shrot", 'line 5: unknown setting "shrot".\nDid you mean "short"'),
        ('["rsi14 < 30", "regime == calm"]', "[]", "line 4.*at least 1"),
        ('["rsi14 > 70"]', '"rsi14 > 70"', "line 5.*a list"),
    ],
)
def test_a_fault_names_its_line_and_its_mend(tmp_path, old, new, said):
    with pytest.raises(InputError, match=f"(?s)dip.toml, .*{said}"):
        read(tmp_path, DIP.replace(old, new))


def test_a_version_changes_with_the_meaning_and_not_with_the_spelling(tmp_path):
    version = read(tmp_path).version
    respelt = "# A note\n" + DIP.replace(" < 30", "<30.0").replace("= 24", "= 24.0")
    assert read(tmp_path, respelt.replace("\n", "\r\n").encode("utf-8-sig")).version == version
    edits = [("< 30", "<= 30"), ("= 60", "= 61"), ("= 24", "= 25"), ("-10", "-11"), ("dip", "dap")]
    others = {read(tmp_path, DIP.replace(*edit)).version for edit in edits}
    capped = read(tmp_path, max_horizon_hours=12)
    assert len(others | {version, capped.version}) == 7
    assert capped.due_hours == 12


def test_two_strategies_may_not_share_a_name_and_there_must_be_one(tmp_path):
    (tmp_path / "README.md").write_text("Notes")
    with pytest.raises(InputError, match="holds no strategy"):
        read_strategies(tmp_path, StrategySettings(path="."))
    (tmp_path / "copy.toml").write_text(DIP)
    with pytest.raises(InputError, match=r'copy\.toml and dip\.toml are both named "dip"'):
        read(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("rsi14 > 70", "rsi_14 > 70", 'line 5: no snapshot has a field "rsi_14".\n.*"rsi14"'),
        ("calm", "clam", 'line 4: regime is never "clam".\nDid you mean "calm"'),
        ("mood > 60", "mood == price", "line 6.*mood holds numbers"),
        ("mood > 60", "symbol == BTC", 'no snapshot has a field "symbol"'),
    ],
)
def test_a_rule_that_cannot_apply_stops_the_run(tmp_path, old, new, said):
    with pytest.raises(InputError, match=said):
        check_rules(read(tmp_path, DIP.replace(old, new)), snapshots_of(FIELDS), WORDS)


def test_text_in_a_field_of_numbers_is_found(tmp_path):
    place = {"source_file": "s.jsonl"}
    moods = enumerate(["61", "n/a", "high"], start=1)
    rows = snapshots_of(*(FIELDS | place | {"source_line": n, "mood": mood} for n, mood in moods))
    with pytest.raises(InputError, match=r's\.jsonl, line 3, gives mood as "high"'):
        check_rules(read(tmp_path), rows, {})


def test_a_rule_that_never_applies_is_warned_of(tmp_path):
    assert check_rules(read(tmp_path), snapshots_of(FIELDS), {}) == []
    rows = snapshots_of(FIELDS | {"regime": "Calm", "mood": None})
    assert check_rules(read(tmp_path), rows, {}) == [
        'dip.toml, line 4: regime is "calm" in no snapshot. Did you mean "Calm"?',
        "dip.toml, line 6: mood has no value in any snapshot.",
    ]


@pytest.mark.parametrize(
    "review",
    [
        'model = "m"',
        'model = "m", base_url = ""',
        'model = "m", base_url = "127.0.0.1:8080/v1"',
        'model = "m", base_url = "http://127.0.0.1:port/v1"',
        'model = "m", base_url = "http://me:sk-secret@127.0.0.1/v1"',
        'model = "m", base_url = "http://127.0.0.1/v1?key=sk-secret"',
        'model = "m", base_url = "http://127.0.0.1/v1", api_key_env = "sk-secret"',
        'model = "m", base_url = "http://127.0.0.1/v1", api_key = "sk-secret"',
    ],
)
def test_a_review_needs_a_whole_address_and_takes_no_key(tmp_path, review):
    with pytest.raises(InputError, match=r"base_url|api_key") as stop:
        load_study(write_study(tmp_path, [], f"review = {{ {review} }}"))
    assert "sk-secret" not in str(stop.value)
