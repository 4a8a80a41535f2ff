"""Style and selection, on a synthetic market in which one sector has a premium."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.audit.advice.tables import ADVICE
from ambang_pipelines.audit.advice.tempering import with_style
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.audit.why.tables import TRAITS
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines_tests.audit.edge.books import DAILY, long_bars
from ambang_pipelines_tests.planted import CALENDAR, DAYS, calls, row_of
from ambang_pipelines_tests.studies import of_frames

pytestmark = pytest.mark.usefixtures("foresight_is_no_leak")
SESSIONS, SYMBOLS, FIRST = 330, 60, 160
_RNG = np.random.default_rng(0)
_MARKET = _RNG.normal(0, 0.006, (SESSIONS, 1))
_SECTORS = _RNG.normal(0, 0.007, (SESSIONS, 6))
_SECTORS[FIRST:, 0] += 0.003 - _SECTORS[FIRST:, 0].mean()
OWN = _RNG.normal(0, 0.008, (SESSIONS, SYMBOLS))
NAMES = np.array([f"Z{a}{b}" for a in "ABCDEF" for b in "ABCDEFGHIJ"])
_RETURNS = np.hstack([_MARKET, _MARKET + _SECTORS.repeat(10, axis=1) + OWN])
CLOSES = 100 * (1 + pd.DataFrame(_RETURNS, DAYS[:SESSIONS], ["SPY", *NAMES])).cumprod()


def log():
    """`sector` always buys the first sector. `picker` sees some of each stock's own next move."""
    day = np.arange(FIRST, SESSIONS - 1).repeat(10)
    picked = _RNG.integers(0, SYMBOLS, len(day))
    rises = OWN[day + 1, picked] + _RNG.normal(0, 0.015, len(day)) > 0
    both = [
        calls(day, np.resize(NAMES[:10], len(day)), 0.7, model="sector"),
        calls(day, NAMES[picked], 0.7, np.where(rises, "BULLISH", "BEARISH"), model="picker"),
    ]
    return pd.concat(both, ignore_index=True).drop(columns="post_external_id")


LOG = log()


def tables_of(closes):
    settings = DAILY | {"horizons": ["1d"], "logged_live": True, "cost_bps": 1}
    return of_frames(LOG[LOG["symbol"].isin(closes)], long_bars(closes), **settings)[0]


def test_a_sectors_premium_is_a_style_and_a_pickers_gain_is_selection():
    made = tables_of(CLOSES)
    sector, picker = (row_of(made.styles, source=name) for name in ("sector", "picker"))
    premium = 1e4 * _SECTORS[FIRST + 1 :, 0].mean()
    assert (sector.style_bps, sector.trait) == (pytest.approx(premium, rel=0.15), "peers")
    assert abs(sector.selection_bps) < 0.15 * premium
    assert picker.selection_bps > 4 * abs(picker.style_bps)
    actions = made.advice.set_index("source")["action"]
    assert (actions["sector"], actions["picker"]) == ("style", "follow")


@pytest.mark.parametrize(
    ("style_bps", "low_bps", "action"), [(7, 5, "style"), (5, 0.5, "unproven"), (5, 5, "follow")]
)
def test_a_gain_that_only_just_clears_takes_more_than_half_as_selection(style_bps, low_bps, action):
    terms = pd.DataFrame(
        [dict.fromkeys(["market", *TRAITS], 0.0) | {"horizon": "1d", "weight": 1e4}]
    )
    counts = dict.fromkeys(["n_calls", "n_sessions", "n_forward", "skewed", "altered"], 0)
    row = {"action": "follow", "reason": "", "horizon": "1d", "net_bps": 12, "low_bps": low_bps}
    calls_at = {"follow": lambda: terms.assign(peers=style_bps)}
    told = with_style(
        ADVICE.of_rows([row | counts]),
        calls_at,
        SimpleNamespace(terms=lambda t: t),
        Phrases(AuditSettings(cost_bps=0)),
    )
    assert (told["action"].item(), told["withheld"].notna().item()) == (
        action,
        action == "unproven",
    )


def test_with_few_symbols_style_cannot_be_told_apart():
    styles = tables_of(CLOSES.iloc[:, :20]).styles
    assert styles["style_bps"].isna().all()
    assert styles["note"].str.contains("under 20 symbols").all()


@pytest.mark.parametrize(
    ("resolution", "horizon", "entry"), [("1h", "1h", 1), ("daily", "close", 0)]
)
def test_a_premium_within_a_session_is_a_style_too(resolution, horizon, entry):
    """The first sector gains in the second hour of each session what it lost overnight."""
    rng, first, n_sessions = np.random.default_rng(1), 80, 140
    # A session is a night and six hours, and ends on a last half hour that never moves.
    sectors = rng.normal(0, 0.003, (n_sessions, 7, 4))
    sectors[first:, 2, 0] += 0.005
    sectors[first:, 0, 0] -= 0.005
    own, market = (
        rng.normal(0, 0.003, (n_sessions, 7, 40)),
        rng.normal(0, 0.002, (n_sessions, 7, 1)),
    )
    steps = np.dstack([market, market + sectors.repeat(10, axis=2) + own])
    marks = 100 * (1 + steps).reshape(-1, 41).cumprod(axis=0).reshape(steps.shape)
    opens = CALENDAR.opens[CALENDAR.session_from(DAYS[:n_sessions])]
    starts = pd.to_datetime((opens[:, None] + np.arange(7) * 3600 * 10**9).ravel(), utc=True)
    prices = {"open": marks, "close": np.concatenate([marks[:, 1:], marks[:, -1:]], axis=1)}
    if resolution == "daily":
        prices, starts = {"open": marks[:, 0], "close": marks[:, -1]}, DAYS[:n_sessions]
    index = pd.MultiIndex.from_product(
        [starts, ["SPY", *NAMES[:40]]], names=["timestamp", "symbol"]
    )
    bars = pd.DataFrame({name: at.ravel() for name, at in prices.items()}, index).reset_index()

    day = np.arange(first, n_sessions).repeat(10)
    picked, held = rng.integers(0, 40, len(day)), slice(2, 3) if entry else slice(1, 7)
    rises = own[day, held, picked].sum(axis=1) > 0
    posted_at = pd.to_datetime(opens[day] + (entry * 3600 - 60) * 10**9, utc=True)
    both = [
        calls(day, np.resize(NAMES[:10], len(day)), 0.7, model="sector"),
        calls(day, NAMES[picked], 0.7, np.where(rises, "BULLISH", "BEARISH"), model="picker"),
    ]
    signals = pd.concat(rows.assign(posted_at=posted_at) for rows in both)
    settings = {"resolution": resolution, "horizons": [horizon], "logged_live": True, "cost_bps": 1}
    settings |= {"stamp": "open"} if entry else {}
    made = of_frames(signals.drop(columns="post_external_id"), bars, **DAILY | settings)[0]

    sector = row_of(made.styles, source="sector")
    premium = 1e4 * sectors[first:, held, 0].sum(axis=1).mean()
    assert (sector.style_bps, sector.trait) == (pytest.approx(premium, rel=0.15), "peers")
    actions = made.advice.set_index("source")["action"]
    assert (actions["sector"], actions["picker"]) == ("style", "follow")
