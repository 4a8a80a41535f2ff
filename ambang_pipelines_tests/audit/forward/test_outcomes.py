"""A forward call is judged for good, whatever becomes of its bars. All the data is synthetic."""

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines_tests.audit.forward.bot import Bot, earned_at_1d, pooled, skilled_log
from ambang_pipelines_tests.planted import DAYS, calls, walks
from ambang_pipelines_tests.studies import copy_study

CLOSES = walks(80, [1, 1], seed=12)
LOG = skilled_log(CLOSES, range(22, 62), right=0.5).assign(direction="BULLISH")
FIGURES = ["n_calls", "n_sessions", "t", "bar", "estimate_bps", "low_bps", "high_bps"]


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    bot = Bot(tmp_path_factory.mktemp("judged"), CLOSES).set(horizons='["1d", "5d"]').note(LOG, 20)
    made = bot.run_at(70, "edge_ahead")
    return bot.folder, made.edge_ahead


@pytest.fixture
def bot(judged, tmp_path):
    return Bot(copy_study(judged[0], tmp_path / "study"), CLOSES)


def tilted(per_session):
    """ZA gains so much more in each session of the calls."""
    days = pd.Series(range(80), CLOSES.index).clip(21, 70) - 21
    return CLOSES.assign(ZA=CLOSES["ZA"] * (1 + per_session) ** days)


def test_better_bars_and_kinder_settings_move_no_forward_figure(bot, judged):
    bot.closes = tilted(0.01).drop(columns="ZB")
    audit = f'benchmark = "none"\nstart = {DAYS[40]:%F}'
    bot.set(audit, signals=f"trained_until = {DAYS[45]:%F}", gate=0.95)
    made = bot.run_at(71, "edge_ahead")
    before = judged[1].query("horizon == '1d'").reset_index(drop=True)
    pd.testing.assert_frame_equal(made.edge_ahead[FIGURES], before[FIGURES])
    assert sorted(made.forward_markouts["adjusted_bps"]) == pytest.approx(
        sorted(1e4 * earned_at_1d(CLOSES, LOG))
    )
    assert made.revisions.empty and len(made.repricings) > 0


@pytest.mark.whole_run
def test_bars_that_give_less_than_the_record_are_a_revision_until_they_are_accepted(ambang, bot):
    bot.closes = tilted(-0.01)
    made = bot.run_at(71, "report", stored=True)
    assert set(made.revisions["fate"]) == {"repriced"}
    assert set(made.revisions["symbol"]) == {"ZA"}

    result = ambang("amend", bot.folder, "--prices", "--why", "A missed dividend.")
    assert "40 forward calls anew" in result.stdout
    made = bot.run_at(72, "revisions")
    assert made.revisions.empty and made.repricings.empty
    assert made.forward_markouts.query("horizon == '1d'")["adjusted_bps"].mean() == pytest.approx(
        1e4 * earned_at_1d(bot.closes, LOG).mean()
    )
    assert list(made.log_amendments["n_repriced"]) == [40]


def test_outcomes_recorded_night_by_night_are_those_of_one_late_run(judged, tmp_path):
    bot = Bot(tmp_path, CLOSES).set(horizons='["1d", "5d"]').note(LOG, 20)
    for session in (40, 42, 70):
        made = bot.run_at(session, "edge_ahead")
    pd.testing.assert_frame_equal(made.edge_ahead, judged[1])


def test_an_open_call_whose_bars_are_deleted_keeps_its_pieces_and_has_no_exit(tmp_path):
    bot = Bot(tmp_path, CLOSES).set(horizons='["5d"]').note(LOG, 20)
    before = pooled(bot.run_at(61, "edge_ahead").edge_ahead, question="calls")
    bot.closes = CLOSES.drop(columns="ZB")
    after = pooled(bot.run_at(61, "edge_ahead", hour=23.5).edge_ahead, question="calls")
    assert after.estimate_bps == before.estimate_bps
    # ZB's calls of the last five sessions were open.
    assert (before.n_no_exit, after.n_no_exit) == (0, 5)


def test_crashes_that_are_taken_out_of_the_bars_still_hold_the_forward_calls_to_the_floor(tmp_path):
    calm = walks(160, [1], seed=3, noise=0.002)
    calm["ZA"] *= 1.003 ** np.arange(-129, 31).clip(0)
    stormy = calm.assign(ZA=calm["ZA"] * 0.8 ** (np.arange(160).clip(max=60) // 15))
    bot = Bot(tmp_path, stormy).set("cost_bps = 0").note(calls(range(130, 158), "ZA", 0.9), 128)
    before = pooled(bot.run_at(159).edge_ahead, question="calls")
    assert (before.verdict, before.floor_bps < 0) == ("withheld", True)

    bot.closes = calm
    made = bot.run_at(159, hour=23.5)
    assert pooled(made.edge, question="calls").verdict == "positive"
    assert pooled(made.edge_ahead, question="calls").floor_bps == before.floor_bps
    advice = pooled(made.advice)
    assert (advice.action, "under the floor" in advice.reason) == ("promising", True)


def test_earlier_bars_allow_a_yes_to_forward_calls_that_had_too_few(tmp_path):
    closes = walks(110, [1] * 4, seed=4)
    late = closes.assign(**closes.drop(columns="SPY")[70:])
    bot = Bot(tmp_path, late).set().note(skilled_log(closes, range(75, 108), right=1), 73)
    assert "earlier bars" in pooled(bot.run_at(109).advice).withheld
    bot.closes = closes
    assert pooled(bot.run_at(109, hour=23.5).advice).action == "follow"
