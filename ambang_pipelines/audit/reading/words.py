"""What a row was taken to mean, with one of the user's own calls worked from entry to exit."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ambang_pipelines.audit.edge.words import bps
from ambang_pipelines.audit.markouts.tables import MARKOUTS, TRADES
from ambang_pipelines.audit.markouts.words import benchmark_name
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.audit.reading.tables import READING_CHECKS
from ambang_pipelines.audit.reading.unused import unused_columns
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Section
from ambang_pipelines.display.finding import Finding, Tone
from ambang_pipelines.market.bars import BY_DAY
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.tables import BAR_FILES
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.signals.tables import (
    CLOSED_AT,
    FORECAST,
    LOGGED,
    OWN_HORIZON,
    SIGNALS,
    SOURCES,
    STOP,
    STOP_PCT,
    TAKE_PROFIT,
    TAKE_PROFIT_PCT,
)
from ambang_pipelines.signals.words import NOUNS
from ambang_pipelines.store.results import Results
from ambang_pipelines.study.horizons import OWN, Horizon, fixed
from ambang_pipelines.wording import clipped, listing, short_names, signed_percent

MOST_UNUSED = 3

_ROWS = {
    "chance_up": "Each row is a chance of a rise, taken long or short",
    "score": "Each row is a score, taken long or short by its sign",
    "factor": "Each row is a rank, long above the median and short below",
    "forecast_return": "Each row forecasts a return, taken long or short by its sign",
    "price_target": "Each row is a price target, long above the last price and short below",
    "weight": "Each row is a holding",
}
_SELLS = {
    "close": "A sell closes earlier buys. Each buy is a trade",
    "reverse": "A call closes those on the other side. Each is a trade",
}
_SIZED_ROWS = ("score", "forecast_return", "price_target")
_EXITS = {
    STOP: "its stop",
    STOP_PCT: "its stop",
    TAKE_PROFIT: "its take-profit",
    TAKE_PROFIT_PCT: "its take-profit",
    OWN_HORIZON: "the end of its horizon",
    CLOSED_AT: "its author closes it",
}
_REASONS = {
    "stop": "is stopped",
    "take_profit": "takes its profit",
    "closed": "is closed",
    "time": "runs out of time",
}


class _Markout(NamedTuple):
    signal_id: str
    symbol: str
    direction: str
    horizon: str
    posted_at: pd.Timestamp
    t0: pd.Timestamp
    exit_at: pd.Timestamp
    t0_price_raw: float
    t0_price: float
    exit_price: float
    signed_bps: float


def meaning_of_a_row(results: Results, horizon: str) -> str:
    """Returns the sentence that says what a row is, and how it is held at `horizon`."""
    settings, phrases = results.study.signals, Phrases.of(results.study)
    assert settings
    row = _ROWS.get(settings.means, "Each row is a forecast, long or short")
    if settings.means in _SIZED_ROWS and _has_sides_of_its_own(results.read(SIGNALS)):
        row = f"Each row is a call on its own side, with a {NOUNS[settings.means]} for its boldness"
    if horizon == OWN and settings.means == "confidence":
        row = "Each row is a trade"
    row = _SELLS.get(settings.sells, row)
    benchmark = benchmark_name(results)
    against = f" and measured against {benchmark}" if benchmark else ""
    held = _held_exactly(Horizon(horizon), phrases)
    if horizon == OWN:
        signals = results.read(SIGNALS)
        ends = [said for name, said in _EXITS.items() if name in signals and signals[name].count()]
        held = f"{phrases.held(results.study.audit.max_hold)} at most"
        held = f"until {' or '.join(dict.fromkeys(ends))} ({held})" if ends else held
    elif "horizon" in settings.columns and len(results.horizons) > 1:
        return f"{row}, held as long as it says{against}. These answers are of those held {held}."
    return f"{row}, held {held}{against}."


def _has_sides_of_its_own(signals: pd.DataFrame) -> bool:
    """Returns whether a column of directions overrules the sign of some call's number."""
    leans = signals[FORECAST if FORECAST in signals else LOGGED]
    return bool((signs_of(signals["direction"]) * leans < 0).any())


def _held_exactly(horizon: Horizon, phrases: Phrases) -> str:
    """Returns what follows "held". Days end at a close, so a morning's `1d` lasts nearly two."""
    if horizon == "close":
        return "until the first close after its entry"
    if horizon.is_own or not horizon.sessions:
        return phrases.held(horizon)
    if horizon.sessions == 1:
        return "until the next day's close"
    return f"until the close {phrases.days(horizon.sessions)} later"


def other_horizons(results: Results, horizon: str) -> str:
    """Returns the sentence that names the horizons that were tested too, if any."""
    others = [name for name in fixed(results.horizons) if name != horizon]
    return f"Also tested: {listing(others)}." if others else ""


def worked_call(results: Results, horizon: str) -> str:
    """Returns the first call that is priced at `horizon`, from its entry to its exit."""
    markouts = results.read(MARKOUTS)
    is_priced = (markouts["status"] == "ok") & (markouts["horizon"] == horizon)
    if not is_priced.any():
        return ""
    first = markouts.loc[is_priced.idxmax()]
    call = _Markout(*first[list(_Markout._fields)])

    sources = results.read(SOURCES)
    source = sources.loc[sources["signal_id"] == call.signal_id, "source"].iloc[0]
    whose = (
        "the"
        if pd.isna(source)
        else f"{short_names(sources['source'].dropna().unique())[source]}'s"
    )
    side = "buy" if call.direction == "BULLISH" else "short"
    leaves = "leaves"
    if horizon == OWN:
        trades = results.read(TRADES)
        reason = trades.loc[trades["signal_id"] == call.signal_id, "exit_reason"].iloc[0]
        leaves = _REASONS.get(reason, leaves)
    posted, entered, left = _moments(call, results)
    # Both prices are in the shares of the entry's day, so that their ratio is the return.
    exit_price = call.exit_price * call.t0_price_raw / call.t0_price
    return (
        f"For example, {whose} {side} of {clipped(call.symbol)} on {posted} enters at "
        f"{_price(call.t0_price_raw)} ({entered}) and {leaves} at {_price(exit_price)} ({left}): "
        f"{signed_percent(call.signed_bps)}."
    )


def _moments(call: _Markout, results: Results) -> tuple[str, str, str]:
    """Returns when the call was made, entered and left: by the log's clock, or by sessions."""
    study, resolution = results.study, results.read(BAR_FILES)["resolution"].iloc[0]
    assert study.signals
    times = (call.posted_at, call.t0, call.exit_at)
    if resolution in BY_DAY:
        zone = audit_calendar(study.audit).zone
        posted, t0, left = (time.tz_convert(zone) for time in times)
        # On 24/7, a day's close is at the midnight that ends it.
        moment = pd.Timedelta(seconds=1)
        entered = f"{_day(t0)} open" if resolution == "daily" else f"{_day(t0 - moment)} close"
        if call.horizon == OWN:
            return _day(posted), entered, _day(left if resolution == "daily" else left - moment)
        return _day(posted), entered, f"{_day(left - moment)} close"
    posted, t0, left = (time.tz_convert(study.signals.civil_zone or "UTC") for time in times)
    entered, ended = (
        f"{time:%H:%M}" if time.date() == earlier.date() else f"{_day(time)} {time:%H:%M}"
        for time, earlier in ((t0, posted), (left, t0))
    )
    return f"{_day(posted)} at {posted:%H:%M %Z}", entered, ended


def _day(time: pd.Timestamp) -> str:
    return f"{time.day} {time:%b}"


def _price(price: float) -> str:
    digits = max(2, 3 - int(np.floor(np.log10(price)))) if price > 0 else 2
    return f"{price:,.{digits}f}"


def not_used(results: Results) -> str:
    """Returns the sentence that names the meaningful columns that were not used, if any."""
    names = [f'"{clipped(name)}"' for name in unused_columns(results.read(SIGNALS), results.study)]
    return f"Not used: {listing(names, MOST_UNUSED)}." if names else ""


def checks_sections(results: Results) -> list[Section]:
    """Returns the section of `reading_checks`, for a log that has some."""
    checks = results.read(READING_CHECKS)
    if checks.empty:
        return []
    columns = (
        g.word("Check", "check"),
        g.text("Reading", "reading"),
        g.whole("Calls", "n"),
        g.percent("Agree", "agreement"),
        g.column("bps", "bps", bps),
    )
    texts = list(checks["text"].dropna())
    tone: Tone = "bad" if checks["in_doubt"].any() else "neutral"
    said = [Finding("", texts[0], " ".join(texts[1:]), tone=tone)] if texts else []
    blocks = g.folded("Every reading that was tried", READING_CHECKS, checks, columns)
    return [Section("reading", "The log's own record", "It enters no verdict.", [*said, *blocks])]
