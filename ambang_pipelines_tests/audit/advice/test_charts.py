"""The bands of the chart of hit rates, and the map that is offered beside it."""

from types import SimpleNamespace

import pandas as pd
import pytest
from pytest import approx

from ambang_pipelines.audit.advice.charts import like_bands
from ambang_pipelines.audit.advice.sections import recalibration
from ambang_pipelines.audit.phrases import Scale
from ambang_pipelines.study.inputs import SignalSettings


def levels(sizes, source=None):
    confidence = [0.5 + n / 100 for n in range(len(sizes))]
    return pd.DataFrame({"confidence": confidence, "n": sizes, "calibrated": 0.5}).assign(
        hit_rate=[n % 2 for n in range(len(sizes))], source=source, horizon="1d"
    )


def test_bands_hold_as_many_calls_and_average_their_levels():
    bands = like_bands(levels([10, 30] * 5))
    assert bands["n"].tolist() == [40] * 5
    assert bands["hit_rate"].tolist() == [0.75] * 5
    assert bands["confidence"].tolist() == approx([0.5075 + 0.02 * n for n in range(5)])


def test_each_source_has_its_own_bands_and_no_level_is_split():
    both = pd.concat([levels([40, 900, 60], "a"), levels([10, 15], "b")], ignore_index=True)
    assert like_bands(both).groupby("source")["n"].agg(list).to_dict() == {
        "a": [40, 900, 60],
        "b": [25],
    }


def said_of(stated, calibrated, **settings):
    score = SimpleNamespace(n=500, brier_stated=stated, brier_calibrated=calibrated)
    mapped = pd.DataFrame({"confidence": [0.6, 0.7, 0.8], "calibrated": [0.45, 0.45, 0.62]})
    scale = Scale.of(SimpleNamespace(signals=SignalSettings(**settings)), "gpt")
    finding = recalibration(score, list(mapped.itertuples()), scale)
    return f"{finding.answer} {finding.detail}"


@pytest.mark.parametrize(
    ("stated", "calibrated", "rival"),
    [(0.30, 0.256, "a coin"), (float("nan"), 0.2499, "a coin"), (0.22, 0.23, "the log")],
)
def test_a_map_that_did_no_better_on_new_calls_is_not_offered(stated, calibrated, rival):
    said = said_of(stated, calibrated)
    assert said.startswith("Don't recalibrate.") and f"no better than {rival}" in said
    assert "62%" not in said


def test_a_map_that_did_better_is_on_the_logs_own_scale():
    assert "Read 6 to 7 as 45% and 8 as 62%." in said_of(0.30, 0.24, confidence_scale=10)
    assert "and 0.8 as 62%." in said_of(float("nan"), 0.24)
    assert "and 80 as 62%." in said_of(0.30, 0.24, source_scales={"gpt": 100})
