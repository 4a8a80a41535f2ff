import pandas as pd
from pytest import approx

from ambang_pipelines.audit.advice.charts import like_bands, map_plot


def levels(sizes):
    confidence = [0.5 + n / 100 for n in range(len(sizes))]
    return pd.DataFrame({"confidence": confidence, "n": sizes, "calibrated": 0.5}).assign(
        hit_rate=[n % 2 for n in range(len(sizes))]
    )


def test_bands_hold_as_many_calls_and_average_their_levels():
    bands = like_bands(levels([10, 30] * 5))
    assert bands["n"].tolist() == [40] * 5
    assert bands["hit_rate"].tolist() == [0.75] * 5
    assert bands["confidence"].tolist() == approx([0.5075 + 0.02 * n for n in range(5)])


def test_bands_that_cannot_be_alike_say_so():
    assert map_plot("", levels([10, 30] * 5), claims=True).note == ""
    assert map_plot("", levels([40, 900, 60]), claims=True).note == "40 to 900 calls a dot"
