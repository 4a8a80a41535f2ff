"""`ambang audit`, on synthetic logs. Any fetch goes to a stand-in for Yahoo on this machine."""

import shlex
from datetime import date, timedelta
from pathlib import Path

import pandas as pd
import pytest

from ambang_pipelines import read_table
from ambang_pipelines.cli.audit import asking, steps
from ambang_pipelines.cli.audit.overrides import parse_set
from ambang_pipelines.errors import InputError
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.cli.test_init_proposals import SIDES, SURE, WAVE, closes_of, log_of
from ambang_pipelines_tests.market.fetch.offline import local_server, yahoo  # noqa: F401
from ambang_pipelines_tests.market.fetch.servers import KEYS, price_of, sessions
from ambang_pipelines_tests.reading.test_decision_log import decision_log

pytestmark = pytest.mark.filterwarnings("ignore:UNVERIFIED")
ANSWERS = "signals.timezone=UTC", "bars.prices=adjusted"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def audit(ambang, monkeypatch):
    """The command, on a log whose times have no offset, up to the run: `audit.ran` lists those."""

    def audit(*sets, bars="prices.csv", **options):
        words = [word for each in sets for word in ("--set", each)]
        return ambang("audit", "calls.csv", "--bars", bars, *words, **options)

    audit.ran = []
    monkeypatch.setattr(
        steps, "run_and_report", lambda *run, draft, **_: audit.ran.append((*run, draft))
    )
    log = log_of(action=SIDES, confidence=SURE, prob_up=0.5 + 0.4 * WAVE)
    log.assign(timestamp=log.timestamp.str.rstrip("Z")).to_csv("calls.csv", index=False)
    closes_of("V", "SPY").to_csv("prices.csv", index=False)
    return audit


def test_with_no_terminal_it_prints_each_set_and_those_are_enough(audit, server):
    result = audit()
    sets = [shlex.split(line)[1] for line in result.stderr.splitlines() if "  --set" in line]
    assert (result.exit_code, sets) == (2, ["signals.timezone=UTC", "bars.prices=raw"])
    assert '\ncalls.csv: "timestamp" has times with no offset' in result.stderr
    assert not Path("calls-study").exists()
    assert audit(*sets).exit_code == 0
    assert (audit.ran, server.requests) == ([(Path("calls-study"), True)], [])


def test_on_a_terminal_it_asks_until_an_answer_is_valid(audit, monkeypatch):
    monkeypatch.setattr(asking, "on_a_terminal", lambda: True)
    result = audit(input="Mars/Olympus\nAsia/Tokyo\n\n")
    assert "there is no time zone" in result.stderr
    study = load_study("calls-study")
    assert (study.signals.timezone, study.bars.stated_prices) == ("Asia/Tokyo", "raw")


def test_it_finishes_what_init_left_open(ambang, audit):
    ambang("init", "calls-study", "--signals", "calls.csv", "--bars", "prices.csv")
    assert audit().exit_code == 2
    assert audit(*ANSWERS).exit_code == 0
    assert load_study("calls-study").signals.timezone == "UTC"


def test_running_again_keeps_the_users_edits_and_the_gate(audit):
    audit(*ANSWERS)
    file, gate = Path("calls-study/ambang.toml"), load_study("calls-study").audit.gate
    file.write_text(edited := file.read_text().replace("[audit]", "[audit]\ncost_bps = 3 # mine"))
    pd.read_csv("calls.csv").assign(confidence=SURE / 2).to_csv("calls.csv", index=False)
    assert (audit(*ANSWERS).exit_code, file.read_text()) == (0, edited)
    audit("audit.horizons=1d,10d")
    settings = load_study(file).audit
    assert (settings.horizons, settings.cost_bps, settings.gate) == (("1d", "10d"), 3, gate)
    assert "# mine" in file.read_text()


def test_another_column_takes_its_meaning_with_it(audit):
    audit(*ANSWERS, "signals.columns.confidence=prob_up")
    assert load_study("calls-study").signals.means == "chance_up"
    audit("signals.columns.confidence=confidence")
    assert load_study("calls-study").signals.means == "confidence"


def test_a_column_of_horizons_is_offered_and_then_sets_those_that_the_bars_can_mark(audit):
    held = ["2 weeks", "4h", "3 days", "3d"] * 10
    pd.read_csv("calls.csv").assign(holding=held).to_csv("calls.csv", index=False)
    assert 'columns = { horizon = "holding" }' in audit(*ANSWERS).stdout
    audit("signals.columns.horizon=holding")
    assert load_study("calls-study").horizons == ("3d", "10d")


def test_a_column_that_is_declined_is_not_asked_about_again(audit):
    pd.read_csv("calls.csv").drop(columns=["confidence", "prob_up"]).assign(x=SURE).to_csv(
        "calls.csv", index=False
    )
    assert "--set signals.columns.confidence=x" in audit(*ANSWERS).stderr
    assert audit(*ANSWERS, "signals.columns.confidence=").exit_code == 0
    assert (audit().exit_code, load_study("calls-study").signals.columns) == (0, {})


def test_other_bars_are_asked_about_afresh(audit):
    audit(*ANSWERS)
    closes_of("V", "SPY").to_csv("other.csv", index=False)
    assert "--set bars.prices=raw" in audit(bars="other.csv").stderr
    audit("bars.prices=raw", bars="other.csv")
    assert load_study("calls-study").bars.path == "../other.csv"


def test_the_study_of_another_log_is_not_taken_over(ambang, audit):
    audit(*ANSWERS)
    Path("more.csv").write_text(Path("calls.csv").read_text())
    result = ambang("audit", "more.csv", "--bars", "prices.csv", "--out", "calls-study")
    assert (result.exit_code, "study of another log" in result.stderr) == (2, True)


def test_a_bar_size_that_is_stated_wrongly_is_not_overruled(audit):
    result = audit(*ANSWERS, "bars.resolution=1h")
    assert (result.exit_code, "These are daily bars" in " ".join(result.stderr.split())) == (
        2,
        True,
    )


def test_each_market_can_have_its_own_settings(audit):
    log_of(ticker=["V", "BTC/USD"] * 20, action=SIDES, confidence=SURE).to_csv("calls.csv")
    closes_of("BTCUSD").to_csv("coins.csv", index=False)
    assert "--set us.bars.prices=raw" in audit("crypto.bars.path=coins.csv").stderr
    assert 'Did you mean "crypto"' in audit("cripto.bars.path=coins.csv").stderr
    audit("crypto.bars.path=coins.csv", "us.bars.prices=raw")
    assert [(run[0].name, load_study(run[0]).bars.path) for run in audit.ran] == [
        ("us", "../../prices.csv"),
        ("crypto", "../../coins.csv"),
    ]
    assert (audit("crypto.bars.path=coins.csv").exit_code, len(audit.ran)) == (0, 4)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("audit.gate=0.8", 0.8),
        ("audit.benchmark=7203", "7203"),
        ("audit.horizons=4h", ["4h"]),
        ("audit.bands=0.6,0.8", [0.6, 0.8]),
        ("audit.start=2025-03-04", date(2025, 3, 4)),
        ("signals.where=side = 'a=b'", "side = 'a=b'"),
        ("signals.columns.confidence=", None),
    ],
)
def test_a_value_is_read_as_its_setting_needs_it(text, value):
    assert parse_set(text) == {tuple(text.partition("=")[0].split(".")): value}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("timezone=UTC", "is not SECTION.SETTING=VALUE"),
        ("signals.timzone=UTC", 'Did you mean "timezone"'),
        ("singals.timezone=UTC", 'Did you mean "signals"'),
        ("audit.gate=8", "write 0.8"),
        ("monitor.name=a", "Write it in ambang.toml"),
    ],
)
def test_a_bad_set_is_named(text, message):
    with pytest.raises(InputError, match=f"(?s)--set {text}.*{message}"):
        parse_set(text)


@pytest.mark.whole_run
def test_with_no_key_nearly_all_of_a_years_calls_are_priced(ambang, yahoo, monkeypatch):  # noqa: F811
    for key in KEYS:
        monkeypatch.delenv(key)
    today = yahoo.now.date()
    days = sessions(str(today - timedelta(days=365)), str(today - timedelta(days=1)))
    rows = [
        f"{day}T16:10Z,{'V' * (1 + n % 3)},{SIDES[n % 40]},{SURE[n % 40]}"
        for n, day in enumerate(days)
    ]
    Path("calls.csv").write_text("\n".join(["timestamp,ticker,action,confidence", *rows]))
    result = ambang("audit", "calls.csv", "--quick")
    assert result.exit_code == 0, result.output
    markouts = read_table("calls-study", "markouts")
    assert (markouts.status == "ok").groupby(markouts.horizon).mean().min() > 0.95
    n_asked = len(yahoo.asked_for_bars())
    assert ambang("audit", "calls.csv", "--quick").exit_code == 0
    assert len(yahoo.asked_for_bars()) - n_asked <= 4


@pytest.mark.whole_run
def test_targets_are_read_once_the_fetch_has_their_prices(ambang, yahoo):  # noqa: F811
    days = sessions("2024-03-04", "2024-03-08")
    rows = [f"{day},AAA,{target}" for day, target in zip(days, [150, 80] * 3, strict=False)]
    Path("calls.csv").write_text("\n".join(["date,ticker,price_target", *rows]))
    result = ambang("audit", "calls.csv", "--quick")
    assert result.exit_code == 0, result.output
    sides = read_table("calls-study", "signals").sort_values("posted_at").direction
    assert sides.tolist() == ["BULLISH", "BEARISH", "BULLISH", "BEARISH", "BULLISH"]


@pytest.mark.whole_run
def test_tradingagents_decision_log_needs_no_setting(ambang):
    days = sessions("2025-03-03", "2025-05-30")
    ratings = ["Buy", "Underweight", "Hold", "Overweight", "Sell"] * 8
    ends = ["+1.2% | -0.4% | 5d"] * 35 + ["pending"] * 5
    tags = [f"{d} | NVDA | {r} | {end}" for d, r, end in zip(days, ratings, ends, strict=False)]
    Path("trading_memory.md").write_text(decision_log(*tags))
    rows = [f"{s},{day},{price_of(s, day, 0)}" for s in ("NVDA", "SPY") for day in days]
    Path("closes.csv").write_text("\n".join(["symbol,date,adj_close", *rows]))
    result = ambang("audit", "trading_memory.md", "--bars", "closes.csv", "--quick")
    assert "Not audited: 8 with no direction." in " ".join(result.stdout.split()), result.output
    markouts = read_table("trading_memory-study", "markouts").query("horizon == '1d'")
    # The second call is bearish, and is entered at the next day's close.
    stock, market = (price_of(s, days[3], 0) / price_of(s, days[2], 0) for s in ("NVDA", "SPY"))
    found = markouts.sort_values("posted_at").adjusted_bps
    assert (found.count(), found.iloc[1]) == (32, pytest.approx(1e4 * (market - stock)))
