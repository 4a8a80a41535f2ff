"""The user's word does not cover what looks like a leak. All the data is synthetic."""

import pandas as pd

from ambang_pipelines_tests.audit.forward.bot import Bot, pooled, skilled_log
from ambang_pipelines_tests.monitor.feed import Feed, closes_with
from ambang_pipelines_tests.planted import row_of, walks

CLOSES = walks(110, [1] * 4, seed=4)
LOG = skilled_log(CLOSES, range(5, 108), right=1)


def test_a_suspected_leak_is_only_promising_on_its_users_word(tmp_path):
    coin = skilled_log(CLOSES, range(5, 108), right=0.5).assign(model="coin")
    log = pd.concat([LOG, coin]).drop(columns="post_external_id")
    made = Bot(tmp_path, CLOSES).set(signals="logged_live = true").run_at(109, "answers", log=log)
    leaked, honest = (row_of(made.advice, source=name) for name in ("gpt", "coin"))
    assert (leaked.action, leaked.n_forward, honest.n_forward) == ("promising", 0, len(coin))
    assert pooled(made.advice).action == "promising"
    answer = row_of(made.answers, question="advice", subject="gpt")
    assert "look like a leak" in answer.doubt and "logged_live" not in answer.next_step


def test_it_is_followed_once_the_calls_that_a_run_saw_clear_the_cost(tmp_path):
    made = Bot(tmp_path, CLOSES).set(signals="logged_live = true").note(LOG, 69).run_at(109)
    assert made.early_gains["suspect"].any()
    advice = pooled(made.advice)
    # The calls of session 69 were seen that night, which is in time.
    assert (advice.action, advice.n_forward) == ("follow", 4 * (108 - 69))
    assert "your word" not in advice.reason


def test_nor_does_the_word_open_go_live_for_it(tmp_path):
    gate = Feed(tmp_path, closes=closes_with([0.01] * 70)).settle().supply().run().gate
    settled = row_of(gate, criterion="prices_settled")
    assert (settled.passed, "look like a leak" in settled.note) == (False, True)
