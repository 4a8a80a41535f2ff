"""The golden file: expected values from outside the pipeline."""

from contextlib import suppress
from dataclasses import replace

import pandas as pd

from ambang_pipelines.audit.markouts.statuses import PRICED, STATUSES
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.reading import Cells, Column, Fields, read_cells
from ambang_pipelines.signals.values import directions, symbols
from ambang_pipelines.study import Study
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.inputs import Reading, SignalSettings

_CASE: dict[str, list[str]] = {
    "symbol": ["ticker"],
    "posted_at": ["timestamp"],
    "direction": ["side action"],
    "horizon": [],
    "status": [],
}
_NUMBERS = ("t0_price_raw", "t0_price", "signed_bps", "adjusted_bps")
_EXPECTED = ("status", "t0", *_NUMBERS, "unrecoverable")
_FIELDS: Fields = _CASE | {name: [] for name in _EXPECTED} | {"note": ["notes comment"]}


def read_golden(study: Study) -> pd.DataFrame:
    """Returns one row per case. A row of a worksheet that is not yet filled in is no case."""
    signals = study.signals or SignalSettings()
    reading = Reading(timezone=signals.timezone, date_order=signals.date_order)
    cells = read_cells(study.inputs, study.audit.golden, reading, "signals", comments=True)
    # The two files often come from different programs, so the signals' mark only settles a doubt.
    marks = cells.places["decimal"].where(lambda shown: shown.isin([".", ","]))
    hints = marks.fillna(signals.decimal or cells.places["decimal"])
    cells = replace(cells, places=cells.places.assign(decimal=hints))
    found = _columns(cells)
    filled = pd.DataFrame({name: found[name].text for name in _EXPECTED}).notna().any(axis=1)
    found = {name: column.only(filled) for name, column in found.items()}

    zone = audit_calendar(study.audit).zone
    symbol, status = found["symbol"], found["status"]
    spelt = status.text.str.lower().str.replace("[ -]", "_", regex=True)
    statuses = status.parsed(spelt.where(spelt.isin(STATUSES)), f"is none of {', '.join(STATUSES)}")
    cases = pd.DataFrame(
        {
            "line": cells.places["source_line"][filled],
            "symbol": symbol.parsed(
                symbols(symbol, study.audit.calendar), "is not a symbol"
            ).required(),
            "posted_at": found["posted_at"].times(day_ends_in=zone).required(),
            "direction": directions(found["direction"], signals.directions).required(),
            "horizon": _horizons(found["horizon"], study),
            "status": statuses.required(),
            "t0": found["t0"].times().optional(),
            **{name: found[name].numbers().optional() for name in _NUMBERS},
            "unrecoverable": found["unrecoverable"].flags().optional(),
            "note": found["note"].text,
        }
    )
    _check_returns(cases, status)
    return cases.reset_index(drop=True)


def _columns(cells: Cells) -> dict[str, Column]:
    """Returns every field, blank if absent, without the ' that guards against formulas."""
    found = cells.match(_FIELDS)
    for field in [*_CASE, "signed_bps", "adjusted_bps"]:
        if field not in found and len(cells):
            raise InputError(
                cells.missing(field).problem, f"Its header should be: {','.join(_FIELDS)}"
            )
    columns = {}
    for field in _FIELDS:
        column = found.get(field) or cells.blank(field)
        text = column.text.str.removeprefix("'")
        columns[field] = replace(column, text=text.mask(text == ""))
    return columns


def _horizons(column: Column, study: Study) -> pd.Series:
    names = {}
    for text in column.text.dropna().unique():
        with suppress(ValueError):
            names[text] = Horizon(text).among(study.horizons)
    values = column.text.map(names).astype("str")
    return column.parsed(values, "is not a horizon like 30m, 1h, close or 5d, or own").required()


def _check_returns(cases: pd.DataFrame, status: Column) -> None:
    given, priced = cases[["signed_bps", "adjusted_bps"]].notna(), cases["status"].isin(PRICED)
    mend = "Mend its returns or its status."
    status.refuse(priced & ~given.all(axis=1), "needs both signed_bps and adjusted_bps", mend)
    status.refuse(~priced & given.any(axis=1), "is not priced, so its returns must be blank", mend)
