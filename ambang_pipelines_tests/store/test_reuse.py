"""Whatever is edited between runs, reusing steps gives the tables of a run from nothing."""

import os
import random
import shutil

import pandas as pd
import pytest

from ambang_pipelines_tests.planted import Planted, calls, walks
from ambang_pipelines_tests.studies import copy_study, edit, materialize, published_hashes


def setting(old, new):
    return lambda study: edit(study / "ambang.toml", old, new)


def drop_last_rows(name):
    def change(study):
        lines = (study / name).read_text().splitlines(keepends=True)
        (study / name).write_text("".join(lines[:-5]))

    return change


def move_a_price(study):
    bars = pd.read_parquet(file := study / "bars" / "ZALFA.parquet")
    prices = ["open", "high", "low", "close"]
    bars[prices] = bars[prices].astype(float)
    bars.loc[len(bars) - 500 :, prices] += 0.25
    bars.to_parquet(file)


EDITS = {
    "gate": setting("gate = 0.85", "gate = 0.7"),
    "cost": setting("[audit]", "[audit]\ncost_bps = 25"),
    "fewer horizons": setting('"1h", ', ""),
    "another horizon": setting('"5d"', '"5d", "2d"'),
    "cuts": setting('["source"]', '["platform"]'),
    "approximation": setting("[audit]", "[audit]\napproximate_above = 10"),
    "training": setting("[signals]", "[signals]\ntrained_until = 2025-01-20"),
    "reference": setting("reference_sharpe = 1.1", "reference_sharpe = 0.4"),
    "signals": drop_last_rows("signals.csv"),
    "marks": drop_last_rows("equity/broken.csv"),
    "a price": move_a_price,
    "a lost table": lambda study: shutil.rmtree(study / "build" / "tables" / "edge_calls"),
    "a touched file": lambda study: os.utime(study / "bars" / "ZMKT.parquet"),
}


@pytest.mark.parametrize(
    "edits",
    [
        pytest.param(["another horizon", "marks", "a lost table"], marks=pytest.mark.whole_run),
        pytest.param(["training", "a price"], marks=pytest.mark.whole_run),
        *(
            pytest.param(random.Random(seed).sample(list(EDITS), 2), marks=pytest.mark.stress)
            for seed in range(12)
        ),
    ],
    ids=", ".join,
)
def test_reused_steps_give_the_tables_of_a_run_from_nothing(ran, tmp_path, edits):
    for name in edits:
        EDITS[name](ran)
    fresh = copy_study(ran, tmp_path / "fresh")
    shutil.rmtree(fresh / "build")
    for study in (ran, fresh):
        materialize(study, "report", draft=False)
    assert published_hashes(ran) == published_hashes(fresh)


def test_a_horizon_that_is_added_gets_its_edge_test_and_its_own_calls(tmp_path):
    closes, holding = walks(60, [1.0, 1.0], seed=0), ["1d", "2d"] * 20
    planted = Planted(tmp_path).write(closes, calls(range(5, 45), "ZA", 0.9, holding=holding))
    for columns, expected in (("", [40, 40]), ('columns = { horizon = "holding" }', [20, 20])):
        for horizons in ('["1d"]', '["1d", "2d"]'):
            edge = planted.set(signals=columns, horizons=horizons).run("edge")["edge"]
        assert edge.loc[edge["question"] == "calls", "n_calls"].tolist() == expected
