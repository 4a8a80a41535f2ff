"""Each session's gain, and the test as it stood after it.

1. With side s, weight u and a piece's return x, the gain is P = Σ s·u·x / σ, and the exposure
   D = Σ u²·g / (σ·H), over the session's pieces. H is the number of pieces in a whole window, and
   g the number that a piece stands for: 1, or more after a gap.
2. Every weight is known before its return. So with no skill the gains are uncorrelated, however
   the windows overlap, and their t can be held against a bar that allows any number of looks.
3. `confidence` spends 5% over the horizons, and as much again over the sources. `calls` and `gate`
   share another 5% in the same way.
4. The *cautious* test is the same, with each call that has no exit charged a bad outcome.
5. A test that clears its bar in favour is held to the `guards`, which may lower its interval.
6. At `own` a call's whole exposure falls on its first piece. For `calls` and `gate`, its gain and
   its exposure are both multiplied by its size, so the estimate is what the money earned.
7. The *traded share* is the part of the exposure so far that was newly traded, and so pays the
   cost. It is 1, but for the `renewals` of holdings.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from ambang_pipelines.audit.answer import CALLS, CONFIDENCE, GATE, QUESTIONS
from ambang_pipelines.audit.edge.calls import weights_of
from ambang_pipelines.audit.edge.guards import (
    FEWEST_HELD,
    MOST_LOPSIDED,
    floor_of,
    lopsidedness,
    lots_of,
    replay,
)
from ambang_pipelines.audit.edge.pieces import Pieces
from ambang_pipelines.audit.edge.renewals import RENEWS, traded_shares
from ambang_pipelines.market.risk import ReturnGrid
from ambang_pipelines.market.stamps import Flags, Floats, Indices
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.stats.anytime import GainSums, anytime_bar
from ambang_pipelines.study.horizons import Horizon

ALPHA = 0.05
ALPHA_SHARES = {CONFIDENCE: 1.0, CALLS: 0.5, GATE: 0.5}
FEWEST_SESSIONS = 15
TEN_POINTS = 0.1
# A call with no exit is charged this many typical moves, or this much if its symbol has ended.
BAD_MOVES = 2
ENDED_LOSS = 0.3
_TRADED = "traded_exposure"

# A table's columns. A run makes hundreds of tests, and a frame costs more than their arithmetic.
Columns = dict[str, np.ndarray]


class Grouping(NamedTuple):
    """Each call's group, and each group's source."""

    codes: np.ndarray
    names: ExtensionArray


def running_tests(
    calls: pd.DataFrame,
    pieces: Mapping[Horizon, Pieces],
    earlier: ReturnGrid,
    alpha: float = ALPHA,
) -> Iterator[pd.DataFrame]:
    """Yields the rows of each question and horizon: for all sources together, then for each."""
    dates = earlier.calendar.dates
    for group, labels in groupings(calls):
        for question in QUESTIONS:
            for horizon, cut in pieces.items():
                share = alpha * ALPHA_SHARES[question] / len(pieces) / len(labels)
                tests = guarded_columns(calls, cut, horizon, question, group, earlier, share)
                tests["session"] = dates[tests["session"]].astype("datetime64[us]")
                key = {"source": labels.take(tests["group"]), "question": question}
                yield pd.DataFrame(tests | key | {"horizon": horizon}, copy=False)


def guarded_tests(
    calls: pd.DataFrame,
    pieces: Pieces,
    horizon: Horizon,
    question: str,
    group: np.ndarray,
    earlier: ReturnGrid,
    alpha: float,
) -> pd.DataFrame:
    """Returns the rows of `so_far` for each `group` of calls, held to the guards.

    Only a row that clears its bar in favour has `floor_bps` and `lopsided`. Its `low_bps` is then
    no higher than the floor, and null if another guard fails. `unguarded_low_bps` is the bar's own.
    """
    tests = guarded_columns(calls, pieces, horizon, question, group, earlier, alpha)
    return pd.DataFrame(tests, copy=False)


def guarded_columns(
    calls: pd.DataFrame,
    pieces: Pieces,
    horizon: Horizon,
    question: str,
    group: np.ndarray,
    earlier: ReturnGrid,
    alpha: float,
) -> Columns:
    """Returns the columns of `guarded_tests`."""
    gains = _session_sums(calls, pieces, question, group)
    tests = _tests_so_far(gains, question, pieces.n_accruing, alpha)
    weights = weights_of(calls)[question] * sizes_of(pieces, question)
    n_held = _sessions_held(tests, calls, pieces, weights, group, earlier)
    in_favour = clears_bar(tests) & (tests["estimate_bps"] > 0)
    floor, lopsided = np.full((2, len(in_favour)), np.nan)
    if in_favour.any():
        weights = np.where(np.isin(group, tests["group"][in_favour]), weights, 0.0)
        lots = lots_of(calls, pieces, horizon, weights, group, earlier)
        terms = pd.DataFrame({name: tests[name] for name in ("group", "session", "exposure")})
        terms = terms.merge(replay(lots, earlier, question), "left", ["group", "session"])
        sums = terms.groupby("group").cumsum()
        spread = bps_per_unit(question) * np.sqrt(sums["variance"]) / sums["exposure"]
        floor[in_favour] = floor_of(pd.DataFrame(tests), spread.to_numpy())[in_favour]
        lopsided[in_favour] = lopsidedness(sums)[in_favour]

    unguarded = tests["low_bps"]
    low = np.where(in_favour, np.minimum(unguarded, floor), unguarded)
    low[in_favour & ((lopsided > MOST_LOPSIDED) | (n_held < FEWEST_HELD))] = np.nan
    return tests | {
        "n_held": n_held,
        "traded_share": _traded_so_far(tests),
        "floor_bps": floor,
        "lopsided": lopsided,
        "unguarded_low_bps": unguarded,
        "low_bps": low,
        "cautious_low_bps": low - (unguarded - tests["cautious_low_bps"]),
    }


def _traded_so_far(tests: Columns) -> Floats:
    if _TRADED not in tests:
        return np.ones(len(tests["group"]))
    exposures = pd.DataFrame({name: tests[name] for name in (_TRADED, "exposure")})
    traded, whole = exposures.groupby(tests["group"]).cumsum().to_numpy().T
    return np.minimum(traded / whole, 1)


def clears_bar(tests: pd.DataFrame | Columns) -> Flags:
    """Returns which rows of `so_far` have a |t| beyond their bar, and sessions enough."""
    t, bar, n_sessions, estimate = (
        np.asarray(tests[name], float) for name in ("t", "bar", "n_sessions", "estimate_bps")
    )
    # Gains that never vary have no t to store: it is infinite, unless they are zero.
    is_beyond = np.nan_to_num(np.abs(t), nan=np.inf) > bar
    return (n_sessions >= FEWEST_SESSIONS) & (estimate != 0) & is_beyond


def _sessions_held(
    tests: Columns,
    calls: pd.DataFrame,
    pieces: Pieces,
    weights: Floats,
    group: np.ndarray,
    earlier: ReturnGrid,
) -> Indices:
    """Returns, for each row, the sessions that the bars held for its group's median call.

    A group's last row stands for today. The others leave out the sessions that came after them.
    """
    counted = (np.abs(weights) > 0) & pieces.n_spanned.any(axis=1)
    held = pd.Series(earlier.n_held[earlier.columns(calls["symbol"])][counted])
    groups = tests["group"]
    today = held.groupby(group[counted]).median().reindex(groups, fill_value=0).to_numpy()
    is_last = np.diff(groups, append=-1) != 0
    since = np.where(is_last, 0, np.maximum(earlier.last - tests["session"], 0))
    return np.maximum(today - since, 0).astype(int)


def groupings(calls: pd.DataFrame) -> list[Grouping]:
    """Returns all sources together, and then each apart if the log names them."""
    codes, names = pd.factorize(calls["source"], sort=True)
    together = Grouping(np.zeros_like(codes), pd.array([None], dtype="str"))
    return [together, Grouping(codes, names.array)] if len(names) else [together]


def sessions_for_interval(n_pieces: int) -> int:
    """Returns the sessions that an interval takes: two windows, as an edge accrues over one."""
    return max(FEWEST_SESSIONS, 2 * n_pieces)


def bps_per_unit(question: str) -> float:
    """Returns the factor from ΣP / ΣD to the estimate. For confidence, that is of 10 points."""
    return 1e4 * (TEN_POINTS if question == CONFIDENCE else 1)


def piece_returns(pieces: Pieces, question: str) -> Floats:
    """Returns x. A long bias would pass for skill in a rising market, unless beta is taken out."""
    return pieces.stock - (1.0 if question == CONFIDENCE else pieces.beta) * pieces.benchmark


def sizes_of(pieces: Pieces, question: str) -> Floats:
    """Returns each call's size. `confidence` has none, as the surer calls may be the larger."""
    return np.ones(len(pieces.stock)) if question == CONFIDENCE else pieces.sizes


def session_gains(
    calls: pd.DataFrame, pieces: Pieces, question: str, group: np.ndarray
) -> pd.DataFrame:
    """Returns the sums of each `group` of calls on each session, with and without σ.

    A call with no exit adds to `n_no_exit`, `charge` and `lost_exposure` on its last session.
    """
    return pd.DataFrame(_session_sums(calls, pieces, question, group), copy=False)


def _session_sums(calls: pd.DataFrame, pieces: Pieces, question: str, group: np.ndarray) -> Columns:
    x, weights = piece_returns(pieces, question), weights_of(calls)[question]
    sizes, is_priced = sizes_of(pieces, question), ~np.isnan(x)
    n_sessions = pieces.session.max(initial=0) + 1
    keys = np.where(is_priced, group[:, None] * n_sessions + pieces.session, -1)
    cell, keys = pd.factorize(keys.ravel(), sort=True)

    def total(terms: np.ndarray) -> Floats:
        # One term at a time is in memory. Whatever is not priced falls in a cell that is dropped.
        return np.bincount(cell, terms.ravel(), len(keys))[keys >= 0].astype(float)

    u, size = weights[:, None], sizes[:, None]
    earned, at_stake = signs_of(calls["direction"])[:, None] * u * x, u**2 * pieces.shares
    is_open = is_priced & (u != 0)
    is_first = np.arange(x.shape[1]) == is_priced.argmax(axis=1)[:, None]
    groups, sessions = np.divmod(keys[keys >= 0], n_sessions)
    sums = {
        "group": groups,
        "session": sessions,
        "n_open": total(is_open).astype(int),
        "n_won": total(earned > 0).astype(int),
        "n_moved": total(is_open & (pieces.stock != 0)).astype(int),
        "n_new": total(is_first & is_open if question == GATE else is_first).astype(int),
        "gain": total(size * earned / pieces.sigma),
        "exposure": total(size * at_stake / pieces.sigma),
        "plain_gain": total(earned),
        "plain_exposure": total(at_stake),
    }
    if pieces.is_own and RENEWS in calls:
        traded = traded_shares(calls, weights != 0)[:, None]
        sums[_TRADED] = total(traded * size * at_stake / pieces.sigma)
    if not pieces.no_exit.any():
        none = {name: np.zeros(len(groups)) for name in ("charge", "lost_exposure")}
        return sums | {"n_no_exit": np.zeros(len(groups), int)} | none
    priced = pd.DataFrame(sums).set_index(["group", "session"])
    lost = _charges(pieces, x, weights, sizes, group).groupby(["group", "session"]).sum()
    either = priced.index.union(lost.index)
    both = [part.reindex(either, fill_value=0) for part in (priced, lost)]
    return _columns_of(pd.concat(both, axis="columns").reset_index())


def _columns_of(frame: pd.DataFrame) -> Columns:
    return {name: values.to_numpy() for name, values in frame.items()}


def bad_outcomes(pieces: Pieces, x: Floats) -> Floats:
    """Returns, for each call, the loss that it is charged if it has no exit, as a fraction.

    That is twice a typical move over the pieces that it lacks, and at least 30% on a symbol that
    has ended. With pieces of 1% and four of them lacking, it is 2 × 1% × √4 = 4%.
    """
    priced = ~np.isnan(x)
    squares = (x[priced] / pieces.sigma[priced]) ** 2 / pieces.n_spanned[priced]
    typical = np.sqrt(squares.mean()) if len(squares) else 1.0
    lacking = np.maximum(pieces.n_whole - pieces.n_spanned.sum(axis=1), 1)
    sigma = pieces.sigma[np.arange(len(x)), pieces.n_whole - 1]
    return np.maximum(BAD_MOVES * typical * sigma * np.sqrt(lacking), ENDED_LOSS * pieces.has_ended)


def _charges(
    pieces: Pieces, x: Floats, weights: Floats, sizes: Floats, group: np.ndarray
) -> pd.DataFrame:
    """Returns a row for each call with a weight and no exit. Its charge is always against it."""
    call = np.flatnonzero(pieces.no_exit & (np.abs(weights) > 0))
    last, u = (call, pieces.n_whole[call] - 1), weights[call]
    loss = bad_outcomes(pieces, x)[call] if len(call) else np.empty(0)
    unpriced_share = np.maximum(1 - pieces.shares[call].sum(axis=1), 0)
    terms = {
        "group": group[call],
        "session": pieces.session[last],
        "n_no_exit": np.ones(len(call), dtype=int),
        "charge": sizes[call] * np.abs(u) * loss / pieces.sigma[last],
        "lost_exposure": sizes[call] * u**2 * unpriced_share / pieces.sigma[last],
    }
    return pd.DataFrame(terms)


def so_far(gains: pd.DataFrame, question: str, n_pieces: int, alpha: float) -> pd.DataFrame:
    """Returns each group's test after each session on which some call with a weight was open.

    `cautious_low_bps` is `low_bps` with the `n_no_exit` calls so far charged a bad outcome.
    """
    tests = _tests_so_far(_columns_of(gains), question, n_pieces, alpha)
    return pd.DataFrame(tests, gains.index[gains["n_open"] > 0], copy=False)


def _tests_so_far(gains: Columns, question: str, n_pieces: int, alpha: float) -> Columns:
    kept = gains["n_open"] > 0
    totals = _totals(gains, gains["gain"], gains["exposure"], kept)
    totals = {name: values[kept] for name, values in totals.items()}
    sums = _sums(totals)
    bar = anytime_bar(sums.n, alpha)
    low, high = sums.interval(bar)
    n_no_exit, charged_low = totals["n_no_exit"], low
    if gains["n_no_exit"].any():
        n_no_exit, charged_low = _cautious(gains, kept, alpha)
    shown = sums.n >= sessions_for_interval(n_pieces)
    unit = bps_per_unit(question)
    tests = {
        "n_calls": totals["n_new"].astype(int),
        "n_sessions": sums.n.astype(int),
        "t": sums.t(),
        "bar": np.where(np.isfinite(bar), bar, np.nan),
        "estimate_bps": unit * sums.p / sums.d,
        "low_bps": np.where(shown, unit * low, np.nan),
        "high_bps": np.where(shown, unit * high, np.nan),
        "n_no_exit": n_no_exit.astype(int),
        "cautious_low_bps": np.where(shown, unit * np.minimum(low, charged_low), np.nan),
        "mean_bps": unit * totals["plain_gain"] / totals["plain_exposure"],
    }
    return {name: values[kept] for name, values in gains.items()} | tests


def _cautious(gains: Columns, kept: Flags, alpha: float) -> tuple[Floats, Floats]:
    """Returns, for the `kept` sessions, the calls with no exit so far and the charged lower end."""
    p, d = gains["gain"] - gains["charge"], gains["exposure"] + gains["lost_exposure"]
    totals = _totals(gains, p, d, kept | (gains["n_no_exit"] > 0))
    # A group's last test also answers for exits that fell due after its last session with a price.
    group, rows = gains["group"], np.flatnonzero(kept)
    is_latest = np.diff(group[rows], append=-1) != 0
    rows[is_latest] = np.searchsorted(group, group[rows[is_latest]], side="right") - 1
    totals = {name: values[rows] for name, values in totals.items()}
    sums = _sums(totals)
    return totals["n_no_exit"], sums.interval(anytime_bar(sums.n, alpha))[0]


def _totals(gains: Columns, p: Floats, d: Floats, counted: Flags) -> Columns:
    """Returns each group's running sums: of the terms that `GainSums` takes, and of the counts."""
    terms = {"n": counted, "p": p, "d": d, "pp": p * p, "pd": p * d, "dd": d * d}
    for name in ("n_new", "n_no_exit", "plain_gain", "plain_exposure"):
        terms[name] = gains[name]
    # pandas sums with compensation, so a long record loses no digits.
    frame = pd.DataFrame(np.column_stack(list(terms.values())))
    running = frame.groupby(gains["group"], sort=False).cumsum()
    return dict(zip(terms, running.to_numpy(float).T, strict=True))


def _sums(totals: Mapping[str, Floats]) -> GainSums:
    return GainSums(*(totals[name] for name in ("n", "p", "d", "pp", "pd", "dd")))
