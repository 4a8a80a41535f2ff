"""Frames in memory."""

import pandas as pd
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines_tests.market.ingest.made import WEEK, minutes, wall
from ambang_pipelines_tests.studies import bars_of_frames

BARS = minutes(WEEK[:2])
INDEXED = BARS.set_index("timestamp")


@pytest.mark.parametrize(
    "bars",
    [
        BARS.assign(symbol="brk-b")[::-1],
        BARS.assign(ticker="BRK.B").astype(str),
        BARS.assign(symbol="BRK.B")
        .astype({"symbol": "category"})
        .set_index(["symbol", "timestamp"]),
        {"BRK-B": INDEXED.rename_axis(None).tz_convert("Asia/Tokyo"), "NONE": BARS[:0]},
        pd.concat({"BRK-B": INDEXED}, axis=1).swaplevel(axis=1),
    ],
)
def test_each_shape_of_frame_gives_the_same_bars(bars):
    source, actions, warnings = bars_of_frames(bars)
    assert (list(source.last_at), len(actions), warnings) == (["BRK.B"], 0, [])
    assert source.load("BRK.B").open.tolist() == BARS["open"].tolist()
    assert source.load("BRK.B").at.tolist() == [time.value for time in BARS["timestamp"]]


def test_frames_are_checked_as_files_are():
    with pytest.raises(InputError, match="no offset"):
        bars_of_frames({"XYZ": BARS.assign(timestamp=wall(BARS["timestamp"]))})
    split = pd.DataFrame(
        {"ticker": ["xyz"], "ex_date": pd.Timestamp(WEEK[1]), "type": "split", "value": 2}
    )
    with pytest.raises(InputError, match="the prices show no split"):
        bars_of_frames({"XYZ": BARS}, split)
    actions = bars_of_frames({"XYZ": BARS}, split, prices="adjusted")[1]
    assert actions.iloc[0].tolist()[:4] == ["XYZ", pd.Timestamp(WEEK[1]), "split", 2]
