"""Calibration tables of receipts.

A record is the forward or the backfilled receipts of one version of a strategy. No score ever
mixes two records.

A receipt whose exit never came counts as a miss. To leave it out would flatter a rule that buys
what is about to be delisted.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ambang_pipelines.market.stamps import to_dates
from ambang_pipelines.stats.calibration import Calls, Resampling, band_of, reliability, score
from ambang_pipelines.stats.overconfidence import calibration_tests, chance_test, chance_tests_apart
from ambang_pipelines.strategy.calibration_tables import (
    RECORD_CALIBRATION,
    RELIABILITY,
    REVIEW_GROUPS,
    REVIEW_SCORES,
    STRATEGY_RECORDS,
)
from ambang_pipelines.strategy.grading import right_side
from ambang_pipelines.strategy.tables import NO_EXIT_NOTES

RECORD = ["strategy", "version", "backfilled"]
GROUP = ["regime", "phase", "band"]
GRADED = ("correct", "wrong")
UNKNOWN = "unknown"
# What calibration needs of a receipt. The rest is most of its size.
RECEIPT_COLUMNS = [
    *RECORD, "receipt_id", "created_at", "due_at", "side", "confidence", "degraded",
    "regime", "phase", "review", "rule_side", "rule_confidence",
]  # fmt: skip

Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Calibration:
    """The tables `record_calibration`, `reliability`, `strategy_records` and `review_scores`."""

    scores: pd.DataFrame
    curves: pd.DataFrame
    records: pd.DataFrame
    reviews: pd.DataFrame

    @property
    def headline(self) -> pd.DataFrame:
        """The `calibration` table."""
        return self.scores[self.scores["headline"]].drop(columns="headline")


def calibrate_receipts(
    receipts: pd.DataFrame,
    outcomes: pd.DataFrame,
    versions: Mapping[str, str],
    resampling: Resampling,
) -> Calibration:
    """Returns the tables of calibration. `versions` holds each strategy's current one."""
    # A merge takes several times the memory.
    found = pc.index_in(*(pa.chunked_array(table["receipt_id"]) for table in (receipts, outcomes)))
    at = found.fill_null(-1).to_numpy()
    results = {n: outcomes[n].array.take(at, allow_fill=True) for n in ("result", "exit_at")}
    right = right_side(*(outcomes[name].to_numpy(float) for name in ("move", "threshold")))
    no_exit = outcomes["note"].isin(NO_EXIT_NOTES).to_numpy()
    right[no_exit] = None
    results["right_side"] = right.take(at, allow_fill=True)
    results["no_exit"] = np.append(no_exit, False)[at]
    joined = receipts[RECEIPT_COLUMNS].drop(columns="receipt_id").assign(**results)
    scores: list[Row] = []
    curves: list[Row] = []
    records: list[Row] = []
    reviews: list[Row] = []
    for key, rows in joined.groupby(RECORD):
        record = dict(zip(RECORD, key, strict=True))
        graded = rows[rows["result"].isin(GRADED) | rows["no_exit"]]
        calls = _calls(graded, resampling)
        its_scores, its_curves = _calibrate(graded, calls)
        reviews += [record | row for row in _score_review(graded, calls)]
        scores += [record | row for row in its_scores]
        curves += [record | row for row in its_curves]
        current = versions.get(record["strategy"]) == record["version"]
        records.append(
            record | _counts(rows) | {"current": current, "small": its_scores[0]["small"]}
        )

    headlines = _headlines(records)
    for row in (*scores, *curves, *records):
        row["headline"] = headlines.get((row["strategy"], row["version"])) == row["backfilled"]
    return Calibration(
        RECORD_CALIBRATION.of_rows(scores),
        RELIABILITY.of_rows(curves),
        STRATEGY_RECORDS.of_rows(records),
        REVIEW_SCORES.of_rows(reviews),
    )


def _calls(graded: pd.DataFrame, resampling: Resampling) -> Calls:
    confidence, hit = graded["confidence"].to_numpy() / 100, graded["result"] == "correct"
    times = graded["created_at"], graded["exit_at"].fillna(graded["due_at"])
    made, ended = (to_dates(at.dt.tz_localize(None)) for at in times)
    return Calls.of(confidence, hit.to_numpy(), made, ended, resampling)


def _calibrate(graded: pd.DataFrame, calls: Calls) -> tuple[list[Row], list[Row]]:
    """Returns one record's scores, the pooled total first, and its reliability curves."""
    bands = band_of(calls.confidence)
    cells = graded[GROUP[:2]].fillna(UNKNOWN).assign(band=bands).groupby(GROUP).indices
    # A strategy decides on every snapshot, so its graded receipts hold the move after each.
    base_rates = graded["right_side"].value_counts(normalize=True)
    chance = graded["side"].map(base_rates).astype(float).fillna(0)
    abstains = (graded["side"] == "NO_TRADE").to_numpy()
    scopes = {"pooled": np.ones_like(abstains), "directional": ~abstains, "abstention": abstains}

    def described(scope: str, rows: np.ndarray) -> Row:
        n_no_exit = int(graded["no_exit"].iloc[rows].sum())
        return {"scope": scope, "chance_rate": chance.iloc[rows].mean(), "n_no_exit": n_no_exit}

    names: list[Row] = []
    groups: list[Calls] = []
    curves: list[Row] = []
    for scope, inside in scopes.items():
        groups.append(calls.only(inside))
        against_chance = chance_test(groups[-1], chance.to_numpy()[inside])
        names.append(described(scope, inside) | calibration_tests(groups[-1]) | against_chance)
        curves += [{"scope": scope} | row for row in reliability(groups[-1]).to_dict("records")]
        for cell, rows in sorted(cells.items()):
            its = rows[inside[rows]]
            if len(its):
                names.append(described(scope, its) | dict(zip(GROUP, cell, strict=True)))
                groups.append(calls.only(its))
    return [name | row for name, row in zip(names, score(groups), strict=True)], curves


def _score_review(graded: pd.DataFrame, after: Calls) -> list[Row]:
    """Returns the rules' own calls, by what the review then did to them."""
    traded = graded["rule_side"] != "NO_TRADE"
    treated = {name: traded & graded["review"].isin(its) for name, its in REVIEW_GROUPS.items()}
    groups = {name: rows.to_numpy() for name, rows in treated.items() if rows.any()}
    before = replace(
        after,
        confidence=graded["rule_confidence"].to_numpy() / 100,
        hit=(graded["rule_side"] == graded["right_side"]).to_numpy(),
    )
    errors = (after.confidence - after.hit) ** 2
    calls = {name: before.only(rows) for name, rows in groups.items()}
    tests = {}
    if calls.keys() >= {"none", "changed"}:
        tests["none"], tests["changed"] = chance_tests_apart(calls["none"], calls["changed"])
    return [
        {"review": name, "brier_after": errors[rows].mean()} | row | tests.get(name, {})
        for (name, rows), row in zip(groups.items(), score([*calls.values()]), strict=True)
    ]


def _counts(receipts: pd.DataFrame) -> Row:
    result, review = receipts["result"], receipts["review"]
    counted = {
        "n_graded": result.isin(GRADED),
        "n_not_evaluable": result == "not_evaluable",
        "n_no_exit": receipts["no_exit"],
        "n_pending": result.isna(),
        "n_directional": receipts["side"] != "NO_TRADE",
        "n_degraded": receipts["degraded"],
        "n_reviewed": review.isin(["none", "lower", "veto"]),
        "n_lowered": review.isin(["lower", "veto"]),
        "n_review_failed": review == "failed",
    }
    return {"n_receipts": len(receipts)} | {name: int(rows.sum()) for name, rows in counted.items()}


def _headlines(records: Iterable[Row]) -> dict[tuple[str, str], bool]:
    """Returns whether each current version is shown by its backfilled record.

    The forward record wins once it is no longer small, or if the other has nothing graded.
    """

    def merit(record: Row) -> tuple[bool, bool, bool]:
        forward, graded = not record["backfilled"], record["n_graded"] > 0
        return forward and not record["small"], graded, graded != forward

    ranked = sorted((record for record in records if record["current"]), key=merit)
    return {(record["strategy"], record["version"]): record["backfilled"] for record in ranked}
