"""The log's own outcomes against the moves that Ambang found.

An outcome may be the call's result or the move of the price, so both are tried. Only signs are
compared. Where the study's horizons leave over one in twenty unexplained, the neighbouring readings
are tried too, and one is named if it explains nine in ten, and clearly more.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ambang_pipelines.audit.reading.claims import in_bps, logged_numbers
from ambang_pipelines.audit.reading.neighbours import Reading, as_read, neighbours
from ambang_pipelines.audit.reading.tables import (
    FEWEST_CALLS,
    FITS,
    GAP,
    OF_OUTCOMES,
    Check,
    gap_checks,
)
from ambang_pipelines.market.market import Market
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.signals.tables import OUTCOME
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.wording import share, signed_percent

_SETTLED, _CLEARLY_MORE = 0.95, 0.05
# After a neighbour that fits this well, no other is priced.
_EXACT = 0.98
# Fees and a little delay turn the sign of small results.
_MOSTLY = 0.75


@dataclass(frozen=True, eq=False)
class _Fit:
    """`claims` are the outcomes, on each call's own side."""

    reading: Reading
    claims: pd.Series
    n: int
    agreement: float

    @classmethod
    def of(cls, reading: Reading, claims: pd.Series) -> "_Fit":
        products = (claims * reading.bps).dropna()
        products = products[products != 0]
        return cls(reading, claims, len(products), (products > 0).sum() / max(len(products), 1))

    def row(self) -> Check:
        return Check(OF_OUTCOMES, self.reading.words, self.n, self.agreement if self.n else None)


def outcome_checks(
    calls: pd.DataFrame,
    markouts: pd.DataFrame,
    market: Market,
    horizons: Sequence[Horizon],
    audit: AuditSettings,
) -> list[Check]:
    """Returns the checks of the outcomes that these calls state. They are indexed by signal_id."""
    if OUTCOME not in calls or calls[OUTCOME].isna().all():
        return []
    as_results = logged_numbers(calls)
    as_moves = as_results * signs_of(calls["direction"])
    readings = as_read(calls, markouts)
    fits = [_Fit.of(reading, claims) for claims in (as_results, as_moves) for reading in readings]
    own = max(fits, key=lambda fit: (fit.n >= FEWEST_CALLS, fit.agreement), default=None)
    if own is None or not own.n:
        text = "None of its outcomes could be compared: that takes a sign, and a priced call."
        return [Check(OF_OUTCOMES, "any", 0, text=text)]

    tried: list[Reading] = []
    if own.agreement < _SETTLED and own.n >= FEWEST_CALLS:
        for reading in neighbours(calls, markouts, market, horizons, audit):
            tried.append(reading)
            fit = _best_neighbour([reading], as_results, as_moves, own)
            if fit and fit.agreement >= _EXACT:
                break
    rival = _best_neighbour(tried, as_results, as_moves, own)
    if rival:
        own = max((fit for fit in fits if fit.claims is rival.claims), key=lambda f: f.agreement)
    best = rival or own
    return [
        _conclusion(own, rival),
        *(_Fit.of(r, best.claims).row() for r in [*readings, *tried] if r is not best.reading),
        *(_gap(best, own, calls) if best.agreement >= _MOSTLY else []),
    ]


def _best_neighbour(
    tried: Sequence[Reading], as_results: pd.Series, as_moves: pd.Series, own: _Fit
) -> _Fit | None:
    """Returns the first of the neighbours that fit about best, if any fits."""
    fits = [_Fit.of(reading, as_results) for reading in tried]
    fits += [_Fit.of(reading, as_moves) for reading in tried if not reading.is_opposite]
    least = max(FITS, min(own.agreement + _CLEARLY_MORE, 1))
    fits = [fit for fit in fits if fit.n >= FEWEST_CALLS and fit.agreement >= least]
    top = max((fit.agreement for fit in fits), default=0)
    return next((fit for fit in fits if fit.agreement >= top - 0.01), None)


def _conclusion(own: _Fit, rival: _Fit | None) -> Check:
    said = (
        f"Its outcomes agree with {own.reading.words} in {share(own.agreement)} of {own.n:,} calls"
    )
    if rival:
        text = (
            f"{said}, and in {share(rival.agreement)} with {rival.reading.words}. "
            f"{rival.reading.remedy}"
        )
        # To score itself from an earlier price, a log need not have been misread.
        return replace(rival.row(), in_doubt=rival.reading.follower is None, text=text)
    if own.agreement >= _MOSTLY or own.n < FEWEST_CALLS:
        return replace(own.row(), text=f"{said}.")
    text = f"{said}. No other horizon, zone or side fits them: check the symbols and the times."
    return replace(own.row(), in_doubt=True, text=text)


def _gap(best: _Fit, own: _Fit, calls: pd.DataFrame) -> list[Check]:
    """Returns what the log claims beside what a follower got, and where the gap comes from."""
    follower = best.reading.follower
    parts = pd.DataFrame(
        {"claimed": best.claims, "follower": own.reading.bps if follower is None else follower}
    )
    claimed = in_bps(best.claims, best.reading.bps.reindex(calls.index), calls)
    if claimed is None or follower is None:
        right = (parts > 0).sum() / parts.count()
        text = (
            f"By its outcomes {share(right['claimed'])} of the calls were right, and for a "
            f"follower {share(right['follower'])}."
        )
        return [Check(GAP, "right", int(parts["claimed"].count()), text=text)]
    fitted = best.reading.bps
    parts = parts.assign(claimed=claimed, delay=fitted - follower, fees=fitted - claimed).dropna()
    mean = parts.mean()
    text = (
        f"It claims {signed_percent(mean['claimed'])} a call. A follower's simple average is "
        f"{signed_percent(mean['follower'])} before costs: {signed_percent(-mean['delay'])} from "
        f"delay, and {signed_percent(mean['fees'])} from its fees or other prices."
    )
    return gap_checks(parts, text)
