"""What a source's matured calls teach: its best gate, and its chance of being right.

1. A call has matured once the session of its exit is over. So what is learned for a session comes
   from earlier ones alone.
2. The best gate has the highest Σ net / √Σ net² over the calls at or above it, where net is the
   adjusted return less the cost. The mean would favour the emptiest gate, and the sum any calls
   that broke even by luck.
3. The chance of being right is the isotonic regression of hits on confidence. Such a fit runs to
   0 and 1 at its ends, so each end is first given 50 more calls at the source's own hit rate.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ambang_pipelines.audit.advice.tables import (
    RECALIBRATION,
    RECALIBRATION_SCORES,
    THRESHOLDS,
    WALK_FORWARD,
)
from ambang_pipelines.audit.edge.calls import taking_part
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.stamps import MINUTE, Floats, Indices, to_stamps
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon

LEVELS = np.arange(101) / 100
FEWEST_CALLS = 30
CALLS_AT_ENDS = 50
_NEVER = np.iinfo(np.int64).max


@dataclass(frozen=True, eq=False)
class Record:
    """Sums over matured calls: a row for each moment, and a column for each of `LEVELS`."""

    n: Floats
    hits: Floats
    net: Floats
    squares: Floats

    @classmethod
    def before(cls, sessions: Indices, calls: pd.DataFrame) -> "Record":
        """Of the calls that had matured before each of `sessions`, and last of all that have."""
        calls = calls[calls["matured"] != _NEVER]
        moment = np.searchsorted(sessions, calls["matured"], side="right")
        cell, shape = moment * len(LEVELS) + calls["level"], (len(sessions) + 1, len(LEVELS))
        terms = (np.ones(len(calls)), calls["hit"], calls["net"], calls["net"] ** 2)
        sums = (np.bincount(cell, each, shape[0] * shape[1]).reshape(shape) for each in terms)
        return cls(*(np.cumsum(each, axis=0, dtype=float) for each in sums))

    def best_gates(self) -> Floats:
        """Of the gates that were stated and admit enough calls. NaN where none does."""
        n, net, squares = map(_at_or_above, (self.n, self.net, self.squares))
        possible = (self.n > 0) & (n >= FEWEST_CALLS)
        merit = np.where(possible, net / np.sqrt(np.maximum(squares, 1e-300)), -np.inf)
        return np.where(possible.any(axis=1), LEVELS[merit.argmax(axis=1)], np.nan)

    def chances(self) -> Floats:
        """The map at each moment, with straight lines between the levels that were stated."""
        from scipy.optimize import isotonic_regression  # Slow to import, and few steps need it.

        found = np.full(self.n.shape, np.nan)
        for moment in np.flatnonzero(self.n.sum(axis=1) >= FEWEST_CALLS):
            stated = self.n[moment] > 0
            n, hits = self.n[moment, stated], self.hits[moment, stated]
            usual = (hits.sum() + CALLS_AT_ENDS / 2) / (n.sum() + CALLS_AT_ENDS)
            added = np.zeros(len(n))
            added[[0, -1]] = CALLS_AT_ENDS
            fit = isotonic_regression((hits + usual * added) / (n + added), weights=n + added)
            found[moment] = np.interp(LEVELS, LEVELS[stated], fit.x)
        return found


def learn_gates(
    calls: pd.DataFrame, markouts: pd.DataFrame, audit: AuditSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns the two gates of `walk_forward` for these `edge_calls`, and `thresholds`."""
    walked, sweeps = [], []
    for horizon in audit.horizons:
        outcomes = _outcomes(taking_part(calls), markouts, horizon, audit)
        learned = {name: np.full(len(outcomes), np.nan) for name in ("gate", "pooled_gate")}
        for source, rows, record, moment in _records(outcomes):
            gates = record.best_gates()
            learned["gate" if source else "pooled_gate"][rows] = gates[moment]
            sweep = _sweep(record, gates[-1], audit.cost_bps)
            sweeps.append(sweep.assign(source=source, horizon=horizon))
        walked.append(outcomes[["signal_id"]].assign(horizon=horizon, **learned))
    return pd.concat(walked, ignore_index=True), THRESHOLDS.typed(THRESHOLDS.stack(sweeps))


def learn(
    calls: pd.DataFrame, markouts: pd.DataFrame, audit: AuditSettings, *, is_probability: bool
) -> Sequence[pd.DataFrame]:
    """Returns `walk_forward`, `thresholds`, `recalibration` and `recalibration_scores`."""
    walked, maps, scores = [], [], []
    for horizon in audit.horizons:
        outcomes = _outcomes(taking_part(calls), markouts, horizon, audit)
        names = ("calibrated", "pooled_calibrated")
        learned = {name: np.full(len(outcomes), np.nan) for name in names}
        for source, rows, record, moment in _records(outcomes):
            own, chances = outcomes.iloc[rows], record.chances()
            chance = chances[moment, own["level"]]
            learned["calibrated" if source else "pooled_calibrated"][rows] = chance
            key = {"source": source, "horizon": horizon}
            maps.append(_map(record, chances[-1]).assign(**key))
            scores += [key | score for score in _scores(own, chance, is_probability=is_probability)]
        walked.append(pd.DataFrame(learned))
    gates, thresholds = learn_gates(calls, markouts, audit)
    return (
        WALK_FORWARD.stack([gates.join(pd.concat(walked, ignore_index=True))]),
        thresholds,
        RECALIBRATION.stack(maps),
        RECALIBRATION_SCORES.of_rows(scores),
    )


def _outcomes(
    calls: pd.DataFrame, markouts: pd.DataFrame, horizon: Horizon, audit: AuditSettings
) -> pd.DataFrame:
    """The calls that state a confidence, with the sessions of their entry and their exit."""
    calendar, its = audit_calendar(audit), markouts[markouts["horizon"] == horizon]
    calls = calls.loc[calls["confidence"].notna(), ["signal_id", "source", "confidence", "session"]]
    calls = calls.merge(its[["signal_id", "status", "t0", "exit_at", "adjusted_bps"]])
    # An exit bar is final only once the horizon has run out.
    due = to_stamps(calls["t0"]) + (horizon.minutes or 0) * MINUTE
    ended = calendar.session_at(np.maximum(to_stamps(calls["exit_at"]), due))
    return calls.assign(
        level=np.searchsorted(LEVELS, calls["confidence"], side="right") - 1,
        entered=calendar.session_from(calls["session"]),
        matured=np.where(calls["status"] == "ok", ended, _NEVER),
        hit=(calls["adjusted_bps"] > 0).astype(float),
        net=calls["adjusted_bps"] - audit.cost_bps,
    )


def _records(calls: pd.DataFrame) -> Iterator[tuple[str | None, Indices, Record, Indices]]:
    """Yields all sources together and then each: its rows, its record, and each row's moment."""
    by_source = sorted(calls.groupby("source").indices.items())
    for source, rows in [(None, np.arange(len(calls))), *by_source]:
        own = calls.iloc[rows]
        sessions, moment = np.unique(own["entered"], return_inverse=True)
        yield source, rows, Record.before(sessions, own), moment


def _at_or_above(sums: Floats) -> Floats:
    return np.cumsum(sums[..., ::-1], axis=-1)[..., ::-1]


def _sweep(record: Record, chosen: float, cost_bps: float) -> pd.DataFrame:
    stated = record.n[-1] > 0
    n, gates = _at_or_above(record.n[-1])[stated], LEVELS[stated]
    net = _at_or_above(record.net[-1])[stated] / n
    figures = {"n": n, "share": n / record.n[-1].sum(), "mean_bps": net + cost_bps, "net_bps": net}
    return pd.DataFrame({"gate": gates, **figures, "chosen": gates == chosen})


def _map(record: Record, chances: Floats) -> pd.DataFrame:
    stated = record.n[-1] > 0
    n, hits = record.n[-1, stated], record.hits[-1, stated]
    return pd.DataFrame(
        {"confidence": LEVELS[stated], "n": n, "hit_rate": hits / n, "calibrated": chances[stated]}
    )


def _scores(
    calls: pd.DataFrame, chance: Floats, *, is_probability: bool
) -> Iterator[dict[str, object]]:
    scored = (calls["matured"].to_numpy() != _NEVER) & ~np.isnan(chance)
    if scored.any():
        hit, stated = calls["hit"].to_numpy()[scored], calls["confidence"].to_numpy()[scored]
        yield {
            "n": scored.sum(),
            "brier_stated": np.mean((stated - hit) ** 2) if is_probability else None,
            "brier_calibrated": np.mean((chance[scored] - hit) ** 2),
        }
