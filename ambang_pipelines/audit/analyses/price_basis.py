"""Price basis: the estimates under each adjustment and session close, and without delistings."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ambang_pipelines.audit.analyses.repricing import Repriced
from ambang_pipelines.audit.ranks.resampling import Estimate
from ambang_pipelines.audit.ranks.sample import Row, Sample, bare_row
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.stamps import Floats
from ambang_pipelines.study.bars import PriceBasis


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


def options(
    prices: PriceBasis, conventions: Conventions, *, has_actions: bool, has_daily_bars: bool
) -> list[Option]:
    """Every option, with the study's own marked."""
    fixed = {
        "raw": None,
        "split_adjusted": "The bars come adjusted for splits.",
        "adjusted": "The bars come adjusted for splits and dividends.",
    }[prices]
    unlisted = None if has_actions else "No listed split or dividend moves these prices."
    by_minute = conventions.resolution == "minute"
    close = conventions.session_close if by_minute else "official"
    no_minutes = None if by_minute else "The bars are daily."
    no_days = None if has_daily_bars or not by_minute else "There is no [daily_bars] section."
    return [
        Option("adjustment", "unadjusted", note=fixed or unlisted),
        Option("adjustment", "split_only", note=fixed if prices == "adjusted" else unlisted),
        Option("adjustment", "total_return", in_use=True),
        Option("session_close", "closing_minute", close == "closing_minute", no_minutes),
        Option("session_close", "last_regular_minute", close == "last_regular_minute", no_minutes),
        Option("session_close", "official", close == "official", no_days),
        Option("terminal_prints", "included", in_use=True),
        Option("terminal_prints", "excluded"),
    ]


def price_basis(sample: Sample, ways: list[Option], repriced: Repriced) -> pd.DataFrame:
    """Each option's estimates, beside the study's own."""
    own = sample.markouts["adjusted_bps"].to_numpy()
    returns = {way: _returns(sample, way, repriced) for way in ways if not way.note}
    changed = {
        way: int((~np.isclose(bps, own, rtol=0, atol=1e-6, equal_nan=True)).sum())
        for way, bps in returns.items()
    }
    estimates = _estimates(sample, {way: bps for way, bps in returns.items() if changed[way]})

    rows: list[Row] = []
    for way in ways:
        for name, found in estimates.get(way, sample.own).items():
            row = bare_row(sample.horizon, name) if way.note else sample.row(name, found)
            shift = row["estimate"] - sample.own[name].value
            rows.append(vars(way) | row | {"shift": shift, "n_changed": changed.get(way)})
    return pd.DataFrame(rows)


def _returns(sample: Sample, way: Option, repriced: Repriced) -> Floats:
    markouts = sample.markouts
    if way.needs_bars:
        bps = repriced.adjusted_bps[way.variant, sample.horizon]
        return bps.reindex(markouts["signal_id"]).to_numpy()
    left_out = (markouts["status"] == "terminal_print") & (way.variant == "excluded")
    return markouts["adjusted_bps"].mask(left_out).to_numpy()


def _estimates(sample: Sample, returns: dict[Option, Floats]) -> dict[Option, dict[str, Estimate]]:
    """Options that price the study's own rows share its draws. Any other has its own."""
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
