"""Repeats: is the answer one about signals, or about bets that were posted many times?"""

import pandas as pd

from ambang_pipelines.audit.ranks.labels import GATE_MEAN, RHO
from ambang_pipelines.audit.ranks.resampling import Average, Rho
from ambang_pipelines.audit.ranks.sample import Sample
from ambang_pipelines.wording import listing

TRIPWIRE = 0.02


def repeats(sample: Sample) -> pd.DataFrame:
    """The estimates over all rows, over each cluster's earliest row, and over its means."""
    priced = sample.priced
    in_order = priced.sort_values(["t0", "posted_at", "signal_id"])
    earliest = ~in_order.duplicated("cluster_id").sort_index().to_numpy()
    means = in_order.groupby("cluster_id")[["confidence", "adjusted_bps"]].transform("mean")
    # The mean of equal confidences must stay equal to them, to pass the same gate.
    confidence, bps = means["confidence"].sort_index().round(12), means["adjusted_bps"].sort_index()
    passes = confidence.to_numpy() >= sample.audit.gate

    variants = {"all_rows": sample.own}
    if earliest.all():
        variants |= {"earliest_row": sample.own, "cluster_means": sample.own}
    else:
        of_means: dict[str, Rho | Average] = {
            RHO: Rho(confidence, bps, earliest),
            GATE_MEAN: Average(bps, earliest & passes),
        }
        variants |= sample.estimate(
            {"earliest_row": sample.headline(where=earliest), "cluster_means": of_means}
        )
    table = pd.DataFrame(
        sample.row(name, found)
        | {"variant": variant, "shift": found.value - sample.own[name].value}
        for variant, estimates in variants.items()
        for name, found in estimates.items()
    )
    return table.assign(tripped=(table["estimand"] == RHO) & (table["shift"].abs() > TRIPWIRE))


def tripwire_warnings(table: pd.DataFrame) -> list[str]:
    """One warning for all the horizons of `repeats` at which the wire is tripped."""
    horizons = table["horizon"][table["tripped"]].unique()
    message = (
        f"At {listing(horizons)}, ρ shifts by more than {TRIPWIRE} when each cluster counts once: "
        "per signal and per bet, the estimands differ. The repeats table has both."
    )
    return [message] if len(horizons) else []


def cluster_profile(markouts: pd.DataFrame) -> pd.DataFrame:
    """How many clusters there are of each size, from any one horizon's markouts."""
    clusters = markouts.groupby("cluster_id")["confidence"].agg(["size", "sum", "min", "max"])
    sizes = (
        clusters.assign(mixed=clusters["min"] != clusters["max"])
        .groupby("size")
        .agg(n_clusters=("sum", "size"), n_mixed=("mixed", "sum"), mean_confidence=("sum", "sum"))
        .reset_index()
    )
    n_signals = sizes["size"] * sizes["n_clusters"]
    return sizes.assign(
        n_signals=n_signals,
        share=n_signals / len(markouts),
        mean_confidence=sizes["mean_confidence"] / n_signals,
    )
