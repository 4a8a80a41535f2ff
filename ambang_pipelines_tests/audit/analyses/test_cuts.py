from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr, spearmanr

from ambang_pipelines.audit.analyses.cuts.comparison import differences, leaderboard, within_cells
from ambang_pipelines.audit.analyses.cuts.estimates import (
    crowded_warnings,
    cut_table,
    estimate_cells,
)
from ambang_pipelines.audit.cells import by_band, by_columns, by_period, cuts_of
from ambang_pipelines.errors import InputError
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines_tests.planted import row_of, sample_of


def named(cut):
    return [cut.cells[code] for code in cut.codes]


def cells_by(sample, values):
    return estimate_cells(sample, [by_columns(pd.DataFrame({"model": values}), ["model"])])[0]


def test_three_confidences_get_a_band_each_and_no_row_is_dropped():
    rng = np.random.default_rng(0)
    confidence = rng.choice([6, 7, 8], 600, p=[0.05, 0.9, 0.05]) / 10
    bps = rng.normal(0, 50, 600) + 1000 * (confidence - 0.7)
    sample = sample_of(np.arange(600) // 3, confidence, bps)
    (cells,) = estimate_cells(sample, [by_band(sample.markouts["confidence"], (), 0.8)])
    means = cut_table(sample, cells).query("estimand == 'mean_bps'")

    assert means["cell"].tolist() == ["0.6", "0.7", "0.8"]
    assert means["n"].tolist() == [(confidence == c).sum() for c in (0.6, 0.7, 0.8)]
    assert means["estimate"].tolist() == pytest.approx(
        pd.Series(bps).groupby(confidence).mean().tolist()
    )
    assert (means["cluster_low"] < means["estimate"]).all()
    assert sample.own["spearman"].value == pytest.approx(spearmanr(confidence, bps).statistic)


@pytest.mark.parametrize(
    ("edges", "bands"),
    [
        ((0.6, 0.8), ["[0, 0.6)", "[0.6, 0.8)", "[0.8, 1]", "[0.8, 1]"]),
        ((0, 0.8, 1), ["[0, 0.8)", "[0, 0.8)", "[0.8, 1]", "[0.8, 1]"]),
    ],
)
def test_a_band_holds_its_lower_edge_and_the_top_band_holds_one(edges, bands):
    assert named(by_band(pd.Series([0, 0.6, 0.8, 1]), edges, 0.95)) == bands


def test_many_confidences_are_parted_at_round_numbers_and_at_the_gate():
    wide = by_band(pd.Series(np.arange(60, 101) / 100), (), 0.85)
    assert wide.cells == ["[0.6, 0.7)", "[0.7, 0.8)", "[0.8, 0.85)", "[0.85, 0.9)", "[0.9, 1]"]
    assert np.bincount(wide.codes).tolist() == [10, 10, 5, 5, 11]
    assert len(by_band(pd.Series(np.arange(900, 1000) / 1000), (), 0.9).cells) == 5


def test_null_is_a_cell_and_numbers_come_in_their_order():
    signals = pd.DataFrame({"v": ["10", None, "9", "NA", "9"], "w": ["a", "a", None, "a", "b"]})
    assert by_columns(signals, ["v"]).cells == ["9", "10", "NA", None]
    assert named(by_columns(signals, ["v"])) == ["10", None, "9", "NA", "9"]
    pairs = ["10 × a", "(null) × a", "9 × (null)", "NA × a", "9 × b"]
    assert named(by_columns(signals, ["v", "w"])) == pairs
    assert named(by_columns(pd.DataFrame({"v": [None, None]}), ["v"])) == [None, None]


def test_a_period_starts_on_its_date():
    sessions = pd.Series(pd.to_datetime(["2025-03-03", "2025-03-04", "2025-03-05", "2025-03-06"]))
    cut = by_period(sessions, [date(2030, 1, 1), date(2025, 3, 4)])
    assert cut.cells == ["2025-03-03 to 2025-03-03", "2025-03-04 to 2025-03-06"]
    assert by_period(sessions, []).codes.tolist() == [0, 0, 1, 1]


def test_an_unknown_column_suggests_the_nearest():
    signals = pd.DataFrame({"confidence": [0.5], "model": ["a"]})
    with pytest.raises(InputError, match=r'names "modle".*\nDid you mean "model"'):
        cuts_of(signals, pd.Series(), AuditSettings(cuts=[("confidence", "modle")]))


def test_skill_in_one_cell_shows_there_and_small_cells_are_marked():
    rng = np.random.default_rng(1)
    model = np.array(["good", "idle"] * 500 + ["rare"] * 29 + ["lost"])
    confidence = rng.integers(5, 11, 1030) / 10
    bps = rng.normal(0, 100, 1030) + 250 * (confidence - 0.75) * (model == "good")
    sample = sample_of(np.arange(1030) // 5, confidence, np.where(model == "lost", np.nan, bps))
    cells = cells_by(sample, model)
    table = cut_table(sample, cells)

    rho = table[table["estimand"] == "spearman"].set_index("cell")
    assert rho["label"].to_dict() == {
        "good": "significantly_positive",
        "idle": "inconclusive",
        "lost": "undefined",
        "rare": "too_few_sessions",
    }
    assert rho["small"].tolist() == [False, False, True, True]
    assert rho["n_signals"].tolist() == [500, 500, 1, 29]
    assert table["exploratory"].all()
    board = leaderboard(table).query("estimand == 'spearman'")
    assert board[["rank", "cell"]].to_numpy().tolist() == [[1, "good"], [2, "idle"]]
    assert row_of(
        differences(sample, cells), estimand="spearman", cell="good", other="idle"
    ).distinct


def test_thousands_of_cells_all_get_estimates_and_few_get_intervals():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame({"c": rng.integers(5, 11, 9000) / 10, "y": rng.normal(0, 100, 9000)})
    sample = sample_of(np.arange(9000) // 40, frame["c"], frame["y"])
    cells = cells_by(sample, np.arange(9000) % 3000)
    table = cut_table(sample, cells)

    assert len(table) == 3 * 3000
    assert table["cluster_low"].notna().groupby(table["cell"]).any().sum() == 25
    assert set(table["label"]) == {"too_few_sessions", "undefined"}
    for cell in (2997, 2998, 2999):
        rows, found = frame[cell::3000], table[table["cell"] == str(cell)]
        expected = [spearmanr(rows["c"], rows["y"]).statistic, rows["y"][rows["c"] >= 0.8].mean()]
        assert found["estimate"].tolist() == pytest.approx(
            [*expected, rows["y"].mean()], nan_ok=True
        )
    assert "3,000 cells" in crowded_warnings([cells.cut])[0]
    assert differences(sample, cells).empty


def test_pairing_sees_a_small_gap_that_shared_luck_hides_from_each_side():
    rng = np.random.default_rng(3)
    session, model = np.arange(800) // 4, np.array(["a", "b"] * 400)
    bps = rng.normal(0, 300, 200)[session] + rng.normal(0, 20, 800) + 10 * (model == "b")
    sample = sample_of(session, 0.9, bps, cluster_id=session)
    cells = cells_by(sample, model)

    gap = row_of(differences(sample, cells), estimand="mean_bps")
    assert (gap.cell, gap.other, gap.label) == ("b", "a", "significantly_positive")
    assert gap.estimate == pytest.approx(bps[1::2].mean() - bps[::2].mean())
    alone = row_of(cut_table(sample, cells), cell="b", estimand="mean_bps")
    assert gap.block_high - gap.block_low < (alone.block_high - alone.block_low) / 5


def test_among_equal_models_some_pairs_look_apart_and_none_is_distinct():
    rng = np.random.default_rng(0)
    sample = sample_of(
        np.arange(3000) // 10, rng.integers(5, 11, 3000) / 10, rng.normal(0, 1, 3000)
    )
    table = differences(sample, cells_by(sample, np.arange(3000) % 10))
    assert len(table) == 3 * 45
    assert (table["label"] == "significantly_positive").any()
    assert not table["distinct"].any()


def test_a_lucky_model_that_talks_big_gives_a_pooled_rho_and_none_within():
    rng = np.random.default_rng(4)
    loud = np.arange(1000) % 3 == 0
    frame = pd.DataFrame({"c": (rng.integers(4, 8, 1000) + 3 * loud) / 10})
    frame["y"] = rng.normal(0, 100, 1000) + 100 * loud
    sample = sample_of(np.arange(1000) // 5, frame["c"], frame["y"])
    found = within_cells(sample, cells_by(sample, loud)).iloc[0]

    ranks = frame.groupby(loud).rank(pct=True)
    centred = ranks - ranks.groupby(loud).transform("mean")
    assert found["estimate"] == pytest.approx(pearsonr(centred["c"], centred["y"]).statistic)
    assert found["pooled"] > 0.3
    assert found["label"] == "inconclusive"
    assert found["cluster_high"] - found["cluster_low"] == pytest.approx(3.92 / 1000**0.5, rel=0.2)
