from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.audit.ranks.findings import rank_findings
from ambang_pipelines.audit.ranks.statistics import statistics_table
from ambang_pipelines.store.results import Results
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.wording import share
from ambang_pipelines_tests.audit.ranks.headlines import horizon, judge

STUDY = SimpleNamespace(audit=AuditSettings(gate=0.8), signals=None, horizons=())


def found(*horizons, unpriced=(("pending", 100),), symbols=(), on_benchmark=0):
    """Each finding by its subject. `symbols` have no bars, and come with their screen."""
    headline, tests = judge(*horizons)
    samples, placebo = zip(*horizons, strict=True)
    statuses = [status for status, n in [("ok", 900), *unpriced] for _ in range(n)]
    calls = pd.DataFrame({"status": statuses, "symbol": "AAA", "confidence": 1, "adjusted_bps": 0})
    calls.loc[: on_benchmark - 1, "symbol"] = "SPY"
    frames = {
        "headline": headline,
        "headline_tests": tests,
        "placebo": pd.concat(placebo),
        "statistics": statistics_table(samples, 0.8),
        "markouts": pd.concat(calls.assign(horizon=each.horizon) for each in samples),
        "entries": pd.DataFrame([("AAA", None), *symbols], columns=["symbol", "screen"]).assign(
            confidence=1
        ),
        "bar_files": pd.DataFrame({"kind": ["bars"], "symbol": ["AAA"]}),
    }
    results = Results(STUDY, lambda table: frames[table.name])
    return {each.subject: each for each in rank_findings(results)}


def text(finding):
    return "\n".join([f"{finding.answer} {finding.detail}", *finding.numbers])


def test_no_finding_rests_on_calls_on_the_benchmark():
    strong = horizon("1d", 0.1, gate=0.2)
    assert "56% of 800 won" in text(found(strong, on_benchmark=100)["Threshold"])
    for finding in found(strong, on_benchmark=200).values():
        assert (finding.answer, finding.numbers) == ("Can't tell.", ())
        assert "accounts for 200 of 900 priced calls" in finding.detail


def test_a_study_with_no_audit_has_no_finding():
    assert rank_findings(Results(STUDY, lambda table: table.empty())) == []


@pytest.mark.parametrize(
    ("values", "words", "tones"),
    [
        (
            (0.1, 0.0),
            "the outcomes. Higher confidence did better at 1h. ",
            "good good unknown",
        ),
        ((0.0, -0.1), "wrong way. Higher confidence did worse at 5d. ", "bad unknown bad"),
        ((0.1, -0.1), "did better at 1h, and did worse at 5d.", "unknown good bad"),
        ((0.0, 0.0), "At 1h, a ρ of 0.062 would have shown", "unknown unknown unknown"),
    ],
)
def test_the_headline_comes_first_and_the_horizons_follow_it(values, words, tones):
    said = found(horizon("1h", values[0]), horizon("5d", values[1]))
    assert list(said) == ["Headline", "1h", "5d", "Threshold"]
    assert words in text(said["Headline"])
    assert [each.tone for each in said.values()] == [*tones.split(), "unknown"]
    for subject in ("Headline", "1h", "5d"):
        assert "900 of 1,000 calls (90%) could be priced" in said[subject].detail


@pytest.mark.parametrize(
    ("value", "options", "answer", "why"),
    [
        (0.042, {}, "No evidence.", "not once corrected"),
        (0.1, {"p_value": 0.4}, "No evidence.", "lasting taste for certain symbols"),
        (0.1, {"n_shifts": 12}, "Can't tell.", "12 other dates, and a claim takes 39. Add bars"),
        (0.1, {"sessions": 17}, "Can't tell.", "17 days; ruling out chance takes about 100."),
        (0.1, {"enough": False}, "Can't tell.", "any confidence but the commonest"),
        (np.nan, {}, "Can't tell.", "nothing to rank"),
    ],
)
def test_a_horizon_claims_nothing_that_the_headline_does_not(value, options, answer, why):
    said = found(horizon("1h", value, **options), horizon("5d", 0.0))
    assert (said["1h"].answer, said["1h"].tone) == (answer, "unknown")
    assert why in said["1h"].detail
    assert said["Headline"].answer == "No evidence that confidence ranks the outcomes."
    assert ("Nothing can be told at 1h" in said["Headline"].detail) == (answer == "Can't tell.")
    assert "nan" not in " ".join(map(text, said.values()))


@pytest.mark.parametrize(
    ("options", "tone", "words"),
    [
        ({"gate": 0.2}, "good", "beat the benchmark at 1h. Both intervals and the placebo agree."),
        ({"gate": 0.2}, "good", "does not show that they differ"),
        ({"gate": -0.2}, "bad", "1h: −20.0 bps a call, 50% of 900 won; coverage 90%"),
        ({"gate": 0.2, "p_value": 0.5}, "unknown", "a mean of 5.6 bps would have shown"),
        ({"gate": 0.2, "enough": False}, "unknown", "too few, or too close together"),
    ],
)
def test_the_gate(options, tone, words):
    gate = found(horizon("1h", 0.0, **options))["Threshold"]
    assert gate.tone == tone
    assert words in text(gate)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "Unpriced: 100 run past the end of the bars. Later bars will price them"),
        (
            {"unpriced": [("missing_exit_bar", 99), ("broken_series", 1)]},
            "Unpriced: 99 have no exit bar and 1 spans a break in its prices. `ambang explain`",
        ),
        (
            {"symbols": [("BBB", None), ("BARC.L", "foreign")]},
            "1 symbol has no bars (BBB): `ambang fetch`",
        ),
    ],
)
def test_unpriced_rows_get_their_reason_and_the_mend(options, words):
    assert words in found(horizon("1h", 0.0), **options)["1h"].detail


def test_a_share_is_never_rounded_to_all_or_none():
    assert list(map(share, [0, 0.001, 0.179, 0.999, 1])) == [
        *["0%", "under 1%", "18%", "over 99%", "100%"]
    ]
