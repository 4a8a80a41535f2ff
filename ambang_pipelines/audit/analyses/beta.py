"""Beta and book mix: a long book of high-beta stocks beats the benchmark in any rising market."""

import numpy as np
import pandas as pd

from ambang_pipelines.audit.analyses.repricing import Repriced
from ambang_pipelines.audit.ranks.labels import NEGATIVE, POSITIVE
from ambang_pipelines.audit.ranks.resampling import Estimate
from ambang_pipelines.audit.ranks.sample import Row, Sample
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.stats.ranks import spearman


def betas(sample: Sample, repriced: Repriced) -> pd.DataFrame:
    """Each priced signal's beta, and its markout against β · S."""
    priced = sample.priced
    beta = repriced.signals["beta"].reindex(priced["signal_id"]).to_numpy()
    d = priced["direction"].map(DIRECTIONS).to_numpy(float)
    hedged = priced["signed_bps"] - d * beta * priced["benchmark_bps"]
    return priced[["signal_id", "horizon"]].assign(beta=beta, beta_adjusted_bps=hedged)


def beta_hedged(sample: Sample, repriced: Repriced) -> pd.DataFrame:
    """The estimates under either hedge, over the same signals: those that have a beta."""
    fitted = betas(sample, repriced)["beta_adjusted_bps"]
    hedges = sample.for_exploring().estimate(
        {
            "unit": sample.headline(where=fitted.notna().to_numpy()),
            "fitted": sample.headline(fitted),
            "exposure": sample.headline(sample.priced["adjusted_bps"] - fitted),
        }
    )
    return pd.DataFrame(
        sample.row(name, found)
        | {"hedge": hedge, "posing": _poses(hedges["unit"][name], hedges["fitted"][name])}
        for hedge, estimates in hedges.items()
        for name, found in estimates.items()
    )


def _poses(unit: Estimate, fitted: Estimate) -> bool:
    """A significant result of which less than half is left once each beta is hedged."""
    return unit.label() in (POSITIVE, NEGATIVE) and fitted.value / unit.value < 0.5


def book_mix(sample: Sample, repriced: Repriced) -> pd.DataFrame:
    """How long, and how exposed, the priced signals are, and what the market did meanwhile."""
    book = sample.priced.join(repriced.signals, on="signal_id")
    scopes = {"book": book, "gate": book[sample.gated]}
    return pd.DataFrame(
        {"horizon": sample.horizon, "scope": scope, **_mix(rows)} for scope, rows in scopes.items()
    )


def _mix(rows: pd.DataFrame) -> Row:
    known = rows.dropna(subset="beta")
    return {
        "n": len(rows),
        "long_share": (rows["direction"] == "BULLISH").mean(),
        "n_no_beta": len(rows) - len(known),
        "mean_beta": known["beta"].mean(),
        "beta_confidence_spearman": spearman(known["confidence"], known["beta"]),
        "benchmark_mean_bps": rows["benchmark_bps"].mean(),
        "benchmark_span_bps": _benchmark_span_bps(rows) if len(rows) else np.nan,
    }


def _benchmark_span_bps(rows: pd.DataFrame) -> float:
    first, last = rows.loc[rows["t0"].idxmin()], rows.loc[rows["exit_at"].idxmax()]
    end = last["benchmark_t0_price"] * (1 + last["benchmark_bps"] / 1e4)
    return float(1e4 * (end / first["benchmark_t0_price"] - 1))
