"""Other anchors: the markouts had the clock started at the decision, the ingestion or the fill."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis, added_to, fold
from ambang_pipelines.audit.cells import require_columns
from ambang_pipelines.audit.ids import joined
from ambang_pipelines.audit.markouts.chain import equity_signals, reprice_signals
from ambang_pipelines.audit.ranks import columns as e
from ambang_pipelines.audit.ranks.labels import ESTIMANDS_AND_MEAN
from ambang_pipelines.audit.ranks.resampling import Average
from ambang_pipelines.audit.ranks.sample import Sample, samples_of
from ambang_pipelines.audit.ranks.tables import estimate_columns
from ambang_pipelines.display import grids as g
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.market import Market
from ambang_pipelines.signals.read import anchor_times
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.table import Table, integer, number, text
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.scopes import CUTS, RESAMPLING, THRESHOLD
from ambang_pipelines.study.settings import Study
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import count

FILL = "fill"


ANCHORS = Table(
    "anchors",
    "One row per other time column, horizon and estimand, with T0 taken from that time.",
    {
        "anchor": text('The column, or "fill" for the first position matched to each signal.'),
        **estimate_columns([*ESTIMANDS_AND_MEAN, "minus_posted_bps"]),
        "from_posted": number("The same signals' estimate with T0 from posted_at.", null=True),
        "n_unjoined": integer("Signals that have no such time."),
        "n_unpriced": integer("Those that have one, and lack a price from it or from posted_at."),
    },
    key=("horizon", "anchor", "estimand"),
    method=4,
)

LATENCIES = Table(
    "latencies",
    "One row per pair of time columns, with the delay from the one to the other.",
    {
        "since": text("The column that comes first: posted_at, then the anchors as listed."),
        "until": text("The other."),
        "n": integer("Signals that have both times."),
        "n_unjoined": integer("Those that lack either."),
        "n_negative": integer("Those whose second time is the earlier one."),
        "median_seconds": number("The median delay.", null=True),
        "p90_seconds": number("Nine in ten are no longer than this.", null=True),
        "max_seconds": number("The longest.", null=True),
    },
    key=("since", "until"),
)


def anchors(
    markouts: pd.DataFrame,
    signals: pd.DataFrame,
    market: Market,
    settings: Study,
    audit: AuditSettings,
    pool: Pool,
    positions: pd.DataFrame | None = None,
) -> Sequence[pd.DataFrame]:
    equities = equity_signals(signals)
    times, samples = _anchor_times(settings, equities, positions), samples_of(markouts, audit, pool)
    frames = []
    for anchor, time in times.items():
        moved = equities.assign(posted_at=time)[time.notna()]
        priced = reprice_signals(moved, market, audit.horizons, audit)
        frames += [anchored(s, anchor, priced[priced["horizon"] == s.horizon]) for s in samples]
    delays = latencies({"posted_at": equities["posted_at"]} | times)
    warn(*early_anchor_warnings(delays))
    return ANCHORS.stack(frames), delays


def anchored(sample: Sample, anchor: str, markouts: pd.DataFrame) -> pd.DataFrame:
    """Returns the estimates from `anchor`, over the signals that are priced from posted_at too.

    `markouts` are those of the sample's horizon from the anchor, for the signals that have one.
    """
    posted = sample.markouts.rename(columns={"adjusted_bps": "posted_bps"})
    both = joined(markouts, posted, "posted_bps")
    moved = replace(sample, markouts=both.dropna(subset=["adjusted_bps", "posted_bps"]))
    change = Average(moved.priced["adjusted_bps"] - moved.priced["posted_bps"])
    found = moved.estimate(
        {
            "anchor": moved.estimands() | {"minus_posted_bps": change},
            "posted": moved.estimands("posted_bps"),
        }
    )
    table = moved.table({anchor: found["anchor"]})
    return table.assign(
        from_posted=table["estimand"].map({name: e.value for name, e in found["posted"].items()}),
        anchor=anchor,
        n_unjoined=len(sample.markouts) - len(markouts),
        n_unpriced=len(markouts) - len(moved.priced),
    )


def latencies(times: Mapping[str, pd.Series]) -> pd.DataFrame:
    """Returns the delay between each two time columns of the same signals."""
    rows = []
    for since, until in combinations(times, 2):
        seconds = (times[until] - times[since]).dt.total_seconds()
        rows.append(
            {
                "since": since,
                "until": until,
                "n": seconds.count(),
                "n_unjoined": seconds.isna().sum(),
                "n_negative": (seconds < 0).sum(),
                "median_seconds": seconds.median(),
                "p90_seconds": seconds.quantile(0.9),
                "max_seconds": seconds.max(),
            }
        )
    return pd.DataFrame(rows)


def early_anchor_warnings(table: pd.DataFrame) -> list[str]:
    """Returns a warning for each anchor of `latencies` that comes before the call was posted."""
    return [
        f'"{row["until"]}" is earlier than posted_at for {count(row["n_negative"], "call")}. '
        "Markouts from it may hold moves that no reader of the call could have traded."
        for row in table.to_dict("records")
        if row["since"] == "posted_at" and row["n_negative"]
    ]


def _anchor_times(
    study: Study, signals: pd.DataFrame, positions: pd.DataFrame | None
) -> dict[str, pd.Series]:
    """Returns each anchor's time for each signal. With positions, the first fill is one more."""
    built_in = ["posted_at", FILL] if study.positions else ["posted_at"]
    names = [name for name in study.audit.anchors if name not in built_in]
    require_columns(signals, names, "anchors under [audit]")
    times = {name: _parse(study, signals, name) for name in names}
    if positions is not None:
        first_fill = positions.groupby("signal_id")["opened_at"].min()
        times[FILL] = first_fill.reindex(signals["signal_id"]).set_axis(signals.index)
    return times


def _parse(study: Study, signals: pd.DataFrame, name: str) -> pd.Series:
    """Returns the column's times, read as posted_at is. A cell that gives none is not joined."""
    calendar, parsed = audit_calendar(study.audit), anchor_times(study, signals, name)
    column = parsed.column
    first, last = (pd.Timestamp(stamp, tz="UTC") for stamp in calendar.opens[[0, -1]])
    outside = (parsed.values < first) | (parsed.values >= last)
    faults = parsed.reasons.mask(outside, f"is outside the {calendar.name} calendar").dropna()
    if len(faults):
        row = faults.index[0]
        warn(
            f'The anchor "{name}" can\'t be read for {count(len(faults), "call")}, counted as '
            f'not joined. {column.place(row)}: "{column.text[row][:80]}" {faults[row]}.'
        )
    return parsed.values.mask(outside)


_ESTIMATES = fold(
    "Other anchors",
    ANCHORS,
    g.text("Anchor", "anchor"),
    g.HORIZON,
    e.ESTIMAND,
    *e.ESTIMATE,
    g.whole("No time", "n_unjoined"),
    about="The same calls, entered from another time than posted_at.",
    if_empty="Other anchors: none is named. Set anchors under [audit] to mark from another time.",
)
_DELAYS = fold(
    "Latencies",
    LATENCIES,
    g.text("From", "since"),
    g.text("To", "until"),
    g.whole("n", "n"),
    g.whole("Out of order", "n_negative"),
    g.decimal("Median, s", "median_seconds", ",.1f"),
    g.decimal("90th percentile, s", "p90_seconds", ",.1f"),
    g.decimal("Longest, s", "max_seconds", ",.1f"),
)


ANALYSIS = Analysis(
    anchors,
    [ANCHORS, LATENCIES],
    added_to("sensitivities", _ESTIMATES, _DELAYS),
    applies=lambda study: study.audit.anchors or study.positions,
    scopes=[THRESHOLD, RESAMPLING, CUTS],
)
