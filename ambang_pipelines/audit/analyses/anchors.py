"""Other anchors: the markouts had the clock started at the decision, the ingestion or the fill."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import pandas as pd

from ambang_pipelines.audit.ranks.resampling import Average
from ambang_pipelines.audit.ranks.sample import Sample
from ambang_pipelines.wording import count

FILL = "fill"


def anchored(sample: Sample, anchor: str, markouts: pd.DataFrame) -> pd.DataFrame:
    """The estimates from `anchor`, over the signals that are priced from posted_at too.

    `markouts` are those of the sample's horizon from the anchor, for the signals that have one.
    """
    posted = sample.markouts.set_index("signal_id")["adjusted_bps"]
    both = markouts.assign(posted_bps=posted.reindex(markouts["signal_id"]).to_numpy())
    moved = replace(sample, markouts=both.dropna(subset=["adjusted_bps", "posted_bps"]))
    change = Average(moved.priced["adjusted_bps"] - moved.priced["posted_bps"])
    found = moved.estimate(
        {
            "anchor": moved.estimands() | {"minus_posted_bps": change},
            "posted": moved.estimands("posted_bps"),
        }
    )
    from_posted = {name: each.value for name, each in found["posted"].items()}
    return pd.DataFrame(
        moved.row(name, each) | {"from_posted": from_posted.get(name)}
        for name, each in found["anchor"].items()
    ).assign(
        anchor=anchor,
        n_unjoined=len(sample.markouts) - len(markouts),
        n_unpriced=len(markouts) - len(moved.priced),
    )


def latencies(times: Mapping[str, pd.Series]) -> pd.DataFrame:
    """The delay between each two time columns of the same signals."""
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
    """Anchors of the `latencies` table that come before the call was posted."""
    return [
        f'"{row["until"]}" is earlier than posted_at for {count(row["n_negative"], "signal")}. '
        "Markouts from it may hold moves that no reader of the signal could have traded."
        for row in table.to_dict("records")
        if row["since"] == "posted_at" and row["n_negative"]
    ]
