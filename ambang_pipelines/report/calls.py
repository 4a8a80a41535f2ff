"""The calls as the page's script lists them: all of them, or a random sample that fits.

Rows go by columns, and a text that repeats is given once, with a code for each row. Times are whole
seconds from `origin`. A missing value is None.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ambang_pipelines.audit.analyses.chart_prices import CHART_PRICES
from ambang_pipelines.audit.analyses.endings import ENDING_NAMES
from ambang_pipelines.audit.edge.main_horizon import main_horizon
from ambang_pipelines.audit.edge.sections import source_labels
from ambang_pipelines.audit.ids import joined, places_of
from ambang_pipelines.audit.markouts.tables import ENTRIES, MARKOUTS, TRADES
from ambang_pipelines.audit.markouts.words import benchmark_name
from ambang_pipelines.audit.phrases import Phrases, Scale
from ambang_pipelines.market.pairs import pairs_fitting
from ambang_pipelines.market.tables import ADJUSTMENTS, BAR_FILES
from ambang_pipelines.signals import tables
from ambang_pipelines.signals.sources import source_column
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table
from ambang_pipelines.study.horizons import OWN
from ambang_pipelines.wording import count

MOST_BYTES = 2_000_000
MOST_COLUMNS = 30
LONGEST_TEXT = 4_000
# What a call, one of its markouts and one of its further cells take up, apart from any text.
_CALL_BYTES, _MARKOUT_BYTES, _CELL_BYTES = 45, 65, 4
_MOST_CALLED = 8
_REMARKS = {
    "ok": "",
    "terminal_print": "Priced at its last bar",
    "pending": "Runs past the end of the bars",
    "missing_t0_bar": "No entry bar",
    "missing_exit_bar": "No exit bar",
    "missing_benchmark": "No benchmark price",
    "broken_series": "Spans a break in its prices",
    "not_filled": "Not filled",
}
# The columns in which Ambang keeps a field that it has read. The log's own is shown in its place.
_FIELDS = {
    tables.LOGGED: "confidence",
    tables.STOP: "stop",
    tables.TAKE_PROFIT: "take_profit",
    tables.STOP_PCT: "stop_pct",
    tables.TAKE_PROFIT_PCT: "take_profit_pct",
    tables.LIMIT: "limit",
    tables.SIZE: "size",
    tables.WEIGHT: "weight",
    tables.CLOSED_AT: "closed_at",
    tables.OWN_HORIZON: "horizon",
    tables.OUTCOME: "outcome",
    tables.ENTRY_PRICE: "entry_price",
    tables.EXIT_PRICE: "exit_price",
}
_WORKING = (tables.PARTIAL_CLOSES, tables.CLOSES, tables.REFERENCE, tables.FORECAST)


@dataclass(frozen=True)
class Explorer:
    """`data` is for the script. `most_called` has symbols' codes, names and numbers of calls."""

    data: dict[str, Any]
    most_called: list[tuple[int, str, int]]
    sample: str
    left_out: str
    is_adjusted: bool
    query: str


def explorer_of(results: Results) -> Explorer | None:
    """Returns the calls for the page, or None if the study has none."""
    entries, horizons = results.read(ENTRIES), results.horizons
    if entries.empty:
        return None
    call_bytes = _CALL_BYTES + _MARKOUT_BYTES * len(results.read(MARKOUTS)) // len(entries)
    calls = _lowest_ids(entries, MOST_BYTES // call_bytes)
    notes, n_left_out = _notes(results, calls["signal_id"])
    fits = (call_bytes + _bytes_of(notes)).cumsum() <= MOST_BYTES
    calls = joined(
        calls[fits], _up_to(results, tables.SOURCES, calls["signal_id"].iloc[-1]), "source"
    )
    notes = notes[fits]

    origin, scale = calls["posted_at"].min().floor("s"), Scale.of(results.study)
    source, sources = pd.factorize(calls["source"])
    symbol, symbols = pd.factorize(calls["symbol"], sort=True)
    n_calls = entries["symbol"].value_counts()[symbols]
    markouts = _up_to(results, MARKOUTS, calls["signal_id"].iloc[-1])
    remark, remarks = pd.factorize(_remarks(results, markouts))
    benchmark = benchmark_name(results)
    data = {
        "origin": origin.timestamp(),
        "horizons": horizons,
        "held": {horizon: Phrases.of(results.study).held(horizon) for horizon in horizons},
        "sources": sources.tolist(),
        "labels": list(source_labels(results).items()),
        "symbols": symbols.tolist(),
        "remarks": remarks.tolist(),
        "benchmark": benchmark,
        "returnName": f"Against {benchmark}" if benchmark else "Return",
        "confidenceName": scale.name if calls["confidence"].notna().any() else "",
        "confidenceUnit": scale.unit,
        "calls": {
            "id": calls["signal_id"].tolist(),
            "posted": _seconds(calls["posted_at"], origin),
            "source": source.tolist(),
            "symbol": symbol.tolist(),
            "isLong": (calls["direction"] == "BULLISH").astype(int).tolist(),
            "confidence": _numbers(scale.top * calls["confidence"], 4),
        },
        "markouts": {
            "call": places_of(markouts["signal_id"], calls["signal_id"]).tolist(),
            "horizon": pd.Index(horizons).get_indexer(markouts["horizon"]).tolist(),
            "remark": remark.tolist(),
            "entry": _seconds(markouts["t0"].where(markouts["t0_price"].notna()), origin),
            "exit": _seconds(markouts["exit_at"], origin),
            "entryPrice": _numbers(markouts["t0_price"]),
            "exitPrice": _numbers(markouts["exit_price"]),
            "signed": _numbers(markouts["signed_bps"]),
            "benchmark": _numbers(markouts["benchmark_bps"]),
            "adjusted": _numbers(markouts["adjusted_bps"]),
        },
        "notes": [_coded(name, texts) for name, texts in notes.items()],
        "prose": _prose(notes),
        "prices": _prices(results.read(CHART_PRICES), n_calls, origin),
    }
    sample = f"This page holds a random sample: {len(calls):,} of the {len(entries):,} calls."
    left_out = f"The table signals has {count(n_left_out, 'more column')}."
    return Explorer(
        data,
        [(symbols.get_loc(name), name, n) for name, n in n_calls.nlargest(_MOST_CALLED).items()],
        sample if len(calls) < len(entries) else "",
        left_out if n_left_out else "",
        not results.read(ADJUSTMENTS).empty,
        'ambang query . "FROM markouts JOIN sources USING (signal_id) '
        f"WHERE horizon = '{main_horizon(results)}'\"",
    )


def _lowest_ids(entries: pd.DataFrame, most: int) -> pd.DataFrame:
    """Returns those with the lowest ids, in order. An id is a hash, so they are a random sample."""
    lowest = pc.bottom_k_unstable(pa.array(entries["signal_id"]), most).to_numpy()
    return entries.iloc[lowest].reset_index(drop=True)


def _up_to(results: Results, table: Table, last_id: str) -> pd.DataFrame:
    rows = results.read(table)
    return rows[rows["signal_id"] <= last_id].reset_index(drop=True)


def _notes(results: Results, ids: pd.Series) -> tuple[pd.DataFrame, int]:
    """Returns these calls' further columns as text, the wordiest first, and how many are left."""
    signals, settings = _up_to(results, tables.SIGNALS, ids.iloc[-1]), results.study.signals
    assert settings
    rows = signals.iloc[places_of(ids, signals["signal_id"])].reset_index(drop=True)
    shown = [settings.columns.get(field) for field in ("posted_at", "symbol")]
    twins = [name for name, field in _FIELDS.items() if settings.columns.get(field) in rows]
    ours = {*tables.SIGNALS.columns, *_WORKING, source_column(signals, settings.source)}
    own = [name for name in rows if name not in {*ours, *shown, *twins}]
    notes = rows[own].dropna(axis="columns", how="all").astype("str")
    lengths = {name: texts.str.len().mean() for name, texts in notes.items()}
    wordiest = sorted(lengths, key=lengths.__getitem__, reverse=True)[:MOST_COLUMNS]
    kept = {name: _shortened(notes[name]) for name in wordiest}
    return pd.DataFrame(kept, rows.index), len(lengths) - len(wordiest)


def _shortened(texts: pd.Series) -> pd.Series:
    return texts.mask(texts.str.len() > LONGEST_TEXT, texts.str[:LONGEST_TEXT] + "…")


def _bytes_of(notes: pd.DataFrame) -> pd.Series:
    """Returns about how many bytes each row adds. A text that an earlier row has adds none."""
    added = pd.Series(_CELL_BYTES * notes.shape[1], notes.index)
    for _, texts in notes.items():
        sizes = pc.binary_length(pa.array(texts.fillna(""))).to_numpy()
        added += np.where(texts.duplicated(), 0, sizes + _CELL_BYTES)
    return added


def _coded(name: str, texts: pd.Series) -> dict[str, Any]:
    codes, values = pd.factorize(texts)
    shown = _FIELDS.get(name) or name.removeprefix("user_")
    return {"name": shown, "values": values.tolist(), "codes": codes.tolist()}


def _prose(notes: pd.DataFrame) -> str | None:
    """Returns the first column whose texts mostly run to several words, such as a reasoning."""
    prose = (name for name, texts in notes.items() if texts.str.count(" ").median() >= 3)
    return next((name.removeprefix("user_") for name in prose), None)


def _remarks(results: Results, markouts: pd.DataFrame) -> pd.Series:
    """Returns why each row has no price, or how its trade ended."""
    remarks = why_unpriced(markouts, set(results.read(BAR_FILES)["symbol"]))
    if OWN in results.horizons:
        trades = joined(markouts[["signal_id"]], results.read(TRADES), "exit_reason", "unfilled")
        endings = trades["exit_reason"].fillna(trades["unfilled"]).map(ENDING_NAMES)
        has_ended = markouts["status"].isin(["ok", "pending", "not_filled"]) & endings.notna()
        remarks = remarks.mask(has_ended & (markouts["horizon"] == OWN), endings)
    return remarks


def why_unpriced(markouts: pd.DataFrame, held: set[str]) -> pd.Series:
    """Returns each row's status in words, given the symbols whose bars are `held`."""
    lacking = [name for name in markouts["symbol"].unique() if not pairs_fitting(name, held)]
    remarks = markouts["status"].map(_REMARKS)
    remarks = remarks.mask(markouts["unrecoverable"], "Made after its symbol's bars end")
    return remarks.mask(markouts["symbol"].isin(lacking), "Its symbol has no bars")


def _prices(prices: pd.DataFrame, n_calls: pd.Series, origin: pd.Timestamp) -> list[dict[str, Any]]:
    """Returns the prices to draw for each symbol of `n_calls`."""
    places = prices.groupby("symbol").indices
    times, values = _seconds(prices["time"], origin), _numbers(prices["price"])
    return [
        {
            "nCalls": n,
            "times": [times[i] for i in places.get(symbol, ())],
            "prices": [values[i] for i in places.get(symbol, ())],
        }
        for symbol, n in n_calls.items()
    ]


def _seconds(times: pd.Series, origin: pd.Timestamp) -> list[int | None]:
    seconds = (times - origin) // pd.Timedelta(seconds=1)
    return pa.array(seconds, pa.int64(), from_pandas=True).to_pylist()


def _numbers(values: pd.Series, digits: int = 6) -> list[float | None]:
    """Returns the values to so many significant digits, and to at least two decimals."""
    numbers = values.to_numpy(float)
    before_point = np.floor(np.log10(np.abs(numbers), where=numbers != 0, out=numbers * 0)) + 1
    scale = 10 ** np.maximum(digits - before_point, 2)
    return pa.array(np.round(numbers * scale) / scale, from_pandas=True).to_pylist()
