"""Files of splits and dividends. No row is skipped: a lost split is a wrong return.

From the actions as files list them to the `actions` table:

1. Exact repeats count once, and so does one action that two files list.
2. Where the bars carry an action that `[actions]` lists too, `[actions]` decides.
3. A dividend that is counted in today's shares is multiplied by every later split.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.currencies import currency_in
from ambang_pipelines.market.ingest.file_symbols import symbol_of
from ambang_pipelines.market.symbols import canonical
from ambang_pipelines.market.tables import ACTIONS
from ambang_pipelines.reading import Cells, Column, name_key, under
from ambang_pipelines.study.bars import PriceBasis
from ambang_pipelines.wording import count

DividendBasis = Literal["as_paid", "split_adjusted"]

_FIELDS = {
    "symbol": ["ticker", "sym stock code"],
    "ex_date": [
        "ex_dividend_date ex_div_date execution_date effective_date",
        "date",
        "timestamp datetime",
    ],
    "type": ["action action_type event kind"],
    "value": ["amount", "ratio"],
    "dividend": [
        "cash_amount",
        "dividends dividend_amount div_cash rate split_adjusted_cash_amount",
    ],
    "capital_gain": ["capital_gains"],
    "split": ["stock_splits splits split_factor split_coefficient split_ratio"],
    "new_shares": ["split_to new_rate numerator"],
    "old_shares": ["split_from old_rate denominator"],
    "currency": ["ccy currency_code dividend_currency"],
}
AMOUNTS = {"split": "split", "dividend": "dividend", "capital_gain": "dividend"}
# What a vendor's name for the column says about the shares that a dividend is counted in.
_BASES: dict[str, DividendBasis] = {
    "cashamount": "as_paid",
    "dividendamount": "as_paid",
    "divcash": "as_paid",
    "dividends": "split_adjusted",
    "capitalgains": "split_adjusted",
    "splitadjustedcashamount": "split_adjusted",
}
_TYPES = {
    "split": re.compile(r"(forward|reverse)?(stock|share)?splits?"),
    "dividend": re.compile(
        r"(regular|special)?(cash)?(div(idends?)?|distribution)|cash|capitalgains?"
    ),
}
_RATIO = r"(?i)^(\d+(?:\.\d+)?)[ -]*(?::|/|for)[ -]*(\d+(?:\.\d+)?)$"
_LEAN_FACTORS = re.compile(r"(^|/)factor_files/[^/]+$")
_KEY = ["symbol", "ex_date", "type"]
_WORKING = ["basis", "carried", "currency", "gain"]
# Vendors round a dividend differently.
SAME_VALUE = 0.02


class ListedAction(NamedTuple):
    """An action as a file lists it. `basis` is None where the file does not tell.

    A `gain` is a capital gain from a column of its own.
    """

    symbol: str
    ex_date: str
    type: str
    value: float
    basis: DividendBasis | None
    source_file: str
    source_line: int
    currency: str = ""
    gain: bool = False


def lists_actions(name: str, columns: tuple[str, ...]) -> bool:
    """Returns whether a file with no prices is one of splits or dividends."""
    fields = [field for field in _FIELDS if field not in ("symbol", "ex_date", "currency")]
    words = " ".join(word for field in fields for word in (field, *_FIELDS[field]))
    telling = set(map(name_key, [*words.split(), "ex_date"])) - {"value"}
    return bool(_LEAN_FACTORS.search(name)) or not telling.isdisjoint(map(name_key, columns))


def listed_in(cells: Cells, calendar: Calendar) -> list[ListedAction]:
    """Returns every action of these files. Those that share a header are read together."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for file, columns in cells.files.items():
        alike.setdefault(() if _LEAN_FACTORS.search(file) else tuple(columns), []).append(file)
    listed: list[ListedAction] = []
    for columns, files in alike.items():
        some = cells.only(cells.places["source_file"].isin(files))
        some = replace(some, files={file: cells.files[file] for file in files})
        if len(some):
            for frame in _from_table(some, calendar) if columns else _from_factors(some, calendar):
                frame = frame.assign(ex_date=frame["ex_date"].dt.strftime("%Y-%m-%d"))
                listed += map(
                    ListedAction._make, frame[list(ListedAction._fields)].to_numpy(object).tolist()
                )
    return listed


def _from_table(cells: Cells, calendar: Calendar) -> list[pd.DataFrame]:
    """Reads a `type` and a `value`, or a column for each kind, where 0 or a blank is no action."""
    found = cells.match(_FIELDS, required=["ex_date"])
    rows = cells.places.assign(
        symbol=_symbols(cells, found.get("symbol")).map(partial(canonical, calendar=calendar.name)),
        ex_date=found["ex_date"].dates().required(),
        currency="",
        gain=False,
    )
    # A column of currencies says more than a sign in the cell.
    for field in ("value", "dividend", "currency"):
        if field in found:
            named = currency_in(found[field].text)
            rows["currency"] = named.where(named != "", rows["currency"])
    frames = []
    if "value" in found:
        kinds = _kinds(cells, found)
        for kind in _TYPES:
            values = _amounts(found["value"].only(kinds == kind), kind, required=True)
            frames.append(rows[kinds == kind].assign(type=kind, value=values, basis=None))
    else:
        for field in (field for field in AMOUNTS if field in found):
            kind, basis = AMOUNTS[field], _BASES.get(name_key(found[field].name))
            amounts, gain = _amounts(found[field], kind), field == "capital_gain"
            frames.append(rows.assign(type=kind, value=amounts, basis=basis, gain=gain))
        if {"new_shares", "old_shares"} <= found.keys():
            new, old = (_amounts(found[name], "split") for name in ("new_shares", "old_shares"))
            frames.append(rows.assign(type="split", value=new / old.where(old > 0), basis=None))
    if not frames:
        raise cells.missing("value")
    return [frame[(frame["value"] > 0) & ~_is_no_split(frame)] for frame in frames]


def _is_no_split(rows: pd.DataFrame) -> pd.Series:
    return (rows["type"] == "split") & (rows["value"] == 1)


def _kinds(cells: Cells, found: dict[str, Column]) -> pd.Series:
    """From the column of types, or else from a name like splits.csv."""
    if "type" not in found:
        names = cells.places["source_file"].str.rpartition("/")[2].str.lower()
        splits, dividends = names.str.contains("split"), names.str.contains("div")
        if (splits == dividends).any():
            raise cells.missing("type")
        return splits.map({True: "split", False: "dividend"})
    column = found["type"]
    words = {word: _kind_of(word) for word in column.text.dropna().unique()}
    reason = 'is neither "split" nor "dividend", the only actions that prices are adjusted for'
    return column.parsed(column.text.map(words), reason).required()


def _kind_of(word: str) -> str | None:
    return next((kind for kind, words in _TYPES.items() if words.fullmatch(name_key(word))), None)


def _amounts(column: Column, kind: str, *, required: bool = False) -> pd.Series:
    """A split may be written 4:1, 4/1 or 4-for-1, the new shares first."""
    values = column.numbers().values.mask(column.text.str.contains("%"))
    if kind == "split":
        shares = column.text.str.extract(_RATIO).astype(float)
        values = values.fillna(shares[0] / shares[1])
    possible = np.isfinite(values) & (values > 0 if required and kind == "split" else values >= 0)
    meaning = "new shares per old, such as 4 or 0.1" if kind == "split" else "cash per share"
    parsed = column.parsed(values.where(possible), f"is not {meaning}")
    return parsed.required() if required else parsed.optional()


def _symbols(cells: Cells, column: Column | None) -> pd.Series:
    if column is not None:
        column.refuse(column.text.isna(), "is blank", "Mend the cell, or remove the row.")
        return column.text.map({text: canonical(text) for text in column.text.unique()})
    named = {file: symbol_of(file) for file in cells.files}
    for file in (file for file, symbol in named.items() if not symbol):
        raise InputError(
            f"{file} has no column of symbols, and its name gives no one ticker.",
            'Name the file like AAPL.dividends.csv, or set constants = { symbol = "AAPL" }'
            f"{under('actions')}.",
        )
    return cells.places["source_file"].map(named)


def _from_factors(cells: Cells, calendar: Calendar) -> list[pd.DataFrame]:
    """Reads LEAN's rows: the last session before an ex-date, two factors, and its close."""
    day, dividends, splits = (cells.column(f"column{n}") for n in (1, 2, 3))
    close = cells.find("column4")
    rows = cells.places.assign(
        symbol=_symbols(cells, None),
        day=day.dates().required(),
        dividends=dividends.numbers().required(),
        splits=splits.numbers().required(),
        close=close.numbers().optional() if close else np.nan,
    ).sort_values(["source_file", "day"])
    later = rows.groupby("source_file")[["dividends", "splits"]].shift(-1)
    after = np.minimum(calendar.session_until(rows["day"]) + 1, len(calendar.dates) - 1)
    rows = rows.assign(ex_date=calendar.dates[after], basis="as_paid", currency="", gain=False)

    # The factors have about six digits, which makes 6.99999 of a 7-for-1.
    ratio = (later["splits"] / rows["splits"]).map("{:.5g}".format).astype(float)
    share = 1 - rows["dividends"] / later["dividends"]
    for row in rows.index[(share > 0) & ~(rows["close"] > 0) | (share < 0) | np.isinf(ratio)]:
        raise InputError(
            f"{day.place(row)}: these factors give no split or dividend. "
            "A dividend needs a rising factor, and the close in a fourth column.",
            "Use a newer factor file, or list the actions in a plain file under [actions].",
        )
    known = rows["day"] >= calendar.dates[0]
    cash = (rows["close"] * share / ratio).round(6)
    return [
        rows.assign(type="split", value=ratio)[known & (ratio > 0) & (ratio != 1)],
        rows.assign(type="dividend", value=cash)[known & (cash > 0)],
    ]


def actions_table(
    listed: Sequence[ListedAction],
    carried: Sequence[ListedAction] = (),
    *,
    dividends: DividendBasis | None = None,
    prices: PriceBasis = "raw",
    first_days: Mapping[str, np.datetime64] | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """Returns the table, and warnings.

    A dividend matters only after its symbol's day in `first_days`.
    """
    if not (listed or carried):
        return ACTIONS.empty(), []

    rows = pd.DataFrame([*listed, *carried], columns=list(ListedAction._fields))
    rows = rows.astype({"ex_date": "datetime64[us]", "value": float, "basis": object})
    rows["carried"] = rows.index >= len(listed)
    if dividends:
        rows.loc[~rows["carried"] | rows["basis"].isna(), "basis"] = dividends

    splits, warnings = _once(rows[rows["type"] == "split"])
    paid = rows[rows["type"] == "dividend"]
    later = _later_splits(paid, splits)
    doubtful = paid[paid["basis"].isna() & (later != 1)]
    if first_days is not None:
        since = pd.to_datetime(doubtful["symbol"].map(first_days))
        doubtful = doubtful[doubtful["ex_date"] > since]
    warnings += _ask_basis(doubtful, prices)

    as_paid = (paid["value"] * later).map("{:.12g}".format).astype(float)
    paid, disagreements = _once(
        paid.assign(value=paid["value"].mask(paid["basis"] == "split_adjusted", as_paid))
    )
    table = pd.concat([splits, paid]).sort_values([*_KEY, "value"], ignore_index=True)
    return table.drop(columns=_WORKING), warnings + disagreements


def _later_splits(dividends: pd.DataFrame, splits: pd.DataFrame) -> pd.Series:
    pairs = dividends.reset_index().merge(splits, on="symbol", suffixes=("", "_split"))
    later = pairs[pairs["ex_date_split"] > pairs["ex_date"]].sort_values(
        ["ex_date_split", "value_split"]
    )
    return later.groupby("index")["value_split"].prod().reindex(dividends.index, fill_value=1.0)


def _once(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    if not rows.duplicated(_KEY).any():
        return rows, []
    rows = rows.drop_duplicates([*_KEY, "value"])
    dropped, warnings = [], []
    for _, day in rows[rows.duplicated(_KEY, keep=False)].groupby(_KEY):
        first = day.iloc[0]
        own = day["source_file"] == first.source_file
        total = day["value"][own].prod() if first.type == "split" else day["value"][own].sum()
        for other in day[~own].itertuples():
            if np.isclose([total, *day["value"][own]], other.value, rtol=SAME_VALUE).any():
                dropped.append(other.Index)
            elif other.carried:
                dropped.append(other.Index)
                warnings.append(
                    f"The {first.type} of {first.symbol} on {first.ex_date:%Y-%m-%d} is {total:g} "
                    f"in {first.source_file} and {other.value:g} in {other.source_file}. "
                    "The first is used."
                )
    if len(warnings) > 3:
        warnings[3:] = [f"The files disagree on {count(len(warnings) - 3, 'more action')}."]
    return rows.drop(dropped), warnings


def _ask_basis(doubtful: pd.DataFrame, prices: PriceBasis) -> list[str]:
    """Beside raw prices, a dividend is as paid unless the user says otherwise."""
    if doubtful.empty or prices == "adjusted":
        return []
    row = doubtful.iloc[0]
    problem = (
        f"{row.source_file}, line {row.source_line}: {row.symbol} splits after its dividend of "
        f"{row.value:g} on {row.ex_date:%Y-%m-%d}"
    )
    setting = 'dividends = "as_paid" or "split_adjusted" under [actions] in ambang.toml'
    if prices == "raw":
        return [
            f"{problem}, which is taken as paid, per share of that day. To be sure, set {setting}."
        ]
    raise InputError(
        f"{problem}, and the file does not say which shares that is counted in.",
        f"Say whether its dividends are as they were paid, or divided by later splits: {setting}.",
    )
