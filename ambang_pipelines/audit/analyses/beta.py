"""Beta and book mix: a long book of high-beta stocks beats the benchmark in any rising market."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis, added_to, fold, when_held
from ambang_pipelines.audit.markouts.words import benchmark_name
from ambang_pipelines.audit.ranks import columns as e
from ambang_pipelines.audit.ranks.betas import with_betas
from ambang_pipelines.audit.ranks.labels import ESTIMANDS, NEGATIVE, POSITIVE, is_halved
from ambang_pipelines.audit.ranks.resampling import Estimate
from ambang_pipelines.audit.ranks.sample import Row, Sample, samples_of
from ambang_pipelines.audit.ranks.tables import STATISTICS, estimate_columns
from ambang_pipelines.audit.ranks.words import ESTIMAND_NAMES, with_intervals, with_unit
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Block
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.risk import RETURNS
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.stats.ranks import spearman
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table, flag, integer, number, text
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.wording import count, share

BETAS = Table(
    "betas",
    "One row per priced signal and horizon, with its symbol's beta as it was known at T0.",
    {
        "signal_id": text("The signal."),
        "horizon": text("How long after T0 the signal is marked."),
        "beta": number("From the 60 daily returns before T0's session, if they exist.", null=True),
        "beta_adjusted_bps": number("signed_bps less beta times the benchmark's.", null=True),
    },
    key=("signal_id", "horizon"),
    by_horizon=True,
    method=4,
)

BETA = Table(
    "beta",
    "One row per horizon, estimand and hedge, over the priced signals that have a beta.",
    {
        "hedge": text(
            "The benchmark is subtracted once (unit), or beta times (fitted). "
            "The exposure is the first markout minus the second: what beta alone earned.",
            among=["unit", "fitted", "exposure"],
        ),
        **estimate_columns(ESTIMANDS),
        "posing": flag("Significant with the unit hedge, and mostly gone with the fitted one."),
    },
    key=("horizon", "hedge", "estimand"),
    by_horizon=True,
    method=4,
)

BOOK_MIX = Table(
    "book_mix",
    "One row per horizon for the priced signals, and one for those that reach the threshold.",
    {
        "horizon": text("How long after T0 the signals are marked."),
        "scope": text("Which signals.", among=["book", "gate"]),
        "n": integer("How many they are."),
        "long_share": number("The share that is bullish.", low=0, high=1, null=True),
        "n_no_beta": integer("How many have no beta."),
        "mean_beta": number("The mean beta of the others.", null=True),
        "beta_confidence_spearman": number("Beta's rank correlation with confidence.", null=True),
        "benchmark_mean_bps": number("The benchmark's mean return over their windows.", null=True),
        "benchmark_span_bps": number("Its return from their first T0 to the last exit.", null=True),
    },
    key=("horizon", "scope"),
    by_horizon=True,
)


def beta(
    markouts: pd.DataFrame, market: Market, audit: AuditSettings, pool: Pool
) -> Sequence[pd.DataFrame]:
    samples = samples_of(with_betas(markouts, market), audit, pool)
    return (
        BETAS.stack(sample.priced for sample in samples),
        BETA.stack(map(beta_hedged, samples)),
        BOOK_MIX.stack(map(book_mix, samples)),
    )


def beta_hedged(sample: Sample) -> pd.DataFrame:
    """Returns the estimates under either hedge, over the same signals: those that have a beta."""
    fitted = sample.priced["beta_adjusted_bps"]
    hedges = sample.for_exploring().estimate(
        {
            "unit": sample.headline(where=fitted.notna().to_numpy()),
            "fitted": sample.headline(fitted),
            "exposure": sample.headline(sample.priced["adjusted_bps"] - fitted),
        }
    )
    posing = {name: _poses(unit, hedges["fitted"][name]) for name, unit in hedges["unit"].items()}
    table = sample.table(hedges).rename(columns={"variant": "hedge"})
    return table.assign(posing=table["estimand"].map(posing))


def _poses(unit: Estimate, fitted: Estimate) -> bool:
    """Returns whether hedging each beta leaves less than half of a significant result."""
    return unit.label() in (POSITIVE, NEGATIVE) and is_halved(fitted.value, unit.value)


def book_mix(sample: Sample) -> pd.DataFrame:
    """Returns how long and how exposed the priced signals are, and what the market did."""
    book = sample.priced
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


def _beta(results: Results) -> Iterator[Finding]:
    posing = results.read(BETA).query("posing")
    if posing.empty:
        return
    unit, fitted = (posing[posing["hedge"] == hedge].itertuples() for hedge in ("unit", "fitted"))
    mix = results.read(BOOK_MIX).set_index(["horizon", "scope"])
    gate, book = (mix.loc[posing["horizon"].iloc[0], scope] for scope in ("gate", "book"))
    scope, mixed = ("calls at the threshold", gate) if pd.notna(gate.mean_beta) else ("calls", book)
    yield Finding(
        "Beta",
        f"{when_held(results, posing['horizon'])}, most of the result is the market's own move.",
        f"The {scope} are {share(mixed.long_share)} long with a mean beta of "
        f"{mixed.mean_beta:.2f}, while the benchmark moved {book.benchmark_span_bps / 1e4:+.0%}. "
        "With each symbol's own beta hedged, less than half of the effect is left.",
        tuple(
            f"{one.horizon}: {ESTIMAND_NAMES[one.estimand]} "
            f"{with_unit(one.estimate, one.estimand)}; "
            f"hedged {with_intervals(other)}"
            for one, other in zip(unit, fitted, strict=True)
        ),
        "bad",
    )


def _no_beta(results: Results) -> Iterator[Finding]:
    """Yields a caution if a significant result has too few betas to be checked.

    Silence about beta must not read as a pass where most signals have none.
    """
    own = results.read(STATISTICS)
    significant = own["horizon"][own["label"].isin([POSITIVE, NEGATIVE])]
    books = results.read(BOOK_MIX).query("scope == 'book' and n_no_beta > n / 2")
    for book in books[books["horizon"].isin(significant)].head(1).itertuples():
        lean = f"the book is {share(book.long_share)} long"
        detail = (
            f"At {book.horizon}, {book.n_no_beta:,} of {count(book.n, 'priced call')} have no "
            f"beta, and {lean}. Add bars from the {RETURNS + 1} trading days before each call."
            if benchmark_name(results)
            else f"No benchmark is subtracted, and {lean}: the market's own move is in the result."
        )
        answer = "Can't tell how much of the result is the market's own move."
        yield Finding("Beta", answer, detail, tone="unknown")


def _findings(results: Results) -> list[Finding]:
    return [*_beta(results), *_no_beta(results)]


_HEDGES = fold(
    "Beta",
    BETA,
    g.HORIZON,
    e.ESTIMAND,
    g.word("Hedge", "hedge"),
    *e.ESTIMATE,
    about="The benchmark is subtracted once (unit), or beta times (fitted). The exposure is what "
    "beta alone earned. A beta takes 60 daily returns before the call.",
)
_LEAN = fold(
    "The book's lean",
    BOOK_MIX,
    g.HORIZON,
    g.word("Of", "scope"),
    g.whole("n", "n"),
    g.percent("Long", "long_share"),
    g.decimal("Mean beta", "mean_beta", ".2f"),
    g.whole("No beta", "n_no_beta"),
    g.decimal("ρ of beta and confidence", "beta_confidence_spearman", "+.3f"),
    g.decimal("Benchmark over the span, bps", "benchmark_span_bps", "+,.0f"),
)


def _folds(results: Results) -> list[Block]:
    return [*_HEDGES(results), *_LEAN(results)] if benchmark_name(results) else []


ANALYSIS = Analysis(
    beta, [BETAS, BETA, BOOK_MIX], added_to("sensitivities", _findings, _folds), _findings
)
