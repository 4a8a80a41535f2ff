"""Agreement: did a call pay more when another source had made it too?

1. A call is `agreed` if another source had taken its side on that symbol in that session, by its
   own entry, and none the other side. With the other side taken it is `contested`.
2. The gain is the difference between the agreed calls and the rest, within sessions.
"""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis
from ambang_pipelines.audit.edge.calls import taking_part
from ambang_pipelines.audit.ids import matched
from ambang_pipelines.display.blocks import Section
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.rows import TableRow
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.stats.slopes import slope_with_interval
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table, integer, number, text
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.wording import listing, signed

AGREED, CONTESTED, ALONE = "agreed", "contested", "alone"
_KINDS = {
    AGREED: "that another source had made too, with none against",
    CONTESTED: "that another source had opposed",
    ALONE: "on which no other source had spoken",
}
_BET = ["symbol", "session", "side"]

AGREEMENT = Table(
    "agreement",
    "One row per horizon on which sources met: what their agreement was worth.",
    {"horizon": text("The horizon.")}
    | {f"n_{kind}": integer(f"The priced calls {which}.") for kind, which in _KINDS.items()}
    | {f"{kind}_bps": number(f"The mean of the {kind} ones.", null=True) for kind in _KINDS}
    | {
        "gain_bps": number("The agreed less the rest, within sessions.", null=True),
        "low_bps": number("The lower end of its 95% interval. Null if too short.", null=True),
        "high_bps": number("The upper end.", null=True),
    },
    key=("horizon",),
)
AgreementRow = Annotated[TableRow, AGREEMENT]


def agreement(
    markouts: pd.DataFrame, edge_calls: pd.DataFrame, audit: AuditSettings
) -> pd.DataFrame:
    calls = taking_part(edge_calls).dropna(subset="source")
    used = markouts[["signal_id", "horizon", "session", "adjusted_bps"]].dropna()
    priced = matched(used, calls.assign(kind=kinds_of(calls)), "kind")
    rows = []
    for horizon in audit.horizons:
        its = priced[priced["horizon"] == horizon]
        if (its["kind"] == ALONE).all():
            continue
        agreed, bps = (its["kind"] == AGREED).astype(float), its["adjusted_bps"]
        x, y = (
            values - values.groupby(its["session"]).transform("mean") for values in (agreed, bps)
        )
        session = audit_calendar(audit).session_from(its["session"])
        gain = slope_with_interval(x.to_numpy(), y.to_numpy(), session, horizon.window)
        row = {
            "horizon": horizon,
            **dict(zip(["gain_bps", "low_bps", "high_bps"], gain, strict=True)),
        }
        for kind in _KINDS:
            own = bps[its["kind"] == kind]
            row |= {f"n_{kind}": len(own), f"{kind}_bps": own.mean()}
        rows.append(row)
    return AGREEMENT.of_rows(rows)


def kinds_of(calls: pd.DataFrame) -> np.ndarray:
    """Returns whether each call is agreed, contested or alone.

    No call is classed by one that came after its entry.
    """
    calls = calls.assign(side=signs_of(calls["direction"]).astype(int))
    firsts = calls.sort_values(["t0", "source"]).drop_duplicates([*_BET, "source"])
    place = firsts.groupby(_BET).cumcount()

    def taken_by_another(side: pd.Series) -> np.ndarray:
        # Of a side's first two sources, at least one is another.
        asking = calls[_BET].assign(side=side)
        earlier = (
            asking.merge(firsts.loc[place == n, [*_BET, "source", "t0"]], "left", _BET)
            for n in (0, 1)
        )
        found = [
            (e["t0"] <= calls["t0"].array) & (e["source"] != calls["source"].array) for e in earlier
        ]
        return np.logical_or.reduce(found)

    same, other = taken_by_another(calls["side"]), taken_by_another(-calls["side"])
    return np.select([other, same], [CONTESTED, AGREED], ALONE)


def _findings(results: Results) -> Iterator[Finding]:
    table = results.read(AGREEMENT)
    if table.empty:
        return
    sides = {"better": table["low_bps"] > 0, "worse": table["high_bps"] < 0}
    claims = [
        f"{word} at {listing(table['horizon'][at], 10)}" for word, at in sides.items() if at.any()
    ]
    answer, detail = "No evidence that agreement between sources pays.", ""
    if claims:
        answer = f"Calls on which sources agreed did {', and '.join(claims)}."
        detail = "That is a lead to test on new calls, and no verdict."
    elif table["low_bps"].isna().all():
        answer = "Too few days to tell whether agreement between sources pays."
    yield Finding("Agreement", answer, detail, tuple(map(_line, table.itertuples())))


def _line(row: AgreementRow) -> str:
    means = ", ".join(
        f"{n:,} {kind} {signed(getattr(row, f'{kind}_bps'))}"
        for kind in _KINDS
        if (n := getattr(row, f"n_{kind}"))
    )
    gain = f"; agreeing added {signed(row.gain_bps)}" if pd.notna(row.gain_bps) else ""
    ends = f" ({signed(row.low_bps)} to {signed(row.high_bps)})" if pd.notna(row.low_bps) else ""
    return f"{row.horizon}, in bps: {means}{gain}{ends}"


def _sections(results: Results) -> Iterator[Section]:
    lead = (
        "A call is agreed if another source had already taken its side on that symbol that "
        "day, and none the other. The intervals are 95% each, and hold for one look."
    )
    if findings := [*_findings(results)]:
        yield Section("agreement", "Does agreement between sources pay?", lead, findings)


ANALYSIS = Analysis(agreement, [AGREEMENT], _sections, _findings)
