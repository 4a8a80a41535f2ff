"""One table of a caller's frames, with no setting proposed."""

import warnings
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from ambang_pipelines.audit.assumptions.tables import ASSUMPTIONS
from ambang_pipelines.audit.edge.tables import EDGE
from ambang_pipelines.audit.golden.tables import GOLDEN_CASES
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.errors import InputError
from ambang_pipelines.evaluation import arguments
from ambang_pipelines.evaluation.evaluator import Evaluator
from ambang_pipelines.evaluation.keywords import reworded, speaking_of_keywords
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.signals.own_horizons import as_marked, in_order
from ambang_pipelines.signals.tables import OWN_HORIZON, RAW_SIGNALS, SIGNALS
from ambang_pipelines.store.table import Table
from ambang_pipelines.study.audit import AuditSettings, Immature
from ambang_pipelines.study.bars import BarCheck, PriceBasis, Stamp
from ambang_pipelines.study.inputs import Means, Sells
from ambang_pipelines.study.paths import Inputs


def compute_markouts(
    signals: pd.DataFrame,
    bars: pd.DataFrame | Mapping[str, pd.DataFrame],
    actions: pd.DataFrame | None = None,
    *,
    horizons: Sequence[str] | None = None,
    benchmark: str = "SPY",
    calendar: str = "XNYS",
    cutoff: date | str | None = None,
    session_close: Literal["closing_minute", "last_regular_minute"] = "closing_minute",
    immature: Immature = "pending",
    resolution: str = "minute",
    stamp: Stamp | None = None,
    prices: PriceBasis | None = None,
    real_moves: Sequence[str] = (),
    skip_checks: Sequence[BarCheck] = (),
    dividends: Literal["as_paid", "split_adjusted"] | None = None,
    timezone: str | None = None,
    means: Means = "confidence",
    sells: Sells | None = None,
    columns: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Returns the `markouts` table: a row for each equity signal and horizon, priced or not.

    `signals` has posted_at, symbol, direction and confidence (from 0 to 1), or the number that
    `means` describes in place of the last two. Its other columns follow the table's own in the
    result. `bars` has symbol, timestamp, open and close, or is a frame for each symbol; it includes
    the benchmark. `actions` has symbol, ex_date, type and value.

    The frames are read, deduplicated and checked as files are, and each keyword is the setting of
    that name. `timezone` is for any time with no offset. No golden case is compared.
    With `columns={"horizon": ...}` each call is marked at its own, and `horizons` may be left out.

    Raises `InputError` for a frame or an argument that can't be used, and for a price in doubt that
    a call rests on. An assumption that would withhold a verdict in favour is a warning.
    """
    read, markouts = _tables(locals(), SIGNALS, MARKOUTS)
    others = [name for name in read if name not in {*SIGNALS.columns, *MARKOUTS.columns}]
    return markouts.join(read.set_index("signal_id")[others], on="signal_id")


def compute_edge(
    signals: pd.DataFrame,
    bars: pd.DataFrame | Mapping[str, pd.DataFrame],
    actions: pd.DataFrame | None = None,
    *,
    source: str | None = None,
    gate: float = 0.95,
    horizons: Sequence[str] | None = None,
    benchmark: str = "SPY",
    calendar: str = "XNYS",
    cutoff: date | str | None = None,
    session_close: Literal["closing_minute", "last_regular_minute"] = "closing_minute",
    resolution: str = "minute",
    prices: PriceBasis | None = None,
    dividends: Literal["as_paid", "split_adjusted"] | None = None,
    timezone: str | None = None,
    means: Means = "confidence",
    sells: Sells | None = None,
    columns: Mapping[str, str] | None = None,
    stamp: Stamp | None = None,
    real_moves: Sequence[str] = (),
    skip_checks: Sequence[BarCheck] = (),
) -> pd.DataFrame:
    """Returns the `edge` table: three questions at each horizon, for all sources and for each.

    The frames and keywords are those of `compute_markouts`. `source` is the column that says who
    made each call: by default the first of model, source, agent, analyst and strategy.

    Raises `InputError` for a frame or an argument that can't be used.
    """
    (edge,) = _tables(locals(), EDGE)
    return edge


def evaluator_of(signals: Any, bars: Any, actions: Any = None, **keywords: Any) -> Evaluator:
    """Returns a silent evaluator of these frames, with these settings and no others."""
    if keywords.get("session_close") == "official":
        raise InputError('session_close="official" needs a study, with [daily_bars].')
    if keywords.get("benchmark") == AuditSettings().benchmark:
        # The default does not hold on 24/7.
        del keywords["benchmark"]
    if actions is None:
        keywords.pop("dividends", None)
    frames: dict[str, Any] = {}
    inputs = {"signals": signals, "bars": bars, "actions": actions}
    values = arguments.settings_of(keywords | {"bars": {"timezone": keywords.get("timezone")}})
    for name, frame in inputs.items():
        if frame is not None:
            values[name, "path"] = arguments.as_input(name, frame, frames)

    def evaluator() -> Evaluator:
        study = arguments.study_of(Inputs(Path.cwd(), frames), values)
        return Evaluator(study, silent=True, frames={GOLDEN_CASES.name: GOLDEN_CASES.empty()})

    if ("signals", "columns", "horizon") in values and not keywords.get("horizons"):
        first = evaluator()
        own, calendar = first.read(RAW_SIGNALS)[OWN_HORIZON], audit_calendar(first.study.audit)
        stated = in_order(as_marked(own, (), continuous=calendar.is_continuous))
        values["audit", "horizons"] = stated or None
    return evaluator()


def _tables(given: dict[str, Any], *tables: Table) -> list[pd.DataFrame]:
    """Returns these tables of a function's arguments. Warnings become Python's, at its caller."""
    with speaking_of_keywords(are_flat=True):
        evaluator = evaluator_of(**given)
        doubts = evaluator.read(ASSUMPTIONS).query("withholds")
        notes = [note for notes in evaluator.warnings.values() for note in notes]
        frames = [evaluator.read(table) for table in tables]
    for note in (*notes, *(doubts["text"] + " " + doubts["remedy"])):
        warnings.warn(reworded(note, are_flat=True), stacklevel=3)
    return frames
