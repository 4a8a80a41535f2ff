"""What the witnessed calls earned, kept on record so that each is judged for good.

1. A run appends each piece and each markout of a witnessed call when it is first known.
2. From then on the recorded one is used, whatever the bars, the benchmark or the cutoff say.
3. `repricings` lists the markouts that today's bars put elsewhere. An amendment can void their
   outcomes, which the next run then records anew.
4. The daily returns that the guards replay are kept in the same way, so that no loss can be taken
   out of them later. Bars may still add the sessions that they lack. An amendment voids them all.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.audit.edge.guards import EARLIER_SESSIONS
from ambang_pipelines.audit.edge.pieces import Pieces
from ambang_pipelines.audit.forward.tables import FORWARD_PIECES, FORWARD_RETURNS, REPRICINGS
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.store.packing import pack, unpack
from ambang_pipelines.store.records import Records, Row
from ambang_pipelines.study.horizons import Horizon

OUTCOME_RECORDS = "forward_outcomes"
# Vendors differ by a few bps, and so do one vendor's bars on two days.
LEAST_REPRICING_BPS = 25
MOST_MEAN_SHORTFALL_BPS = 1

_KEY = ["call_id", "horizon"]
_TIMES = ("t0", "session", "exit_at")
_NUMBERS = ("t0_price_raw", "signed_bps", "benchmark_bps", "adjusted_bps")
_MARKOUT_TYPES: dict[str, Any] = {"call_id": "int64", "horizon": "str", "status": "str"}
_MARKOUT_TYPES |= {name: MARKOUTS.columns[name].dtype for name in (*_TIMES, *_NUMBERS)}
_PIECE_TYPES = {name: column.dtype for name, column in FORWARD_PIECES.columns.items()}
_RETURN_TYPES = {name: column.dtype for name, column in FORWARD_RETURNS.columns.items()}
_RETURN_KEY = list(FORWARD_RETURNS.key)
_PIECE_ARRAYS = ("stock", "benchmark", "sigma", "beta", "n_spanned")
_UNDECIDED = ("pending", "missing_t0_bar")
_BATCH = 50_000
_DECIMALS = 10
# There are many of these, and a hundredth of a basis point does for a guard.
_RETURN_DECIMALS = {"return": 6, "benchmark_return": 6, "beta": 4}


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The `markouts` and `pieces` that stand on record, by `call_id` and horizon.

    `returns` are the rows of `forward_returns`.
    """

    markouts: pd.DataFrame
    pieces: pd.DataFrame
    returns: pd.DataFrame

    @classmethod
    def read(cls, records: Records) -> "Outcomes":
        rows = records.settle(OUTCOME_RECORDS)
        markouts = _unvoided(rows, "markouts", _MARKOUT_TYPES)
        # A markout with a return replaces one that had none. Merged branches may both have one.
        markouts = markouts.sort_values("status", key=lambda status: status != "ok", kind="stable")
        pieces = _unvoided(rows, "pieces", _PIECE_TYPES).drop_duplicates([*_KEY, "place"])
        return cls(markouts.drop_duplicates(_KEY), pieces, _returns_on_record(rows))

    @property
    def call_ids(self) -> pd.Series:
        return pd.concat([self.markouts["call_id"], self.pieces["call_id"]])


def record_outcomes(
    records: Records,
    known: Outcomes,
    markouts: pd.DataFrame,
    pieces: pd.DataFrame,
    returns: pd.DataFrame,
) -> Outcomes:
    """Appends what is new among today's markouts, pieces and returns. Returns all on record."""
    before = markouts[_KEY].merge(known.markouts, "left")["status"].to_numpy()
    is_new = pd.isna(before) | ((markouts["status"] == "ok") & (before != "ok"))
    news = {
        "markouts": markouts.loc[is_new & ~markouts["status"].isin(_UNDECIDED), [*_MARKOUT_TYPES]],
        "pieces": pieces[~_index(pieces, "place").isin(_index(known.pieces, "place"))],
        "returns": _unrecorded(returns, known.returns).round(_RETURN_DECIMALS),
    }
    facts = [
        {"of": name, "n": len(batch), "calls": pack(_as_json(batch))}
        for name, rows in news.items()
        for batch in (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH))
    ]
    if not facts:
        return known
    _append(records, facts)
    return Outcomes.read(records)


def void_outcomes(records: Records, call_ids: pd.Series) -> None:
    """Puts on record that these calls are to be priced anew."""
    ids = call_ids.drop_duplicates().to_frame()
    _append(records, [{"of": "voided", "n": len(ids), "calls": pack(ids)}])


def markouts_as_recorded(live: pd.DataFrame, recorded: pd.DataFrame) -> pd.DataFrame:
    """Returns today's markouts of witnessed calls, with what is on record in their place."""
    then = live[_KEY].merge(recorded, "left").set_axis(live.index)
    stands = (then["status"] == "ok") | (then["status"].notna() & live["status"].isin(_UNDECIDED))
    names = ("status", *_TIMES, *_NUMBERS)
    return live.assign(**{name: live[name].mask(stands, then[name]) for name in names})


def replayed_returns(
    returns: pd.DataFrame, pieces: pd.DataFrame, calendar: Calendar
) -> pd.DataFrame:
    """Returns the daily returns that these `forward_pieces` are replayed on. All are final."""
    if pieces.empty:
        return returns[:0]
    sessions, replayed = (calendar.session_from(rows["session"]) for rows in (returns, pieces))
    return returns[(sessions >= replayed.min() - EARLIER_SESSIONS) & (sessions < replayed.max())]


def returns_as_recorded(live: pd.DataFrame, recorded: pd.DataFrame) -> pd.DataFrame:
    """Returns the daily returns on record, and those of today's that the record lacks."""
    return FORWARD_RETURNS.stack([recorded, _unrecorded(live, recorded)])


def _unrecorded(returns: pd.DataFrame, recorded: pd.DataFrame) -> pd.DataFrame:
    both = returns[[*_RETURN_TYPES]].merge(recorded[_RETURN_KEY], "left", indicator="found")
    return both[both["found"] == "left_only"].drop(columns="found")


def _returns_on_record(rows: list[Row]) -> pd.DataFrame:
    """Returns the daily returns that were recorded since prices were last amended."""
    voids = [place for place, row in enumerate(rows) if row.get("of") == "voided"]
    batches = [row["calls"] for row in rows[max(voids, default=0) :] if row.get("of") == "returns"]
    found = unpack(batches, _RETURN_TYPES, OUTCOME_RECORDS).drop(columns="batch")
    return found.drop_duplicates(_RETURN_KEY).sort_values(_RETURN_KEY, ignore_index=True)


def find_repricings(live: pd.DataFrame, recorded: pd.DataFrame) -> pd.DataFrame:
    """Returns the `repricings` table. `live` has today's markouts, with `call_id` and `source`.

    A call is `flattered` if the record gives it more than the bars do, and the same goes for its
    source's calls as a whole. A wrong price may then have bought a yes.
    """
    then = recorded.loc[recorded["status"] == "ok", [*_KEY, "adjusted_bps"]]
    both = live.merge(then.rename(columns={"adjusted_bps": "recorded_bps"}))
    excess = both["recorded_bps"] - both["adjusted_bps"]
    usual = excess.groupby([both["source"], both["horizon"]], dropna=False).transform("mean")
    both["flattered"] = (excess > 0) & (usual > MOST_MEAN_SHORTFALL_BPS)
    return REPRICINGS.typed(both.loc[excess.abs() > LEAST_REPRICING_BPS, list(REPRICINGS.columns)])


def pieces_table(
    calls: pd.DataFrame, pieces: Mapping[Horizon, Pieces], calendar: Calendar
) -> pd.DataFrame:
    """Returns the pieces of these witnessed calls, as rows of `forward_pieces`."""
    found = []
    for horizon, cut in pieces.items():
        # The last piece of a call that has yet to leave will run on to where trading resumes.
        is_last = np.arange(cut.stock.shape[1]) == cut.n_whole[:, None] - 1
        is_final = ~(is_last & cut.may_run_on[:, None])
        call, place = np.nonzero(is_final & ~np.isnan(cut.stock - cut.benchmark))
        columns = {
            "call_id": calls["call_id"].to_numpy(np.int64)[call],
            "horizon": horizon,
            "place": place,
            "session": calendar.dates[cut.session[call, place]],
            "n_whole": cut.n_whole[call],
            **{name: getattr(cut, name)[call, place] for name in _PIECE_ARRAYS},
        }
        found.append(pd.DataFrame(columns))
    return FORWARD_PIECES.typed(FORWARD_PIECES.stack(found))


def pieces_as_recorded(
    calls: pd.DataFrame, live: Mapping[Horizon, Pieces], recorded: pd.DataFrame, calendar: Calendar
) -> dict[Horizon, Pieces]:
    """Returns the pieces of these `forward_calls`: those on record, and then today's later ones."""
    places = calls[["call_id"]].assign(row=np.arange(len(calls))).dropna()
    recorded = recorded.merge(places.astype("int64"))
    return {
        horizon: _over(cut, recorded[recorded["horizon"] == horizon], calendar)
        for horizon, cut in live.items()
    }


def _over(live: Pieces, recorded: pd.DataFrame, calendar: Calendar) -> Pieces:
    if recorded.empty:
        return live
    # Other bars may cut a window into fewer pieces than it had.
    width = max(live.stock.shape[1], recorded["n_whole"].max())
    arrays = {name: _widened(live, name, width) for name in ("session", *_PIECE_ARRAYS)}
    row, place = recorded["row"].to_numpy(), recorded["place"].to_numpy()
    last = np.full(len(live.stock), -1)
    np.maximum.at(last, row, place)
    is_recorded = last >= 0

    # Today's pieces go on from the last recorded one only if today's bars reach it too.
    at_last = np.arange(len(last)), last
    sessions = calendar.session_from(recorded["session"])
    last_session = np.full(len(last), -1)
    np.maximum.at(last_session, row, sessions)
    goes_on = ~np.isnan(arrays["stock"][at_last]) & (arrays["session"][at_last] == last_session)
    dropped = is_recorded[:, None] & ((np.arange(width) <= last[:, None]) | ~goes_on[:, None])
    arrays["stock"][dropped], arrays["n_spanned"][dropped] = np.nan, 0
    arrays["session"][row, place] = sessions
    for name in _PIECE_ARRAYS:
        arrays[name][row, place] = recorded[name]

    n_whole = live.n_whole.copy()
    n_whole[row] = recorded["n_whole"]
    if live.is_own:
        # A trade's window grows for as long as it is held.
        n_whole = np.maximum(n_whole, live.n_whole)
    is_open = arrays["n_spanned"].sum(axis=1) < n_whole
    no_exit = np.where(is_recorded, is_open & (live.no_exit | ~goes_on), live.no_exit)
    return replace(live, **arrays, n_whole=n_whole, no_exit=no_exit)


def _widened(pieces: Pieces, name: str, width: int) -> np.ndarray:
    values = getattr(pieces, name)
    padding = ((0, 0), (0, width - values.shape[1]))
    if name == "stock":
        return np.pad(values, padding, constant_values=np.nan)
    return np.pad(values, padding, "constant" if name == "n_spanned" else "edge")


def _index(rows: pd.DataFrame, *more: str) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(rows[[*_KEY, *more]])


def _as_json(rows: pd.DataFrame) -> pd.DataFrame:
    times = rows.select_dtypes(["datetime", "datetimetz"])
    return rows.assign(**times.astype("str").where(times.notna())).round(_DECIMALS)


def _append(records: Records, facts: list[Row]) -> None:
    rows = records.read(OUTCOME_RECORDS)
    after = {"after": rows[-1]["hash"] if rows else None}
    records.append(OUTCOME_RECORDS, [after | fact for fact in facts], key=["after", "of", "calls"])


def _unvoided(rows: list[Row], name: str, types: Mapping[str, Any]) -> pd.DataFrame:
    """Returns the recorded markouts or pieces, but those of a call that was voided later."""

    def of(kind: str, its_types: Mapping[str, Any]) -> pd.DataFrame:
        places = [place for place, row in enumerate(rows) if row.get("of") == kind]
        found = unpack([rows[place]["calls"] for place in places], its_types, OUTCOME_RECORDS)
        return found.assign(batch=np.array(places, np.int64)[found["batch"]])

    found, voided = of(name, types), of("voided", {"call_id": "int64"})
    if len(voided):
        voided_at = found["call_id"].map(voided.groupby("call_id")["batch"].max())
        found = found[~(found["batch"] < voided_at)]
    return found.drop(columns="batch")
