import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.study.hypotheses import Hypothesis
from ambang_pipelines_tests.audit.preregistration.claims import claim, lock
from ambang_pipelines_tests.planted import DAYS, Planted, calls, findings_in, row_of, walks


def test_each_question_is_judged_as_the_edge_test_does_with_a_shared_alpha(tmp_path, ambang):
    # Each session, the call at 0.9 knows the future. It is never on ZA, and the others are long.
    closes = walks(102, [1.0] * 4, seed=9)
    session, stock = np.repeat(np.arange(1, 101), 4), np.tile([1, 2, 3, 4], 100)
    knows = stock == 2 + session % 3
    moves = (closes.shift(-1) / closes.shift(1)).to_numpy()
    direction = np.where(knows & (moves[session, stock] < moves[session, 0]), "BEARISH", "BULLISH")
    signals = calls(session, closes.columns[stock], np.where(knows, 0.9, 0.6), direction)
    hypotheses = [
        claim("gate", estimand="gate"),
        claim("calls", estimand="calls"),
        claim("sure", estimand="confidence"),
        claim("band", "band = [0.9, 1]", "min_effect = 20", estimand="calls"),
        claim("large", "band = [0.9, 1]", "min_effect = 500", estimand="calls"),
        claim("cut", 'cut = { symbol = "ZA" }', estimand="calls"),
        claim("loses", estimand="gate").replace("positive", "negative"),
        claim("flat", 'cut = { symbol = "ZA" }', estimand="confidence"),
    ]
    study = Planted(tmp_path).write(closes, signals)
    lock(ambang, study.set(more="".join(hypotheses)))
    made = study.run("hypotheses", "edge")

    table = made.hypotheses.set_index("name")
    assert table["verdict"].drop("calls").to_dict() == {
        "gate": "confirmed",
        "sure": "confirmed",
        "band": "confirmed",
        "large": "not_confirmed",
        "cut": "not_confirmed",
        "loses": "not_confirmed",
        "flat": "not_judged",
    }
    assert table["n"][["gate", "calls", "cut"]].tolist() == [100, 400, 100]
    assert table["level"].tolist() == [1 - 0.05 / 8] * 8
    for name, question in {"gate": "gate", "calls": "calls", "sure": "confidence"}.items():
        own, pooled = table.loc[name], row_of(made.edge, question=question)
        assert own.estimate == pytest.approx(pooled.estimate_bps)
        assert own.low_bps < pooled.low_bps < pooled.high_bps < own.high_bps
    answers = {each.answer: each.tone for each in findings_in(made, "Hypothesis")}
    assert answers['"gate" held on its holdout.'] == "good"
    assert answers['"cut" has not been confirmed so far.'] == "unknown"
    assert answers['"loses" was not confirmed by the calls kept back to test it.'] == "bad"

    made = study.write(closes, signals[8:]).run("hypotheses")
    assert row_of(made.hypotheses, name="gate").verdict == "post_hoc"


def test_pieces_of_calls_that_have_not_matured_count_as_shown(tmp_path, ambang):
    closes, signals = walks(60, [1], seed=2), calls(np.arange(1, 60), "ZA", 0.9)
    study = Planted(tmp_path).write(closes[:40], signals[:35]).set(horizons='["20d"]')
    assert study.run("hypotheses").markouts.dropna(subset="adjusted_bps").session.max() == DAYS[19]

    both = claim("new", horizon="20d", estimand="calls") + claim("old", horizon="20d")
    said = lock(ambang, study.set(more=both, horizons='["20d"]'))
    assert f"the calls entered after {DAYS[39].date()}" in said
    assert f"Outcomes up to {DAYS[35].date()} had been shown" in said

    new = row_of(study.run("hypotheses").hypotheses, name="new", verdict="not_judged", n=0)
    assert "needs 15 more days" in new.note
    new = row_of(study.write(closes[:50], signals).run("hypotheses").hypotheses, name="new")
    assert (new.holdout_from, new.n, new.post_hoc) == (DAYS[40], 10, False)
    assert "needs 5 more days" in new.note


def test_a_pair_is_locked_and_judged_as_in_pairs(tmp_path, ambang):
    # Each session v2 knows one stock's future. v1 and v0 buy that stock.
    closes, session = walks(142, [1.0] * 4, seed=9), np.arange(70, 140)
    stock, moves = 1 + session % 4, (closes.shift(-1) / closes.shift(1)).to_numpy()
    side = np.where(moves[session, stock] > moves[session, 0], "BULLISH", "BEARISH")
    sides = {"v0": "BULLISH", "v1": "BULLISH", "v2": side}
    signals = pd.concat(
        (
            calls(session, closes.columns[stock], 0.9, way, prompt=name)
            for name, way in sides.items()
        ),
        ignore_index=True,
    ).assign(post_external_id=lambda rows: rows.index)

    def pair(name, new, old, *lines):
        cuts = f'cut = {{ prompt = "{new}" }}', f'against = {{ prompt = "{old}" }}'
        return claim(name, *cuts, *lines, estimand="calls")

    hypotheses = [
        pair("better", "v2", "v1"),
        pair("worse", "v1", "v2").replace("positive", "negative"),
        pair("wrong", "v1", "v2"),
        pair("large", "v2", "v1", "min_effect = 500"),
        pair("alike", "v1", "v0"),
    ]
    study = Planted(tmp_path).write(closes, signals)
    said = lock(ambang, study.set('compare = ["prompt"]', "".join(hypotheses)))
    assert "where prompt is v2, less the same where prompt is v1, is above 0 bps" in said
    made = study.run("hypotheses", "pairs")
    table = made.hypotheses.set_index("name")
    assert table["verdict"].tolist() == ["confirmed"] * 2 + ["not_confirmed"] * 3
    gap = row_of(made.pairs, first="v1", second="v2").estimate_bps
    assert table["estimate"].tolist() == pytest.approx([-gap, gap, gap, -gap, 0])
    assert table["n"].tolist() == [70] * 5

    # The same calls, with one of each side's under the other's name.
    row = 70 + int(np.argmax(side == "BEARISH"))
    signals.loc[[row, row + 70], "prompt"] = ["v2", "v1"]
    made = study.write(closes, signals).run("hypotheses")
    assert row_of(made.hypotheses, name="better").verdict == "post_hoc"


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"cut": {}}, 'other values of "prompt" in cut'),
        ({"cut": {"prompt": ["v1", "v2"]}}, 'other values of "prompt" in cut'),
        ({"estimand": "spearman"}, "what calls earn"),
    ],
)
def test_a_pair_must_be_of_other_calls(fields, said):
    pair = {"estimand": "calls", "cut": {"prompt": "v2"}, "against": {"prompt": "v1"}}
    with pytest.raises(ValueError, match=said):
        Hypothesis(name="a", horizon="1d", sign="positive", **pair | fields)
