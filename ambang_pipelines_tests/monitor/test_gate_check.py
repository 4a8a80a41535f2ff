"""The criteria, and the ways in which someone might try to get round them."""

from datetime import date

import pandas as pd
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines_tests.monitor.desk import (
    COLLAPSE,
    RECOVERY,
    Desk,
    equity_frame,
    lean_returns,
    returns_with,
)

STRONG = equity_frame(returns_with(4, 130))


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path).settle().mark(STRONG)


def test_a_strong_strategy_passes_without_a_run_and_goes_on_record(desk):
    assert desk.check().passed
    assert len(desk.records()) == 6
    assert desk.run()["gate"].equals(desk.check().gate)


@pytest.mark.parametrize(
    ("settings", "failing"),
    [
        ({"not_before": date(2025, 7, 14)}, set()),
        ({"not_before": date(2025, 7, 15)}, {"not_before"}),
        ({"min_live_trading_days": 130}, set()),
        ({"min_live_trading_days": 131}, {"min_live_trading_days"}),
        ({"max_drawdown": 0.5}, set()),
        ({"max_drawdown": 0.01}, {"max_drawdown"}),
        ({"sequential": True}, {"forward_sharpe_lower"}),
    ],
)
def test_each_setting_is_a_bar(desk, settings, failing):
    assert desk.settle(**settings).failing() == failing


def test_a_weak_strategy_fails_on_its_lower_bound(desk):
    assert desk.mark(returns_with(1, 130)).failing() == {"forward_sharpe_lower"}


@pytest.mark.parametrize(
    ("sharpe", "n", "verdict", "passes", "no_evidence"),
    [
        (-8, 30, "INSUFFICIENT_DATA", True, True),
        (-1, 82, "UNDERPOWERED", True, True),
        (8, 82, "OK", True, False),
        (-8, 82, "DEGRADED", False, False),
    ],
)
def test_the_monitor_criterion_means_not_degraded(desk, sharpe, n, verdict, passes, no_evidence):
    row = desk.mark(returns_with(sharpe, n)).gate().loc["oos_monitor_verdict"]
    assert (row.value, row.passed, "no evidence" in row.note) == (verdict, passes, no_evidence)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"since": date(2025, 1, 3)}, "since from 2025-01-02 to 2025-01-03"),
        ({"reference_sharpe": 0.5}, "reference_sharpe from 1.1 to 0.5"),
        ({"sequential": False}, "sequential from true to false"),
        ({"path": "other.csv"}, "path from curve.csv to other.csv"),
        ({"max_drawdown": None}, "max_drawdown from 0.5 to unset"),
    ],
)
def test_a_changed_rule_shuts_the_gate_until_it_is_amended(desk, change, words):
    rules = {"sequential": True, "max_drawdown": 0.5}
    strong = lean_returns(8, 130)
    assert desk.settle(**rules).mark(strong).mark(strong, "other.csv").check().passed
    assert desk.settle(**rules | change).failing() == {"rules_unchanged"}
    assert words in desk.gate().note["rules_unchanged"]
    assert desk.amend()[0]["changes"] == [words]
    assert desk.check().passed
    assert desk.settle(**rules).failing() == {"rules_unchanged"}


def test_rules_that_were_eased_for_a_month_and_put_back_still_show(desk):
    desk.mark(STRONG[:90]).run()
    desk.settle(reference_sharpe=-9).mark(STRONG).run()
    assert desk.settle().failing() == {"rules_unchanged"}
    assert "to -9.0 for the row of 2025-05-30" in desk.gate().note["rules_unchanged"]


def test_what_format_1_did_not_hold_is_bound_from_the_next_row(desk):
    desk.settle(date_order="ymd").mark(STRONG[:110]).run()
    assert desk.store_as_format_1().mark(STRONG).check().passed
    assert desk.settle().failing() == {"rules_unchanged"}


def test_naming_a_column_needs_an_amendment_only_if_it_changes_the_marks(desk):
    desk.mark(STRONG.assign(other=STRONG["equity"] + 1)).check()
    assert desk.settle(columns={"equity": "equity"}).check().passed
    assert desk.settle(columns={"equity": "other"}).failing() == {"history_unchanged"}


def test_a_swapped_backtest_is_a_changed_rule(desk):
    desk.settle(reference_sharpe=None, backtest="b.csv")
    for sharpe, failing in ((3, set()), (1, {"rules_unchanged"})):
        desk.mark(equity_frame(returns_with(sharpe, 200), date(2024, 1, 2)), "b.csv")
        assert desk.mark(STRONG).failing() == failing


@pytest.mark.parametrize(
    "shopped", [STRONG.drop(40), equity_frame(returns_with(5, 130, seed=2))], ids=["less", "other"]
)
def test_other_marks_shut_the_gate_until_they_are_amended(desk, shopped):
    desk.run()
    assert desk.mark(shopped).failing() == {"history_unchanged"}
    desk.amend()
    assert desk.check().passed
    assert desk.mark(shopped.drop(10)).failing() == {"history_unchanged"}


@pytest.mark.parametrize(
    "edited",
    [STRONG.drop(127), STRONG[:-1], STRONG.assign(equity=STRONG["equity"] + (STRONG.index == 128))],
    ids=["a mark dropped", "the last dropped", "a mark raised"],
)
def test_marks_that_were_seen_after_the_last_row_are_on_record_too(desk, edited):
    assert desk.check().passed
    assert desk.records()[-1]["date"] < f"{STRONG['date'][127]:%Y-%m-%d}"
    assert desk.mark(edited).failing() == {"history_unchanged"}
    assert desk.mark(STRONG).check().passed


def test_a_later_snapshot_replaces_the_last_mark_with_no_amendment(desk):
    desk.check()
    later = STRONG[-1:].assign(equity=STRONG["equity"].iloc[-1] + 3)
    assert desk.mark(pd.concat([STRONG, later])).check().passed


def test_a_few_lucky_days_among_flat_ones_are_too_few_live_days(desk):
    assert desk.mark([0.01, *[0] * 25] * 5).failing() == {"min_live_trading_days"}
    assert "only 5 of them are not flat" in desk.gate().note["min_live_trading_days"]


def test_a_go_that_rests_on_unexplained_jumps_waits_for_their_flows_or_an_amendment(desk):
    returns = returns_with(1, 130)
    returns[10::20] = 0.2
    assert desk.mark(returns).failing() == {"jumps_explained"}
    assert "the equity jumps by +20% on 2025-01-21" in desk.amend()[0]["changes"][0]
    assert desk.check().passed
    desk.run()
    assert "jumps" not in desk.warnings


def test_a_jump_that_decides_nothing_asks_nothing(desk):
    returns = returns_with(6, 130)
    returns[10] = 0.2
    assert desk.mark(returns).check().passed


def test_a_long_good_record_does_not_hide_a_recent_collapse(desk):
    desk.mark([*returns_with(8, 200), *returns_with(-8, 60, seed=1)])
    assert desk.failing() == {"no_recent_collapse"}


@pytest.mark.parametrize("eased", [{"reference_sharpe": -99}, {"retire_streak": 9}])
def test_easing_the_rules_before_a_bad_month_is_on_record_dodges_no_retire(desk, eased):
    desk.mark(COLLAPSE[:85]).run()
    desk.settle(**eased).mark(COLLAPSE).amend()
    assert "retire_streak" in desk.failing()


def test_a_later_row_does_not_launder_a_revision(desk):
    desk.mark(STRONG[:90]).run()
    desk.mark(STRONG.drop(40)).run()
    assert desk.failing() == {"history_unchanged"}


def test_retire_outlasts_a_recovery_until_it_is_amended(desk):
    assert desk.mark(RECOVERY).failing() == {"retire_streak"}
    assert desk.gate().value["oos_monitor_verdict"] == "OK"
    assert "RETIRE, since 2025-05-30" in desk.gate().note["retire_streak"]
    desk.amend(why="the broker's feed was wrong")
    assert desk.check().passed
    shown = desk.run()["amendments"].iloc[0]
    assert (shown.why, shown.lifted_retire) == ("the broker's feed was wrong", True)
    assert shown.verdicts_seen.startswith("3 × INSUFFICIENT_DATA to 2025-03-31, 3 × DEGRADED")


def test_an_amendment_erases_no_verdict_and_no_lone_strike(desk):
    desk.mark(COLLAPSE[:85]).amend()
    assert desk.gate().value["retire_streak"] == "1"
    assert "retire_streak" in desk.mark(COLLAPSE).failing()
    desk.amend()
    assert "oos_monitor_verdict" in desk.failing()


def test_every_strategy_must_pass_unless_one_is_named(desk):
    desk.settle({"name": "beta", "path": "weak.csv"}).mark(returns_with(0, 130), "weak.csv")
    assert (desk.check().passed, desk.check("alpha").passed) == (False, True)
    assert pd.unique(desk.check("beta").gate["strategy"]).tolist() == ["beta"]
    with pytest.raises(InputError, match='Did you mean "alpha"'):
        desk.check("alfa")


def test_with_signals_only_a_verified_run_opens_the_gate_or_appends(desk):
    with (desk.folder / "ambang.toml").open("a") as file:
        file.write('\n[signals]\npath = "signals.csv"\n[bars]\npath = "bars"')
    assert desk.failing() == {"verified_run"}
    assert desk.gate().value["oos_monitor_verdict"] == "OK"
    assert desk.records() == []
