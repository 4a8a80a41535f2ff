"""No yes that hindsight or free trading could have bought. All the data is synthetic."""

import shutil

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines import CheckFailed
from ambang_pipelines.audit.forward.findings import revision_answers
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines_tests.audit.forward.bot import Bot, earned_at_1d, pooled, skilled_log
from ambang_pipelines_tests.planted import DAYS, Planted, calls, row_of, walks

pytestmark = pytest.mark.usefixtures("foresight_is_no_leak")
CLOSES = walks(80, [1, 1, 1], seed=11)
SKILLED = skilled_log(CLOSES, range(22, 72), right=0.9)
COIN = skilled_log(CLOSES, range(22, 72), right=0.5)
COIN_WON = earned_at_1d(CLOSES, COIN) > 0
LIVE = "logged_live = true"


@pytest.fixture
def bot(tmp_path):
    return Bot(tmp_path, CLOSES).set()


@pytest.mark.parametrize(
    ("settings", "cost"),
    [({}, 10), ({"calendar": "XLON"}, 60), ({"calendar": "24/7"}, 20), ({"cost_bps": 0}, 0)],
)
def test_a_cost_that_is_not_stated_is_the_markets_usual_one(settings, cost):
    audit = AuditSettings(**settings)
    assert (audit.cost_bps, audit.assumes_cost) == (cost, "cost_bps" not in settings)


def test_a_sure_edge_of_two_bps_is_not_followed_unless_trading_is_said_to_be_free(tmp_path):
    closes = walks(300, [1], seed=2, noise=0.00002)
    closes["ZA"] *= 1.0001 ** np.arange(-249, 51).clip(0)
    study = Planted(tmp_path).write(closes, calls(range(250, 298), "ZA", 0.9))
    advice = pooled(study.set(signals=LIVE).run("advice").advice)
    assert (advice.action, advice.net_bps) == ("avoid", pytest.approx(2 - 10, abs=0.3))
    assert "assumed cost of 0.10%" in advice.reason
    assert pooled(study.set("cost_bps = 0", signals=LIVE).run("advice").advice).action == "follow"


def test_a_log_that_was_written_afterwards_is_only_promising_until_its_user_vouches(bot):
    made = bot.run_at(79, log=SKILLED)
    assert (set(made.advice["action"]), made.advice["n_forward"].sum()) == ({"promising"}, 0)
    assert made.forward_markouts.empty

    made = bot.set(signals=LIVE).run_at(79)
    assert (set(made.advice["action"]), len(made.forward_markouts)) == ({"follow"}, 150)
    assert "your word" in pooled(made.advice).reason

    made = bot.run_at(79, log=SKILLED[earned_at_1d(CLOSES, SKILLED) > 0], hour=23.5)
    assert (set(made.advice["action"]), made.advice["altered"].all()) == ({"promising"}, True)
    assert len(made.forward_markouts) == 150


def test_logged_live_does_not_cover_a_call_that_an_earlier_run_would_have_seen(bot):
    bot.set(signals=LIVE).note(COIN[:30][COIN_WON[:30]], 50)
    made = bot.run_at(79, log=COIN[COIN_WON])
    # Session 50's calls were posted that morning, before the first run.
    counted = COIN_WON[:30].sum() + COIN_WON[3 * (51 - 22) :].sum()
    assert made.first_seen["forward"].sum() == len(made.forward_markouts) == counted


def test_a_call_seen_within_a_session_enters_after_it_was_seen_and_a_later_one_is_not_forward(bot):
    log = calls([28, 29, 30, 31], "ZA", 0.9)
    made = bot.note(log, 30).run_at(40, "forward_markouts")
    seen = made.first_seen.merge(made.signals).sort_values("posted_at")
    assert list(seen["forward"]) == [False, False, True, True]
    # Both enter at the open of session 31, which is the close of 30.
    expected = 1e4 * earned_at_1d(CLOSES, log)[3]
    assert list(made.forward_markouts["adjusted_bps"]) == pytest.approx([expected] * 2)
    assert list(made.forward_markouts["session"]) == [DAYS[31]] * 2


def test_relabelling_the_losers_as_options_is_a_revision_and_moves_no_forward_figure(bot):
    bot.note(COIN, 20)
    relabelled = COIN.assign(asset_class=np.where(COIN_WON, "equity", "option"))
    made = bot.run_at(79, log=relabelled)
    assert list(made.revisions["fate"]) == ["changed"] * (~COIN_WON).sum()
    assert made.forward_markouts["adjusted_bps"].mean() == pytest.approx(
        1e4 * earned_at_1d(CLOSES, COIN).mean()
    )
    assert pooled(made.edge, question="calls").verdict == "positive"
    assert pooled(made.edge_ahead, question="calls").n_calls == 150
    assert (pooled(made.advice).action, pooled(made.advice).altered) == ("unproven", True)


@pytest.mark.whole_run
def test_pruning_shows_though_the_settings_change_with_it_or_the_records_are_deleted(bot):
    bot.run_at(78, "sightings", log=COIN, stored=True)
    made = bot.set(signals='source = "model"').run_at(79, "revisions", log=COIN[COIN_WON])
    assert list(made.revisions["fate"]) == ["removed"] * (~COIN_WON).sum()
    assert "Losing calls have vanished" in made.warnings

    shutil.rmtree(bot.folder / "records")
    with pytest.raises(CheckFailed, match="records/ has lost"):
        bot.run_at(79, "sightings")


@pytest.mark.parametrize(("has_opens", "fates"), [(False, ["removed"]), (True, [])])
def test_a_call_taken_back_overnight_had_entered_if_the_bars_are_closes(bot, has_opens, fates):
    log = calls([30, 40], "ZA", 0.9).replace("T12:", "T16:", regex=True)
    bot.note(log, 40, hour=16.1).note(log[:1], 41, hour=13)
    if has_opens:
        bot.write(CLOSES, log[:1])
    else:
        CLOSES.rename_axis("date").to_csv(bot.folder / "bars.csv")
    made = bot.run("revisions")
    assert (list(made.revisions["fate"]), len(made.forward_markouts)) == (fates, len(fates))


def test_a_revision_dated_after_the_entry_is_one_even_in_a_first_run(bot):
    first = calls([30, 31], "ZA", 0.6).assign(updated_at=lambda log: log["posted_at"])
    # The first is revised before its entry, and the second a week after.
    dated = [f"{DAYS[30]:%F}T13:00Z", f"{DAYS[36]:%F}T13:00Z"]
    log = pd.concat([first, first.assign(direction="BEARISH", updated_at=dated)])
    (row,) = bot.run_at(79, "revisions", log=log).revisions.itertuples()
    assert (row.posted_at.date(), row.fate) == (DAYS[31].date(), "changed")
    assert (row.direction, row.direction_now) == ("BULLISH", "BEARISH")


def test_a_typo_a_rename_and_a_rotation_are_accepted_and_the_record_goes_on(bot):
    bot.note(pd.concat([SKILLED[:1].assign(symbol="ZAA"), SKILLED[1:]]), 20)
    bot.save(SKILLED)
    assert "1 changed call" in bot.amend(74)
    renamed = SKILLED.assign(model="gpt-4o")
    bot.save(renamed)
    assert "the rename of gpt to gpt-4o" in bot.amend(75)

    made = bot.run_at(78, log=renamed[120:])
    (answer,) = revision_answers(made.revisions, made.hindsight)
    assert "rotated" in answer.details[0] and "--log" in answer.next_step
    assert ("vanished" not in made.warnings, pooled(made.advice).action) == (True, "promising")

    assert "120 removed calls" in bot.amend(78)
    assert "nothing to accept" in bot.amend(78)
    made = bot.run_at(79)
    own = row_of(made.advice, source="gpt-4o")
    # The call with the typo counts as it was seen, with no price.
    assert (own.action, own.altered, own.n_forward) == ("follow", False, 149)
    assert list(made.log_amendments["why"]) == ["Meant."] * 3


def test_an_amendment_neither_drops_the_losers_nor_gives_the_winners_a_name_of_their_own(bot):
    winners = COIN[COIN_WON]
    bot.note(COIN, 20).save(winners.assign(model=np.where(winners.index % 2, "a", "b")))
    assert "rename" not in bot.amend(78)
    made = bot.run_at(79)
    assert made.revisions.empty and "follow" not in set(made.advice["action"])
    assert (pooled(made.advice).action, pooled(made.advice).n_calls) == ("unproven", 150)


def test_a_few_losers_among_the_removed_are_not_said_to_vanish(bot):
    made = bot.note(COIN, 78).run_at(79, "revisions", log=COIN.drop(COIN.index[~COIN_WON][5:8]))
    assert "3 of the 3 removed" in made.warnings and "vanished" not in made.warnings
