"""One signal's markouts, told step by step. Every figure comes from the pricing itself."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ambang_pipelines.audit.markouts.pricing import Entry, Exit, enter, leave
from ambang_pipelines.audit.markouts.series import priceable
from ambang_pipelines.audit.markouts.statuses import PRICED
from ambang_pipelines.audit.markouts.warnings import CLOSING_JUMP_BPS
from ambang_pipelines.cli.explain.causes import cause_of, moment
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import History
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.prints import Prints
from ambang_pipelines.market.stamps import MINUTE, iso, to_stamps
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.signals.tables import FORECAST, LOGGED, OWN_HORIZON, REFERENCE
from ambang_pipelines.signals.words import DERIVATIONS
from ambang_pipelines.study.horizons import OWN, Horizon
from ambang_pipelines.wording import count

LabelledLine = tuple[str, str]

_NO_MARKOUT = {
    "out_of_window": "none: it was posted outside start and end under [audit]",
    "non_directional": "none: it calls no direction",
    "closing": "none: it closes earlier calls",
    "no_price": "none: its target has no earlier price to be measured from",
    "other_horizon": "none: its own horizon is not among the horizons under [audit]",
    "not_equity": "none: its asset class is of another market than this study's",
}
_T0_RULES = {
    "quotes": "moment of regular hours",
    "daily": "session open",
    "closes": "session close",
}
_BASES = {
    "raw": "raw, so splits and dividends are applied",
    "split_adjusted": "split-adjusted, so only dividends are applied",
    "adjusted": "adjusted already, so no factor is applied",
}


@dataclass(frozen=True)
class Paragraph:
    heading: str
    lines: list[LabelledLine]


def as_text(blocks: list[Paragraph]) -> str:
    width = max(len(label) for block in blocks for label, _ in block.lines)
    return "\n\n".join(
        "\n".join([block.heading, *(f"  {label:{width}}  {text}" for label, text in block.lines)])
        for block in blocks
    )


def signal_block(signal: pd.Series, conventions: Conventions, means: str) -> Paragraph:
    known = [str(value) for value in signal[["symbol", "direction"]].dropna()]
    sure = "" if pd.isna(signal["confidence"]) else f", confidence {signal['confidence']:g}"
    lines = [
        ("Call", " ".join(known) + sure),
        ("Posted", moment(signal["posted_at"].as_unit("ns").value, conventions)),
        ("From", f"{signal['source_file']}, line {signal['source_line']}"),
    ]
    derived = DERIVATIONS.get(means)
    if derived:
        logged = signal.filter([LOGGED, REFERENCE, FORECAST]).dropna()
        lines.append(("Logged", ", ".join(f"{name} {x:.10g}" for name, x in logged.items())))
    if derived and sure:
        lines.append(("Confidence", derived))
    if OWN_HORIZON in signal:
        lines.append(("Horizon", f"{signal[OWN_HORIZON]}, its own"))
    reason = _NO_MARKOUT.get(signal["funnel_stage"])
    if reason:
        lines.append(("Markouts", reason))
    return Paragraph(f"Signal {signal['signal_id']}", lines)


def work_signal(
    row: pd.Series, markouts: pd.DataFrame, market: Market, adjustments: pd.DataFrame
) -> list[Paragraph]:
    """`row` is the signal's entry, and `markouts` are its own. `trade_block` tells `own`."""
    conventions = market.conventions
    stock = priceable(market.history(row["symbol"]))
    benchmark = market.history(conventions.benchmark)
    session = conventions.calendar.session_from([row["session"]])
    entry = enter(to_stamps([row["calendar_t0"]]), session, stock, benchmark)

    blocks, last_exit = [], int(entry.t0[0])
    for _, markout in markouts.iterrows():
        if markout["horizon"] == OWN:
            last_exit = max(last_exit, int(to_stamps([markout["exit_at"]])[0]))
            continue
        horizon = Horizon(markout["horizon"])
        marked = leave(entry, horizon, stock, benchmark)
        lines = [("Target", _target(horizon, marked, conventions))]
        cause = cause_of(markout["status"], entry, marked, stock, benchmark)
        if cause:
            lines.append(("Why", cause))
        if markout["status"] in PRICED:
            lines += _exit(markout, entry, marked, stock, benchmark)
            last_exit = max(last_exit, int(marked.stock.at[0]))
        blocks.append(Paragraph(f"{horizon}: {markout['status']}", lines))

    factors = [("Cutoff", moment(conventions.cutoff // 10**9 * 10**9, conventions))]
    factors.append(("Prices", _BASES[market.bars.prices]))
    if entry.stock.found[0]:
        factors += _factors(adjustments, stock, entry.t0[0], conventions.cutoff)
        if row["symbol"] != conventions.benchmark:
            factors += _factors(adjustments, benchmark, entry.t0[0], last_exit)
    opening = _entry(markouts.iloc[0], entry, stock, benchmark)
    return [Paragraph("Entry", opening), Paragraph("Adjustment", factors), *blocks]


def _entry(
    markout: pd.Series, entry: Entry, stock: History, benchmark: History
) -> list[LabelledLine]:
    conventions = stock.conventions
    kind = _T0_RULES.get(conventions.resolution, "regular minute")
    rule = f"the first {kind} strictly after the post"
    lines = [("Calendar T0", f"{moment(entry.calendar_t0[0], conventions)}, {rule}")]
    if not entry.stock.found[0]:
        return [*lines, ("Entry bar", "none, so t0 is the calendar T0")]
    field = {"closes": "close", "quotes": "quote"}.get(conventions.resolution, "open")
    late = int(entry.t0[0] - entry.calendar_t0[0]) // MINUTE
    lateness = f" (late_entry: {count(late, 'minute')} late)" if markout["late_entry"] else ""
    lines.append(("Entry bar", _bar(stock, entry.stock, field) + lateness))
    if not conventions.has_benchmark:
        lines.append(("Benchmark", "none, so returns are plain"))
    elif not entry.benchmark.found[0]:
        lines.append(("Benchmark", "no price at t0"))
    elif field == "quote" or benchmark.opens.first_between(entry.t0, entry.t0).found[0]:
        lines.append(("Benchmark", _bar(benchmark, entry.benchmark, field)))
    else:
        lines.append(("Benchmark", f"{_bar(benchmark, entry.benchmark, 'close')} (no bar at t0)"))
    factor = stock.factors.at(entry.t0)[0]
    product = f"{_scaled(entry.stock.price[0], factor)} = " if factor != 1 else ""
    return [*lines, ("t0_price", f"{product}{entry.stock.price[0] * factor:.14g}")]


def _factors(
    adjustments: pd.DataFrame, history: History, since: int, until: int
) -> list[LabelledLine]:
    """Returns the symbol's factors whose ex-dates begin after `since` and by `until`."""
    symbol, conventions = history.bars.symbol, history.conventions
    rows = adjustments[adjustments["symbol"] == symbol].sort_values(["ex_date", "type"])
    rows = rows.assign(start=conventions.calendar.day_starts(rows["ex_date"]))
    lines = []
    for row in rows[(rows["start"] > since) & (rows["start"] <= until)].itertuples():
        if row.type == "split":
            working = f"1 / {row.value:.10g} = {row.factor:.12g}"
        else:
            at = history.closes.at[np.searchsorted(history.bars.at, row.start) - 1]
            # A split since that last price leaves the dividend counted in new shares.
            previous = row.value / (1 - row.factor) if row.factor < 1 else row.previous_price
            ratio = row.previous_price / previous
            price = f"{row.previous_price:.10g}"
            price = price if np.isclose(ratio, 1) else f"({price} / {ratio:.6g})"
            working = f"1 − {row.value:.10g} / {price} = {row.factor:.12g}, last price {iso(at)}"
        lines.append((symbol, f"{row.ex_date:%Y-%m-%d} {row.type}: {working}"))
    return lines


def _target(horizon: Horizon, marked: Exit, conventions: Conventions) -> str:
    if marked.targets.clamped[0]:
        rule = f"clamped: trading stops before t0 + {count(horizon.minutes or 0, 'minute')}"
    elif horizon.minutes:
        rule = f"t0 + {count(horizon.minutes, 'minute')}"
    elif horizon.sessions:
        rule = f"the close {count(horizon.sessions, 'session')} after T0's"
    else:
        rule = "the close of T0's session"
    return f"{moment(marked.targets.stamp[0], conventions)}, {rule}"


def _exit(
    markout: pd.Series, entry: Entry, marked: Exit, stock: History, benchmark: History
) -> list[LabelledLine]:
    conventions, d = stock.conventions, DIRECTIONS[markout["direction"]]
    at_close = marked.targets.stamp[0] == marked.targets.close[0] and markout["status"] == "ok"
    official = at_close and conventions.session_close == "official" and stock.official is not None
    field = "official close" if official else "close"
    field = "quote" if conventions.resolution == "quotes" else field
    jump = markout["closing_jump_bps"]
    remarks = {
        f" (the {conventions.resolution} bar that ends then)": conventions.has_long_bars,
        " (stale_exit: earlier than the due minute)": markout["stale_exit"],
        f" ({jump:+.0f} bps from the last regular minute)": abs(jump) > CLOSING_JUMP_BPS,
    }
    remark = "".join(text for text, applies in remarks.items() if applies)
    signed, market = markout["signed_bps"], markout["benchmark_bps"]
    own = _ratio(entry.stock, marked.stock, stock)
    its = _ratio(entry.benchmark, marked.benchmark, benchmark)
    left = ("Exit bar", _bar(stock, marked.stock, field) + remark)
    earned = ("signed_bps", f"10000 × ({d:+}) × ({own} − 1) = {signed:+.3f}")
    if not conventions.has_benchmark:
        return [left, earned, ("adjusted_bps", f"{markout['adjusted_bps']:+.3f}, the same")]
    return [
        left,
        ("Benchmark", _bar(benchmark, marked.benchmark, field)),
        earned,
        ("benchmark_bps", f"10000 × ({its} − 1) = {market:+.3f}"),
        (
            "adjusted_bps",
            f"{signed:+.3f} − ({d:+}) × ({market:+.3f}) = {markout['adjusted_bps']:+.3f}",
        ),
    ]


def _bar(history: History, bar: Prints, field: str) -> str:
    when = moment(bar.at[0], history.conventions)
    return f"{when}, {history.bars.symbol} {field} {bar.price[0]:.14g}"


def _ratio(start: Prints, end: Prints, history: History) -> str:
    factor = history.factors.between(start.at, end.at)[0]
    below = f"{start.price[0]:.14g}" if factor == 1 else f"({_scaled(start.price[0], factor)})"
    return f"{end.price[0]:.14g} / {below}"


def _scaled(price: float, factor: float) -> str:
    return f"{price:.14g} × {factor:.12g}"
