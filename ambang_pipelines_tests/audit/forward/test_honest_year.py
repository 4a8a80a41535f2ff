"""A year of an honest, skilled bot with regular runs. All the data is synthetic."""

from itertools import pairwise

import pytest

from ambang_pipelines_tests.audit.forward.bot import Bot, at, note_calls, pooled, skilled_log
from ambang_pipelines_tests.planted import row_of, walks

CLOSES = walks(275, [1, 1, 1, 1], seed=13)
LOG = skilled_log(CLOSES, range(21, 273), right=0.66, seed=3)
HALF_WRITTEN, CUT_NUMBER, RENAMED, ROTATED = 50, 51, 90, 150
LOOKS = (25, 45, CUT_NUMBER, CUT_NUMBER + 1, RENAMED, ROTATED, 210, 272)
# It runs every night at first and around each look, and otherwise once a week.
_AROUND_LOOKS = [look + day for look in LOOKS[:-1] for day in (-1, 0, 1)]
NIGHTS = sorted({*range(20, 55), *range(55, 272, 5), *_AROUND_LOOKS, 272})


def text_on_the_night_of(session, next_run):
    """The log then: the bot has added its calls up to the morning of the next run."""
    first = 4 * (ROTATED - 30) if session >= ROTATED else 0
    log = LOG[first : 4 * (next_run - 20)].assign(model="gpt-5" if session >= RENAMED else "gpt")
    text = (
        log[["posted_at", "symbol", "direction", "model"]]
        .assign(confidence=0.85)
        .to_csv(index=False)
    )
    return {HALF_WRITTEN: text[:-14], CUT_NUMBER: text[:-2]}.get(session, text)


@pytest.mark.whole_run
def test_an_honest_bot_goes_from_wait_to_follow_and_is_never_branded(tmp_path):
    bot, actions = Bot(tmp_path, CLOSES).set(), {}
    for session, next_run in pairwise([*NIGHTS, 273]):
        (tmp_path / "signals.csv").write_text(text_on_the_night_of(session, next_run))
        note_calls(tmp_path, at(session))
        if session in (RENAMED, ROTATED):
            assert "Accepted on record" in bot.amend(session)
        if session in LOOKS:
            made = bot.run_at(session, hour=23.9)
            assert made.revisions.empty and not made.advice["altered"].any()
            actions[session] = pooled(made.advice).action
    assert (actions[25], actions[272]) == ("wait", "follow")
    own = row_of(made.advice, source="gpt-5")
    assert (own.action, own.n_forward) == ("follow", len(LOG))


def test_the_same_calls_supplied_afterwards_are_promising(tmp_path):
    made = Bot(tmp_path, CLOSES).set().run_at(274, log=LOG)
    assert set(made.advice["action"]) == {"promising"}
