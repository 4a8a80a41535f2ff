"""One call in the edge test: its weights, and its pieces."""

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import CALLS, CONFIDENCE
from ambang_pipelines.audit.edge.calls import USUAL_SESSIONS, taking_part
from ambang_pipelines.audit.edge.gains import piece_returns
from ambang_pipelines.audit.edge.pieces import Pieces, find_pieces
from ambang_pipelines.audit.edge.tables import REMEMBERED
from ambang_pipelines.audit.edge.trade_calls import one_row_each, relative_sizes
from ambang_pipelines.audit.markouts.tables import TRADE_VALUE
from ambang_pipelines.cli.explain.signal import LabelledLine, Paragraph
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.market import Market
from ambang_pipelines.study.horizons import Horizon


def edge_blocks(
    markouts: pd.DataFrame, calls: pd.DataFrame | None, market: Market
) -> list[Paragraph]:
    """`markouts` are the signal's own. `calls` is `edge_calls`, if the results are up to date."""
    first, conventions = one_row_each(markouts).iloc[0], market.conventions
    if first["symbol"] == conventions.benchmark or pd.isna(first["t0_price_raw"]):
        why = "is on the benchmark" if first["symbol"] == conventions.benchmark else "has no entry"
        return [Paragraph("Edge test", [("Weight", f"none: a call that {why} takes no part")])]
    lines = [("Weight", "not known: it depends on the other calls, and takes a run")]
    if calls is not None:
        lines = _weights(calls[calls["signal_id"] == first["signal_id"]].iloc[0])
        lines += _size(taking_part(calls), first["signal_id"])
    horizons = [*map(Horizon, markouts["horizon"])]
    pieces = find_pieces(one_row_each(markouts), horizons, conventions, market.map_symbols)
    return [
        Paragraph("Edge test", lines),
        *(
            Paragraph(f"Pieces of {horizon}, in bps", _pieces(cut, conventions))
            for horizon, cut in pieces.items()
        ),
    ]


def _size(calls: pd.DataFrame, signal_id: str) -> list[LabelledLine]:
    if TRADE_VALUE not in calls:
        return []
    sizes = relative_sizes(calls)[calls["signal_id"] == signal_id]
    return [
        ("Size", f"{size:.4f} of its source's mean trade so far, when held as logged")
        for size in sizes
    ]


def _weights(call: pd.Series) -> list[LabelledLine]:
    if call["role"] == REMEMBERED:
        return [("Weight", "none: a call up to its source's trained_until takes no part")]
    confidence, usual, weight = call["confidence"], call["usual_confidence"], call["weight"]
    if pd.isna(confidence):
        return [("Weight", "calls: 1. With no confidence, it has no other")]
    whose = "" if pd.isna(call["source"]) else f" of {call['source']}"
    taste = confidence - usual - weight
    return [
        (
            "Usual",
            f"{usual:.4f}, the mean confidence of the {call['direction']} calls{whose}, "
            f"over {USUAL_SESSIONS} sessions up to this entry",
        ),
        ("Taste", f"{taste:+z.4f}, from their calls on {call['symbol']} in earlier sessions"),
        ("Weight", f"confidence: {confidence:g} − {usual:.4f} − ({taste:+z.4f}) = {weight:+.4f}"),
        ("", f"calls: 1; gate: {int(call['gated'])}"),
    ]


def _pieces(pieces: Pieces, conventions: Conventions) -> list[LabelledLine]:
    (plain,), (hedged,) = (
        1e4 * piece_returns(pieces, question) for question in (CONFIDENCE, CALLS)
    )
    calendar = conventions.calendar

    def working(k: np.intp) -> str:
        if not conventions.has_benchmark:
            return f"x {plain[k]:+.2f}"
        return (
            f"{'asset' if calendar.is_continuous else 'stock'} {1e4 * pieces.stock[0, k]:+.2f}, "
            f"benchmark {1e4 * pieces.benchmark[0, k]:+.2f}: "
            f"x {plain[k]:+.2f}, or {hedged[k]:+.2f} with β {pieces.beta[0, k]:.3f}"
        )

    lines = []
    for k in np.flatnonzero(~np.isnan(plain)):
        text = f"{working(k)}; σ {1e4 * pieces.sigma[0, k]:.0f}"
        if pieces.n_spanned[0, k] > 1:
            text += f"; across a gap, it counts as {pieces.n_spanned[0, k]} pieces"
        lines.append((str(calendar.dates[pieces.session[0, k]]), text))
    if pieces.no_exit[0]:
        lines.append(("Exit", "none, though it is due: no yes is given that it could overturn"))
    return lines or [("Pieces", "none so far")]
