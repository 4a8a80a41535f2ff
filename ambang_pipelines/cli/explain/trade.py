"""One call at `own`, told from its terms to its exit."""

import json

import pandas as pd

from ambang_pipelines.audit.markouts.statuses import (
    BY_CLOSE,
    BY_STOP,
    BY_TAKE_PROFIT,
    BY_TIME,
    PRICED,
    STILL_OPEN,
    WHY_UNFILLED,
)
from ambang_pipelines.audit.markouts.tables import TRADE_PARTS
from ambang_pipelines.audit.markouts.trades import find_trades
from ambang_pipelines.audit.markouts.warnings import stated_terms
from ambang_pipelines.cli.explain.causes import moment
from ambang_pipelines.cli.explain.signal import LabelledLine, Paragraph
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.market import Market
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.signals.tables import CLOSED_AT, EXIT_LEVELS, LIMIT, SIZE, WEIGHT

_REASONS = {
    BY_STOP: "the stop was hit",
    BY_TAKE_PROFIT: "the take-profit was hit",
    BY_CLOSE: "its author closed it",
    BY_TIME: "its time ran out",
    STILL_OPEN: "it is still open where the bars end",
}
_CAUSES = {
    "missing_exit_bar": "there is no price at that moment",
    "missing_benchmark": "the benchmark has no price at its entry or its exit",
    "broken_series": "after a long silence, the price came back at double or half",
    "terminal_print": "it is priced at its symbol's last bar",
}


def trade_block(entry: pd.DataFrame, markout: pd.Series, market: Market) -> Paragraph:
    """Returns the working of the markout at `own`. `entry` is the call's one row of `entries`."""
    conventions = market.conventions
    trade = find_trades(entry, conventions, market.map_symbols).iloc[0]
    lines = _terms(entry.iloc[0], conventions)
    if trade["unfilled"]:
        why = f"{WHY_UNFILLED[trade['unfilled']]}; the first price was {trade['market_price']:.10g}"
        lines.append(("Why", why))
    elif not trade["exit_reason"]:
        is_waiting = pd.notna(trade["market_price"])
        lines.append(("Why", "its limit may still be reached" if is_waiting else "no entry bar"))
    else:
        lines += _held(trade, markout, conventions)
    return Paragraph(f"own: {markout['status']}", lines)


def _terms(call: pd.Series, conventions: Conventions) -> list[LabelledLine]:
    terms = stated_terms(call, LIMIT, *EXIT_LEVELS, SIZE, WEIGHT)
    lines = [("Terms", ", ".join([*terms, f"max_hold {conventions.max_hold}"]))]
    if pd.notna(call.get(CLOSED_AT)):
        lines.append(("Closed", f"{call[CLOSED_AT]:%Y-%m-%dT%H:%M:%SZ}, by its author"))
    return lines


def _held(trade: pd.Series, markout: pd.Series, conventions: Conventions) -> list[LabelledLine]:
    why = [_REASONS[trade["exit_reason"]]]
    if trade["ambiguous"]:
        why.append("that bar reached the take-profit too (ambiguous)")
    if markout["status"] in _CAUSES:
        why.append(_CAUSES[markout["status"]])
    lines = [
        ("Filled", f"{moment(trade['t0'], conventions)}, at {trade['t0_price_raw']:.14g}"),
        ("Why", "; ".join(why)),
    ]
    side = DIRECTIONS[markout["direction"]]
    if pd.notna(trade.get(TRADE_PARTS)):
        for share, status, exit_at, stock_bps, _ in json.loads(trade[TRADE_PARTS]):
            ended = status
            if status in PRICED:
                ended = f"{moment(exit_at, conventions)}, {side * stock_bps:+.3f} bps"
            lines.append(("Part", f"{share:.1%} of it: {ended}"))
    if markout["status"] in PRICED:
        lines += _returns(trade, markout, conventions)
    if pd.notna(trade["best_bps"]):
        furthest = f"{trade['best_bps']:+.1f} bps for it, and {trade['worst_bps']:+.1f} against"
        lines.append(("Furthest", furthest))
    return lines


def _returns(trade: pd.Series, markout: pd.Series, conventions: Conventions) -> list[LabelledLine]:
    side, signed = DIRECTIONS[markout["direction"]], markout["signed_bps"]
    ratio = f"{markout['exit_price']:.14g} / {markout['t0_price']:.14g}"
    adjusted = f"{markout['adjusted_bps']:+.3f}, the same"
    if conventions.has_benchmark:
        hedge = f"({side:+}) × ({markout['benchmark_bps']:+.3f})"
        adjusted = f"{signed:+.3f} − {hedge} = {markout['adjusted_bps']:+.3f}"
    lines = [
        ("Exit", f"{moment(trade['exit_at'], conventions)}, at {markout['exit_price']:.14g}"),
        ("signed_bps", f"10000 × ({side:+}) × ({ratio} − 1) = {signed:+.3f}"),
        ("adjusted_bps", adjusted),
    ]
    if pd.notna(trade["risk_bps"]):
        working = f"{signed:+.3f} / {trade['risk_bps']:.3f} = {signed / trade['risk_bps']:+.2f}"
        lines.append(("r_multiple", working))
    return lines
