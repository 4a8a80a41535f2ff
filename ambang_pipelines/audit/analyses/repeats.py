"""Repeats: is the answer one about signals, or about bets that were posted many times?"""

from collections.abc import Iterator

import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis, added_to, fold, when_held
from ambang_pipelines.audit.ranks import columns as e
from ambang_pipelines.audit.ranks.labels import ESTIMANDS, GATE_MEAN, RHO
from ambang_pipelines.audit.ranks.resampling import Average, Rho
from ambang_pipelines.audit.ranks.sample import Sample, StudySamples
from ambang_pipelines.audit.ranks.tables import estimate_columns
from ambang_pipelines.audit.ranks.words import with_unit
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table, flag, number, text
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import listing

TRIPWIRE = 0.02
VARIANTS = ("all_rows", "earliest_row", "cluster_means")

REPEATS = Table(
    "repeats",
    "One row per horizon, estimand and way of counting the signals of one cluster.",
    {
        "variant": text("What is counted.", among=VARIANTS),
        **estimate_columns(ESTIMANDS),
        "shift": number("This estimate minus that of all rows.", null=True),
        "tripped": flag("ρ shifts by more than 0.02: signals and bets give different answers."),
    },
    key=("horizon", "variant", "estimand"),
    by_horizon=True,
    method=4,
)


def repeats(samples: StudySamples) -> pd.DataFrame:
    table = REPEATS.stack(map(count_repeats, samples))
    warn(*tripwire_warnings(table))
    return table


def count_repeats(sample: Sample) -> pd.DataFrame:
    """Returns the estimates over all rows, over each cluster's earliest row, and over its means."""
    variants = dict.fromkeys(VARIANTS, sample.own)
    if not sample.priced["cluster_id"].is_unique:
        variants |= sample.estimate(_once_each(sample))
    table = sample.with_shifts(sample.table(variants))
    return table.assign(tripped=(table["estimand"] == RHO) & (table["shift"].abs() > TRIPWIRE))


def _once_each(sample: Sample) -> dict[str, dict[str, Rho | Average]]:
    in_order = sample.priced.sort_values(["t0", "posted_at", "signal_id"])
    earliest = ~in_order.duplicated("cluster_id").sort_index().to_numpy()
    means = in_order.groupby("cluster_id")[["confidence", "adjusted_bps"]].transform("mean")
    # The mean of equal confidences must stay equal to them, to pass the same gate.
    confidence, bps = means["confidence"].sort_index().round(12), means["adjusted_bps"].sort_index()
    gated = earliest & (confidence.to_numpy() >= sample.audit.gate)
    return {
        "earliest_row": sample.headline(where=earliest),
        "cluster_means": {RHO: Rho(confidence, bps, earliest), GATE_MEAN: Average(bps, gated)},
    }


def tripwire_warnings(table: pd.DataFrame) -> list[str]:
    """Returns one warning for all the horizons of `repeats` at which the wire is tripped."""
    horizons = table["horizon"][table["tripped"]].unique()
    message = (
        f"At {listing(horizons)}, the rank correlation of confidence and return moves by over "
        f"{TRIPWIRE} if a repeated call counts once. The repeats table has both figures."
    )
    return [message] if len(horizons) else []


def _repeats(results: Results) -> Iterator[Finding]:
    table = results.read(REPEATS)
    tripped = table["horizon"][table["tripped"]].unique()
    rho = table[table["estimand"] == RHO].set_index(["horizon", "variant"])["estimate"]
    if len(tripped):
        yield Finding(
            "Repeats",
            f"{when_held(results, tripped)}, how well confidence ranks the calls depends on "
            "whether a repeated call counts once.",
            f"Calls that repeat one bet move ρ by more than {TRIPWIRE}.",
            tuple(
                f"{horizon}: all rows {with_unit(rho[horizon, 'all_rows'], RHO)}, "
                f"earliest of each cluster {with_unit(rho[horizon, 'earliest_row'], RHO)}, "
                f"cluster means {with_unit(rho[horizon, 'cluster_means'], RHO)}"
                for horizon in tripped
            ),
            "unknown",
        )


_COUNTS = fold(
    "Repeats of one bet",
    REPEATS,
    g.HORIZON,
    e.ESTIMAND,
    g.word("Counting", "variant"),
    *e.ESTIMATE,
    about="Calls on one symbol, day and side that arrive together form a cluster.",
)


ANALYSIS = Analysis(repeats, [REPEATS], added_to("sensitivities", _repeats, _COUNTS), _repeats)
