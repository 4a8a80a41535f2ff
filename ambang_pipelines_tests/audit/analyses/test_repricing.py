import pandas as pd
import pytest

from ambang_pipelines.audit.analyses.price_basis import (
    PRICE_BASIS,
    compare_options,
    options,
    reprice,
)
from ambang_pipelines.audit.markouts.entries import find_entries
from ambang_pipelines.audit.markouts.marking import find_markouts
from ambang_pipelines.audit.ranks.sample import Sample
from ambang_pipelines.market.bars import BarsInMemory
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.market import Market
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines_tests.markets import at, bars_of
from ambang_pipelines_tests.studies import horizons

AUDIT = AuditSettings(gate=0.5, resamples=100)
SPY = {f"2025-03-{day:02} {t}": 500 for day in (3, 4, 5, 14) for t in ("10:00", "15:59", "16:00")}
# A 2-for-1 and a dividend of 1 on the 4th, and a closing minute that holds news.
XYZ = {
    "2025-03-03 10:00": 100,
    "2025-03-04 15:59": 49,
    "2025-03-04 16:00": 53.9,
    "2025-03-14 16:00": 1,
}
GONE = {"2025-03-03 10:00": 10, "2025-03-03 15:59": 4}
ACTIONS = pd.DataFrame(
    {
        "symbol": "XYZ",
        "ex_date": pd.Timestamp("2025-03-04"),
        "type": ["split", "dividend"],
        "value": [2, 1],
    }
)


def gate_means(symbols, prices="raw", official=None):
    held = {"SPY": SPY, "XYZ": XYZ, "GONE": GONE}
    bars = BarsInMemory({s: bars_of(s, p) for s, p in held.items()}, "minute", prices)
    daily = official and BarsInMemory({s: bars_of(s, p) for s, p in official.items()}, "daily")
    market = Market(bars, Conventions.of(AUDIT, bars), daily_bars=daily)
    market = market.adjusted_by(market.adjustments(ACTIONS), ACTIONS)
    calendar = market.conventions.calendar

    signals = pd.DataFrame({"signal_id": symbols, "symbol": symbols, "direction": "BULLISH"})
    signals = signals.assign(confidence=0.9, posted_at=at("2025-03-03 09:59:30"))
    entries = find_entries(signals, calendar, "minute")
    sample = Sample(
        find_markouts(entries, horizons("1d"), market.conventions, market.map_symbols),
        Horizon("1d"),
        AUDIT,
    )
    ways = options(prices, market.conventions, has_actions=True, has_daily_bars=bool(official))
    variants = [way.variant for way in ways if way.needs_bars]
    repriced = reprice(entries, variants, horizons("1d"), market)
    table = PRICE_BASIS.conform(compare_options(sample, ways, repriced))
    return table[table["estimand"] == "gate_mean_bps"].set_index("variant")


def test_each_adjustment_and_each_close_gives_its_own_return():
    official = {"XYZ": {"2025-03-04 09:30": 49.049}, "SPY": {"2025-03-04 09:30": 500}}
    table = gate_means(["XYZ"], official=official)
    assert table["estimate"].to_dict() == pytest.approx(
        {
            "unadjusted": -4610,
            "split_only": 780,
            "total_return": 1000,
            "closing_minute": 1000,
            "last_regular_minute": 0,
            "official": 10,
            "included": 1000,
            "excluded": 1000,
        },
        abs=1e-6,
    )
    assert table["shift"]["split_only"] == pytest.approx(-220)
    assert table["n_changed"].tolist() == [1, 1, 0, 0, 1, 1, 0, 0]
    assert table.index[table["in_use"]].tolist() == ["total_return", "closing_minute", "included"]


def test_leaving_out_a_delisting_flatters_the_mean():
    table = gate_means(["XYZ", "GONE"])
    assert table["estimate"][["included", "excluded"]].tolist() == pytest.approx([-2500, 1000])
    assert table["n"][["included", "excluded"]].tolist() == [2, 1]


@pytest.mark.parametrize(
    ("prices", "lacking"),
    [
        ("raw", ["official"]),
        ("split_adjusted", ["unadjusted", "official"]),
        ("adjusted", ["unadjusted", "split_only", "official"]),
    ],
)
def test_a_basis_that_the_prices_do_not_allow_has_a_note_and_no_number(prices, lacking):
    table = gate_means(["XYZ"], prices)
    assert table.index[table["note"].notna()].tolist() == lacking
    assert table.index[table["estimate"].isna()].tolist() == lacking
