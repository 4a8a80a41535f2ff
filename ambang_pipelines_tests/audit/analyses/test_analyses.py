import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from ambang_pipelines.audit.analyses.missingness import unpriced_by_group
from ambang_pipelines.audit.analyses.repeated_content import cluster_profile, repeated_content
from ambang_pipelines.audit.analyses.repeats import count_repeats, tripwire_warnings
from ambang_pipelines.audit.analyses.worth import gate_worth
from ambang_pipelines.audit.ranks.statistics import find_statistics
from ambang_pipelines_tests.planted import row_of, sample_of

ENDS = ["estimate", "cluster_low", "cluster_high", "block_low", "block_high"]


def noise(n=900, seed=0):
    rng = np.random.default_rng(seed)
    return np.sort(rng.integers(0, 200, n)), rng.integers(5, 11, n) / 10, rng.normal(0, 100, n)


def test_reposts_of_confident_winners_trip_the_wire():
    session, confidence, bps = noise()
    bets = np.repeat(np.arange(900), np.where((confidence >= 0.9) & (bps > 50), 4, 1))
    table = count_repeats(sample_of(session[bets], confidence[bets], bps[bets], cluster_id=bets))

    every = row_of(table, variant="all_rows", estimand="spearman")
    assert every.label == "significantly_positive"
    for variant in ("earliest_row", "cluster_means"):
        once = row_of(table, variant=variant, estimand="spearman")
        assert once.estimate == pytest.approx(spearmanr(confidence, bps).statistic)
        assert once.shift == pytest.approx(once.estimate - every.estimate)
        assert (once.n, once.tripped, once.label) == (900, True, "inconclusive")
    (warning,) = tripwire_warnings(table)
    assert "At 1d" in warning and "0.02" in warning


def test_reposts_of_everything_alike_trip_nothing():
    bets = np.repeat(np.arange(900), 3)
    table = count_repeats(sample_of(*(each[bets] for each in noise()), cluster_id=bets))
    assert not table["tripped"].any()
    assert tripwire_warnings(table) == []


def test_a_cluster_counts_by_its_earliest_priced_row_or_by_its_means():
    # 0.7 three times adds up to less than 2.1, and must pass a gate of 0.7 all the same.
    confidence = [0.9, 0.9, 0.3, 0.7, 0.7, 0.7]
    sample = sample_of(
        [0] * 6, confidence, [np.nan, 10, 50, 1, 2, 6], gate=0.7, cluster_id=[*"aaabbb"]
    )
    table = count_repeats(sample)
    assert row_of(table, variant="earliest_row", estimand="gate_mean_bps").estimate == 5.5
    assert row_of(table, variant="cluster_means", estimand="gate_mean_bps").estimate == 3
    profile = row_of(cluster_profile(sample.markouts), size=3)
    assert (profile.n_clusters, profile.n_signals, profile.n_mixed, profile.share) == (2, 6, 1, 1)


def test_all_rows_are_the_statistics_digit_for_digit():
    sample = sample_of(*noise())
    statistics, _ = find_statistics(sample.markouts, [sample.horizon], sample.audit)
    assert count_repeats(sample)[ENDS][:2].equals(statistics[ENDS])


def test_a_cost_eats_a_real_edge():
    session, confidence, bps = noise()
    gated, bps = confidence >= 0.8, bps / 5 + 8 * (confidence >= 0.8)
    sample = sample_of(session, confidence, bps)
    sample = type(sample)(
        sample.markouts, sample.horizon, sample.audit.model_copy(update={"cost_bps": 15})
    )
    table = gate_worth(sample).set_index("estimand")

    mean, rest = bps[gated].mean(), bps[~gated].mean()
    assert table["estimate"].tolist() == pytest.approx([mean, rest, mean - rest, mean - 15, mean])
    assert table["label"]["gate_minus_rejected_bps"] == "significantly_positive"
    assert table["label"]["gate_net_bps"] == "significantly_negative"


def test_missing_prices_that_gather_in_one_source_and_in_the_gate_show():
    session, confidence, bps = noise()
    source = np.array(["tips", "wire", None] * 300)
    lost = (source == "tips") & (confidence >= 0.8)
    sample = sample_of(session, confidence, np.where(lost, np.nan, bps))
    table = unpriced_by_group(sample, pd.DataFrame({"source": source, "screen": None}))

    tips = row_of(table, grouping="source", cell="tips")
    assert (tips.n, tips.n_unpriced, tips.n_missing_t0_bar) == (300, lost.sum(), lost.sum())
    assert tips.estimate == tips.unpriced_share == pytest.approx(lost.sum() / 300)
    assert tips.label == row_of(table, cell="gated").label == "significantly_positive"
    assert table.groupby("grouping")["n"].sum().tolist() == [900] * 4


def test_each_kind_of_repeated_content_is_found():
    signals = pd.DataFrame(
        [
            ("a", "x", "7", "ann", "ZA", "10:00", "Buy  ZA now"),
            ("b", "forum", "7", "bob", "ZA", "10:05", None),
            ("c", "x", "8", "bob", "ZB", "11:00", "buy za NOW "),
            ("d", "x", "9", "bob", "ZB", "11:00", None),
            ("e", "x", None, "ann", "ZB", "11:00", " "),
            ("f", "x", None, "ann", None, "12:00", " "),
        ],
        columns=["signal_id", "platform", "post_external_id", "source", "symbol", "time", "text"],
    )
    signals["posted_at"] = pd.to_datetime("2025-03-03 " + signals["time"], utc=True)
    found = repeated_content(signals)[["shared", "value", "n_symbols", "signal_ids"]]
    assert found.to_numpy().tolist() == [
        ["bare_id", "7", 1, "a b"],
        ["source_symbol_time", "bob ZB 2025-03-03T11:00:00Z", 1, "c d"],
        ["text", "buy za now", 2, "a c"],
    ]
