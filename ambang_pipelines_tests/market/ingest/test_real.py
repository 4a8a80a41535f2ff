"""Real files, exactly as people saved them."""

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.market.adjustment import Actions, Factors, adjustment_rows
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines_tests.market.ingest.made import DAILY

SPY, ZONE = 'constants = { symbol = "SPY" }\n', 'timezone = "America/New_York"\n'
# Each file's stops in turn, with the setting that each names; then its first bar, and their count.
SAVED = {
    "bars_close_stamped_descending.csv": (
        [SPY, ZONE, 'stamp = "close"'],
        "2019-02-11 14:30Z",
        271.34,
        1950,
    ),
    "bars_split_date_time_391.csv": ([SPY, ZONE], "2018-03-08 14:30Z", 175.49, 3771),
    "bars_et_mislabelled_utc.parquet": (
        [ZONE + "ignore_offsets = true"],
        "2026-01-14 14:30Z",
        691.32,
        3899,
    ),
    "bars_yfinance_3row_header.csv": ([], "2025-05-09 13:44Z", 566.21, 1946),
    "bars_yfinance_tuple_header.csv": ([], "2025-11-07 14:30Z", 666.58, 390),
}


@pytest.mark.parametrize("name", SAVED)
def test_each_file_is_read_right_or_stopped_with_the_setting_that_fits(folder, real, name):
    mends, first_at, close, n_bars = SAVED[name]
    path = real / "as-saved" / name
    for n, mend in enumerate(mends):
        message = folder.stop({}, "".join(mends[:n]), path)
        assert all(line.split('"SPY"')[0] in message for line in mend.splitlines())
    bars = folder.ingest({}, "".join(mends), path).frame("SPY")
    assert (bars["timestamp"][0], len(bars)) == (pd.Timestamp(first_at), n_bars)
    assert bars["close"][0] == pytest.approx(close)


def adjusted_closes(found, symbol):
    calendar, bars = get_calendar("XNYS"), found.bars.load(symbol)
    actions = found.actions[found.actions["symbol"] == symbol]
    its_actions = Actions.by_symbol(actions, calendar)[bars.symbol]
    rows = adjustment_rows(its_actions, bars, found.bars.prices, bars.at[-1])
    factors = Factors.by_symbol(pd.DataFrame(rows), calendar)[symbol]
    return bars.at, bars.close * factors.at(bars.at)


def test_adjusted_yahoo_bars_agree_with_their_adjusted_closes(folder, real):
    yahoo = real / "as-saved" / "yahoo-daily"
    assert 'set resolution = "daily"' in folder.stop({}, "", yahoo)
    found = folder.ingest({}, DAILY, yahoo)
    for symbol in ("AAPL", "NVDA"):
        ours, theirs = (
            adjusted_closes(found, symbol)[1],
            pd.read_csv(yahoo / f"{symbol}.csv")["adj_close"],
        )
        assert np.ptp(np.log(ours / theirs)) < 1e-4
    assert ["adjusted closes of SPY show actions" in each for each in found.warnings] == [True]


def test_lean_bars_show_no_jump_across_a_split(folder, real):
    found = folder.ingest({}, "", real / "as-saved" / "lean")
    assert ("AAPL", "2014-06-09", "split", 7) in found.listed
    at, closes = adjusted_closes(found, "AAPL")
    regular = closes[get_calendar("XNYS").is_regular(at)]
    assert len(regular) == 3 * 390
    assert abs(np.diff(np.log(regular))).max() < 0.01
