"""What a source's matured calls teach: its best gate, and its chance of being right.

1. A call has matured once the session of its exit is over. So what is learned for a session comes
   from earlier ones alone.
2. The best gate has the highest Σ net / √Σ net² over the calls at or above it, where net is the
   adjusted return less the cost. The mean would favour the emptiest gate, and the sum any calls
   that broke even by luck. A holding that renews another pays less, as in `renewals`, under
   the gates that admit them both.
3. The chance of being right is the isotonic regression of hits on confidence. Such a fit runs to
   0 and 1 at its ends, so each end is first given 50 more calls at the source's own hit rate.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ambang_pipelines.audit.advice.tables import (
    RECALIBRATION,
    RECALIBRATION_SCORES,
    THRESHOLDS,
    WALK_FORWARD,
)
from ambang_pipelines.audit.edge.calls import taking_part
from ambang_pipelines.audit.edge.renewals import RENEWAL_COLUMNS, RENEWS, traded_shares
from ambang_pipelines.audit.ids import matched, places_of
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.stamps import MINUTE, Floats, Indices, to_stamps
from ambang_pipelines.stats.calibration import rising_fit
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon

LEVELS = np.arange(101) / 100
FEWEST_CALLS = 30
CALLS_AT_ENDS = 50
_EXIT = ["status", "t0", "exit_at", "adjusted_bps"]
# All that is read of the markouts.
LEARNED_FROM = ["signal_id", "horizon", *_EXIT]
_NEVER = np.iinfo(np.int64).max
Row = dict[str, Any]


class Outcomes(NamedTuple):
    """Calls at one horizon. `level` indexes `LEVELS`, and `entered` and `matured` are sessions.

    `net` is after a whole round trip. Under a gate of `renewal_level` or less, a call is spared
    `saving` of that. Both are None where no call renews another.
    """

    confidence: Floats
    level: Indices
    entered: Indices
    matured: Indices
    hit: Floats
    net: Floats
    saving: Floats | None = None
    renewal_level: Indices | None = None

    def take(self, rows: np.ndarray) -> "Outcomes":
        return Outcomes._make(None if values is None else values[rows] for values in self)


@dataclass(frozen=True, eq=False)
class Record:
    """Sums over matured calls: a row for each moment, and a column for each of `LEVELS`.

    `net` and `squares` allow for the renewals' `savings`, once added up from a gate to the top.
    """

    n: Floats
    hits: Floats
    net: Floats
    squares: Floats
    savings: Floats

    @classmethod
    def before(cls, sessions: Indices, calls: Outcomes) -> "Record":
        """Returns the sums of the calls that had matured before each session, and last of all."""
        calls = calls.take(calls.matured != _NEVER)
        moment = np.searchsorted(sessions, calls.matured, side="right")
        shape = (len(sessions) + 1, len(LEVELS))

        def so_far(terms: Floats | None, level: Indices) -> Floats:
            cells = np.bincount(moment * len(LEVELS) + level, terms, shape[0] * shape[1])
            return np.cumsum(cells.reshape(shape), axis=0, dtype=float)

        terms = (None, calls.hit, calls.net, calls.net**2)
        n, hits, net, squares = (so_far(term, calls.level) for term in terms)
        if calls.saving is None or calls.renewal_level is None:
            return cls(n, hits, net, squares, np.zeros(shape))
        savings = so_far(calls.saving, calls.renewal_level)
        more_squares = so_far((calls.net + calls.saving) ** 2 - calls.net**2, calls.renewal_level)
        return cls(n, hits, net + savings, squares + more_squares, savings)

    def best_gates(self) -> Floats:
        """Returns the best stated gate at each moment, or NaN where none admits enough calls."""
        n, net, squares = map(_at_or_above, (self.n, self.net, self.squares))
        possible = (self.n > 0) & (n >= FEWEST_CALLS)
        merit = np.where(possible, net / np.sqrt(np.maximum(squares, 1e-300)), -np.inf)
        return np.where(possible.any(axis=1), LEVELS[merit.argmax(axis=1)], np.nan)

    def chances(self) -> Floats:
        """Returns the map at each moment, with straight lines between the stated levels."""
        found = np.full(self.n.shape, np.nan)
        for moment in np.flatnonzero(self.n.sum(axis=1) >= FEWEST_CALLS):
            stated = self.n[moment] > 0
            n, hits = self.n[moment, stated], self.hits[moment, stated]
            usual = (hits.sum() + CALLS_AT_ENDS / 2) / (n.sum() + CALLS_AT_ENDS)
            added = np.zeros(len(n))
            added[[0, -1]] = CALLS_AT_ENDS
            fit = rising_fit((hits + usual * added) / (n + added), n + added)
            found[moment] = np.interp(LEVELS, LEVELS[stated], fit)
        return found


class LearnedGates(NamedTuple):
    """The two `gates` of `walk_forward`, and the `thresholds` table."""

    gates: pd.DataFrame
    thresholds: pd.DataFrame


def learn_gates(calls: pd.DataFrame, markouts: pd.DataFrame, audit: AuditSettings) -> LearnedGates:
    """Returns what these `edge_calls` teach of a gate."""
    return _gates(_outcomes(calls, markouts, audit), audit.cost_bps)


def learn(
    calls: pd.DataFrame, markouts: pd.DataFrame, audit: AuditSettings, *, is_probability: bool
) -> Sequence[pd.DataFrame]:
    """Returns `walk_forward`, `thresholds`, `recalibration` and `recalibration_scores`."""
    by_horizon, walked, maps, scores = [*_outcomes(calls, markouts, audit)], [], [], []
    for horizon, named, outcomes in by_horizon:
        learned = {
            name: np.full(len(named), np.nan) for name in ("calibrated", "pooled_calibrated")
        }
        for source, rows, record, moment in _records(named, outcomes):
            own, chances = outcomes.take(rows), record.chances()
            chance = chances[moment, own.level]
            learned["calibrated" if source else "pooled_calibrated"][rows] = chance
            key = {"source": source, "horizon": horizon}
            maps += [key | row for row in _map(record, chances[-1])]
            scores += [key | score for score in _scores(own, chance, is_probability=is_probability)]
        walked.append(pd.DataFrame(learned))
    gates, thresholds = _gates(by_horizon, audit.cost_bps)
    return (
        WALK_FORWARD.stack([gates.join(pd.concat(walked, ignore_index=True))]),
        thresholds,
        RECALIBRATION.of_rows(maps),
        RECALIBRATION_SCORES.of_rows(scores),
    )


def _outcomes(
    calls: pd.DataFrame, markouts: pd.DataFrame, audit: AuditSettings
) -> Iterator[tuple[Horizon, pd.DataFrame, Outcomes]]:
    """Yields each horizon, with the ids, sources and outcomes of its calls with a confidence."""
    calendar = audit_calendar(audit)
    used = ["signal_id", "role", "source", "confidence", "session", *RENEWAL_COLUMNS]
    calls = taking_part(calls.filter(used))
    calls = calls[calls["confidence"].notna()]
    for horizon in audit.horizons:
        its = markouts[["signal_id", *_EXIT]][markouts["horizon"] == horizon]
        its = matched(calls, its, *_EXIT)
        confidence, bps = its["confidence"].to_numpy(float), its["adjusted_bps"].to_numpy(float)
        # An exit bar is final only once the horizon has run out.
        due = to_stamps(its["t0"]) + (horizon.minutes or 0) * MINUTE
        ended = calendar.session_at(np.maximum(to_stamps(its["exit_at"]), due))
        outcomes = Outcomes(
            confidence=confidence,
            level=np.searchsorted(LEVELS, confidence, side="right") - 1,
            entered=calendar.session_from(its["session"]),
            matured=np.where(its["status"] == "ok", ended, _NEVER),
            hit=(bps > 0).astype(float),
            net=bps - audit.cost_bps,
        )
        if horizon.is_own and RENEWS in its:
            earlier = places_of(its[RENEWS], its["signal_id"])
            outcomes = outcomes._replace(
                saving=audit.cost_bps * (1 - traded_shares(its, np.ones(len(its), dtype=bool))),
                renewal_level=np.minimum(outcomes.level, outcomes.level[earlier]),
            )
        yield horizon, its[["signal_id", "source"]], outcomes


def _gates(
    by_horizon: Iterable[tuple[Horizon, pd.DataFrame, Outcomes]], cost_bps: float
) -> LearnedGates:
    walked, sweeps = [], []
    for horizon, named, outcomes in by_horizon:
        learned = {name: np.full(len(named), np.nan) for name in ("gate", "pooled_gate")}
        for source, rows, record, moment in _records(named, outcomes):
            gates, key = record.best_gates(), {"source": source, "horizon": horizon}
            learned["gate" if source else "pooled_gate"][rows] = gates[moment]
            sweeps += [key | row for row in _sweep(record, gates[-1], cost_bps)]
        walked.append(named[["signal_id"]].assign(horizon=horizon, **learned))
    return LearnedGates(pd.concat(walked, ignore_index=True), THRESHOLDS.of_rows(sweeps))


def _records(
    named: pd.DataFrame, outcomes: Outcomes
) -> Iterator[tuple[str | None, Indices, Record, Indices]]:
    """Yields all sources together and then each: its rows, its record, and each row's moment."""
    by_source = sorted(named.groupby("source").indices.items())
    for source, rows in [(None, np.arange(len(named))), *by_source]:
        own = outcomes.take(rows)
        moment, sessions = pd.factorize(own.entered, sort=True)
        yield source, rows, Record.before(sessions, own), moment


def _at_or_above(sums: Floats) -> Floats:
    return np.cumsum(sums[..., ::-1], axis=-1)[..., ::-1]


def _sweep(record: Record, chosen: float, cost_bps: float) -> Iterator[Row]:
    counts, sums, savings = (_at_or_above(x[-1]) for x in (record.n, record.net, record.savings))
    for level in np.flatnonzero(record.n[-1]):
        gate, n, net = LEVELS[level], counts[level], sums[level] / counts[level]
        paid = cost_bps - savings[level] / n
        figures = {"n": n, "share": n / counts[0], "mean_bps": net + paid, "net_bps": net}
        yield {"gate": gate, **figures, "chosen": gate == chosen}


def _map(record: Record, chances: Floats) -> Iterator[Row]:
    for level in np.flatnonzero(record.n[-1]):
        n, hits = record.n[-1, level], record.hits[-1, level]
        yield {
            "confidence": LEVELS[level],
            "n": n,
            "hit_rate": hits / n,
            "calibrated": chances[level],
        }


def _scores(calls: Outcomes, chance: Floats, *, is_probability: bool) -> Iterator[Row]:
    scored = (calls.matured != _NEVER) & ~np.isnan(chance)
    if scored.any():
        hit, stated = calls.hit[scored], calls.confidence[scored]
        yield {
            "n": scored.sum(),
            "brier_stated": np.mean((stated - hit) ** 2) if is_probability else None,
            "brier_calibrated": np.mean((chance[scored] - hit) ** 2),
        }
