"""Price basis: the estimates under each adjustment and session close, and without delistings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np
import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis, added_to, fold, when_held
from ambang_pipelines.audit.markouts.marking import map_entries
from ambang_pipelines.audit.markouts.pricing import Entry, leave_each
from ambang_pipelines.audit.ranks import columns as e
from ambang_pipelines.audit.ranks.labels import ESTIMANDS, NEGATIVE, POSITIVE, is_halved
from ambang_pipelines.audit.ranks.resampling import Estimate
from ambang_pipelines.audit.ranks.sample import Sample, StudySamples, bare_row
from ambang_pipelines.audit.ranks.tables import estimate_columns
from ambang_pipelines.audit.ranks.words import ESTIMAND_NAMES, with_intervals, with_unit
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.market.adjustment import Factors
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import History
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.stamps import Floats
from ambang_pipelines.rows import TableRow
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.signals.tables import OWN_HORIZON
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table, flag, integer, number, text
from ambang_pipelines.study.bars import PriceBasis
from ambang_pipelines.study.horizons import Horizon, fixed
from ambang_pipelines.wording import listing

PRICE_BASIS = Table(
    "price_basis",
    "One row per horizon, estimand and pricing choice, with all other choices as the study's.",
    {
        "choice": text("What varies.", among=["adjustment", "session_close", "terminal_prints"]),
        "variant": text("The option taken."),
        "in_use": flag("The study itself takes this option."),
        **estimate_columns(ESTIMANDS),
        "shift": number("This estimate minus the study's own.", null=True),
        "n_changed": integer("Signals whose return differs from the study's own.", null=True),
        "note": text("Why the given prices don't allow this option, if so.", null=True),
    },
    key=("horizon", "choice", "variant", "estimand"),
    by_horizon=True,
    method=4,
)
BasisRow = Annotated[TableRow, PRICE_BASIS]

_CAUSES = {
    "session_close": "which price counts as the close",
    "terminal_prints": "symbols that stopped trading",
}
_NOT_AT_OWN = "This does not apply to a trade, which ends by its own terms."

# The long side's adjusted return of every entry, by variant and horizon.
Repriced = Mapping[tuple[str, str], Floats]


@dataclass(frozen=True)
class Option:
    """One way to price. `note` says why the given prices don't allow it."""

    choice: str
    variant: str
    in_use: bool = False
    note: str | None = None

    @property
    def needs_bars(self) -> bool:
        return not (self.in_use or self.note or self.choice == "terminal_prints")


def price_basis(
    samples: StudySamples, entries: pd.DataFrame, market: Market, horizons: Sequence[Horizon]
) -> pd.DataFrame:
    ways = options(
        market.bars.prices,
        market.conventions,
        has_actions=bool(market.factors),
        has_daily_bars=market.daily_bars is not None,
    )
    variants = [way.variant for way in ways if way.needs_bars]
    repriced = reprice(entries, variants, fixed(horizons), market)
    return PRICE_BASIS.stack(compare_options(sample, ways, repriced) for sample in samples)


def options(
    prices: PriceBasis, conventions: Conventions, *, has_actions: bool, has_daily_bars: bool
) -> list[Option]:
    """Returns every option, with the study's own marked."""
    given = {
        "raw": None,
        "split_adjusted": "The bars come adjusted for splits.",
        "adjusted": "The bars come adjusted for splits and dividends.",
    }[prices]
    unlisted = None if has_actions else "No listed split or dividend moves these prices."
    by_minute = conventions.resolution == "minute"
    close = conventions.session_close if by_minute else "official"
    no_minutes = None if by_minute else "The bars are daily."
    no_days = None if has_daily_bars or not by_minute else "There is no [daily_bars] section."
    if conventions.is_intraday and not by_minute:
        close, no_minutes = "last_regular_minute", "This takes one-minute bars."
        no_days = no_minutes
    return [
        Option("adjustment", "unadjusted", note=given or unlisted),
        Option("adjustment", "split_only", note=given if prices == "adjusted" else unlisted),
        Option("adjustment", "total_return", in_use=True),
        Option("session_close", "closing_minute", close == "closing_minute", no_minutes),
        Option("session_close", "last_regular_minute", close == "last_regular_minute", no_minutes),
        Option("session_close", "official", close == "official", no_days),
        Option("terminal_prints", "included", in_use=True),
        Option("terminal_prints", "excluded"),
    ]


def compare_options(sample: Sample, ways: list[Option], repriced: Repriced) -> pd.DataFrame:
    """Returns each option's estimates, beside the study's own."""
    if sample.horizon.is_own:
        ways = [replace(way, note=_NOT_AT_OWN) if way.needs_bars else way for way in ways]
    own = sample.markouts["adjusted_bps"].to_numpy()
    returns = {way: _returns(sample, way, repriced) for way in ways if not way.note}
    changed = {
        way: int((~np.isclose(bps, own, rtol=0, atol=1e-6, equal_nan=True)).sum())
        for way, bps in returns.items()
    }
    estimates = _estimates(sample, {way: bps for way, bps in returns.items() if changed[way]})

    rows = (
        vars(way)
        | (bare_row(sample.horizon, name) if way.note else sample.row(name, found))
        | {"n_changed": changed.get(way)}
        for way in ways
        for name, found in estimates.get(way, sample.own).items()
    )
    return sample.with_shifts(pd.DataFrame(rows))


def _returns(sample: Sample, way: Option, repriced: Repriced) -> Floats:
    markouts = sample.markouts
    if way.needs_bars:
        d = signs_of(markouts["direction"])
        return d * repriced[way.variant, sample.horizon] + 0.0
    left_out = (markouts["status"] == "terminal_print") & (way.variant == "excluded")
    return markouts["adjusted_bps"].mask(left_out).to_numpy()


def _estimates(sample: Sample, returns: dict[Option, Floats]) -> dict[Option, dict[str, Estimate]]:
    """Returns each option's estimates.

    Options that price the study's own rows share its draws. Any other has its own.
    """
    same_rows = {
        way: sample.headline(bps[sample.is_priced])
        for way, bps in returns.items()
        if np.array_equal(~np.isnan(bps), sample.is_priced)
    }
    return sample.estimate(same_rows) | {
        way: replace(sample, markouts=sample.markouts.assign(adjusted_bps=bps)).own
        for way, bps in returns.items()
        if way not in same_rows
    }


def reprice(
    entries: pd.DataFrame, variants: Sequence[str], horizons: Sequence[Horizon], market: Market
) -> Repriced:
    """Returns the entries' returns under each variant.

    Each variant is an adjustment or a session close to take in place of the study's.
    """
    if not (variants and horizons):
        return {}
    task = partial(_reprice_symbol, variants=variants, horizons=horizons)
    found = map_entries(entries, task, market.conventions, market.map_symbols)
    if OWN_HORIZON not in entries:
        return found
    return {(way, at): bps[entries[OWN_HORIZON] == at] for (way, at), bps in found.items()}


def _reprice_symbol(
    entry: Entry,
    stock: History,
    benchmark: History,
    variants: Sequence[str],
    horizons: Sequence[Horizon],
) -> Repriced:
    found: dict[tuple[str, str], Floats] = {}
    for variant in variants:
        histories = _under(variant, stock), _under(variant, benchmark)
        marked = leave_each(entry, horizons, *histories)
        for horizon, bps in zip(horizons, marked.stock_bps - marked.benchmark_bps, strict=True):
            found[variant, horizon] = bps
    return found


def _under(variant: str, history: History) -> History:
    match variant:
        case "unadjusted":
            return replace(history, factors=Factors.none())
        case "split_only":
            return replace(history, factors=history.factors.splits_only())
        case "closing_minute" | "last_regular_minute" | "official":
            return replace(history, conventions=replace(history.conventions, session_close=variant))
    raise ValueError(f"{variant} is no way to price.")


def _pricing(results: Results) -> Iterator[Finding]:
    """Yields a caution if a convention as good as the study's halves a significant result."""
    table = results.read(PRICE_BASIS).query("choice != 'adjustment'")
    own = table[table["in_use"]].drop_duplicates(["horizon", "estimand"])
    own = own.loc[own["label"].isin([POSITIVE, NEGATIVE]), ["horizon", "estimand", "estimate"]]
    both = table.merge(own.rename(columns={"estimate": "own"}))
    halved = both[is_halved(both["estimate"], both["own"])]
    if len(halved):
        causes = listing(_CAUSES[choice] for choice in halved["choice"].unique())
        yield Finding(
            "Pricing",
            f"{when_held(results, halved['horizon'])}, most of the result depends on {causes}.",
            numbers=tuple(
                f"{row.horizon}: {ESTIMAND_NAMES[row.estimand]} "
                f"{with_unit(row.own, row.estimand)}; "
                f"with {row.choice} {row.variant}, {with_intervals(row)}"
                for row in halved.itertuples()
            ),
            tone="bad",
        )


def _choice(row: BasisRow) -> str:
    """Returns the choice in words that also fit a market with no regular hours."""
    variant = row.variant.replace("last_regular_minute", "the minute before")
    return f"{row.choice}: {variant}".replace("_", " ") + (" (in use)" if row.in_use else "")


_WAYS = fold(
    "Other ways to price",
    PRICE_BASIS,
    g.HORIZON,
    e.ESTIMAND,
    g.GridColumn("Choice", _choice, "word"),
    *e.ESTIMATE,
    about="One choice varies at a time. An option that these prices don't allow is undefined.",
)


ANALYSIS = Analysis(
    price_basis, [PRICE_BASIS], added_to("sensitivities", _pricing, _WAYS), _pricing
)
