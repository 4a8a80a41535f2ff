"""What the sensitivities take away from a result, and the verdicts on what was preregistered.

No cut is ever a finding: among many cells, one always looks good.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ambang_pipelines.report.findings.finding import Finding, Tone
from ambang_pipelines.schemas.labels import GATE_MEAN, NEGATIVE, POSITIVE, RHO, TOO_FEW_SESSIONS
from ambang_pipelines.schemas.positions import POSITION_RETURNS
from ambang_pipelines.schemas.preregistration import HYPOTHESES, SETTINGS_TRIED
from ambang_pipelines.schemas.sensitivities import BETA, BOOK_MIX, PRICE_BASIS, REPEATS, WORTH
from ambang_pipelines.store.tables import Tables
from ambang_pipelines.study import Study
from ambang_pipelines.wording import count, listing

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_NAMES = {RHO: "ρ", GATE_MEAN: "gate mean"}
_VERDICTS: dict[str, tuple[str, Tone]] = {
    "confirmed": ("held on its holdout.", "good"),
    "post_hoc": ("is post hoc, so clearing its bar confirms nothing.", "unknown"),
    "too_few_sessions": ("can't be confirmed yet.", "unknown"),
    "not_confirmed": ("was not confirmed by its holdout.", "bad"),
    "not_judged": ("was not judged.", "unknown"),
}


def findings(study: Study, tables: Tables) -> list[Finding]:
    parts = (_tried, _repeats, _beta, _pricing, _costs, _positions, _hypotheses)
    return [finding for part in parts for finding in part(tables)] if study.signals else []


def _tried(tables: Tables) -> Iterator[Finding]:
    trials = tables.read(SETTINGS_TRIED)
    choices = {
        "threshold": trials["gate"].map("{:g}".format),
        "filter": pd.Series([_filter(row) for row in trials.itertuples()], dtype="str"),
    }
    for noun, values in choices.items():
        tried = list(values.unique())
        if len(tried) > 1:
            place = tried.index(values[trials["in_use"]].iloc[0]) + 1
            among = "" if place == len(tried) else f", of {len(tried):,}"
            yield Finding(
                "Tried",
                f"This is the {_ordinal(place)} {noun} tried{among}.",
                "No interval here allows for that: the best of several tries looks better than "
                "it is. To test one, preregister it.",
                (f"{noun}s: {listing(tried, 10)}",),
                "unknown",
            )


def _repeats(tables: Tables) -> Iterator[Finding]:
    table = tables.read(REPEATS)
    tripped = table["horizon"][table["tripped"]].unique()
    rho = table[table["estimand"] == RHO].set_index(["horizon", "variant"])["estimate"]
    if len(tripped):
        yield Finding(
            "Repeats",
            f"At {listing(tripped)}, ρ depends on how repeats are counted.",
            "Signals that repeat one bet move it by more than 0.02: ρ per signal is not ρ per bet.",
            tuple(
                f"{horizon}: all rows {_value(rho[horizon, 'all_rows'], RHO)}, "
                f"earliest of each cluster {_value(rho[horizon, 'earliest_row'], RHO)}, "
                f"cluster means {_value(rho[horizon, 'cluster_means'], RHO)}"
                for horizon in tripped
            ),
            "unknown",
        )


def _beta(tables: Tables) -> Iterator[Finding]:
    posing = tables.read(BETA).query("posing")
    if posing.empty:
        return
    unit, fitted = (posing[posing["hedge"] == hedge].itertuples() for hedge in ("unit", "fitted"))
    mix = tables.read(BOOK_MIX).set_index(["horizon", "scope"])
    gate, book = (mix.loc[posing["horizon"].iloc[0], scope] for scope in ("gate", "book"))
    scope, mixed = ("gate", gate) if pd.notna(gate.mean_beta) else ("book", book)
    yield Finding(
        "Beta",
        f"At {listing(posing['horizon'].unique())}, beta is posing as a result.",
        f"The {scope} is {mixed.long_share:.0%} long with a mean beta of {mixed.mean_beta:.2f}, "
        f"while the benchmark moved {book.benchmark_span_bps / 1e4:+.0%}. "
        "With each stock's own beta hedged, less than half of the effect is left.",
        tuple(
            f"{one.horizon}: {_NAMES[one.estimand]} {_value(one.estimate, one.estimand)}; "
            f"hedged {_estimate(other)}"
            for one, other in zip(unit, fitted, strict=True)
        ),
        "bad",
    )


def _pricing(tables: Tables) -> Iterator[Finding]:
    """A significant result that halves under a convention as good as the study's own."""
    table = tables.read(PRICE_BASIS).query("choice != 'adjustment'")
    own = table[table["in_use"]].drop_duplicates(["horizon", "estimand"])
    own = own.loc[own["label"].isin([POSITIVE, NEGATIVE]), ["horizon", "estimand", "estimate"]]
    both = table.merge(own.rename(columns={"estimate": "own"}))
    halved = both[both["estimate"] / both["own"] < 0.5]
    if len(halved):
        yield Finding(
            "Pricing",
            f"At {listing(halved['horizon'].unique())}, the result hangs on a pricing convention.",
            numbers=tuple(
                f"{row.horizon}: {_NAMES[row.estimand]} {_value(row.own, row.estimand)}; "
                f"with {row.choice} {row.variant}, {_estimate(row)}"
                for row in halved.itertuples()
            ),
            tone="bad",
        )


def _costs(tables: Tables) -> Iterator[Finding]:
    """Costs matter only where the gate earned something before them."""
    worth = tables.read(WORTH)
    gross = worth[(worth["estimand"] == "break_even_cost_bps") & (worth["label"] == POSITIVE)]
    if gross.empty:
        return
    net = worth[(worth["estimand"] == "gate_net_bps") & worth["horizon"].isin(gross["horizon"])]
    cost, eaten = gross["cost_bps"].iloc[0], net["horizon"][net["label"] != POSITIVE]
    answer = f"The gate's mean stays above a cost of {cost:g} bps."
    detail = "Whether that mean is skill is for the headline to say."
    if not cost:
        answer, detail = "None is counted.", "Set cost_bps under [audit] to a round trip's cost."
    elif len(eaten):
        answer = f"At {listing(eaten)}, the gate's mean is not clearly above {cost:g} bps."
        detail = "It is above zero there only before costs."
    numbers = [f"{row.horizon}: breaks even at {_estimate(row)}" for row in gross.itertuples()]
    yield Finding("Costs", answer, detail, tuple(numbers), "bad" if len(eaten) else "neutral")


def _positions(tables: Tables) -> Iterator[Finding]:
    rows = {row.estimand: row for row in tables.read(POSITION_RETURNS).itertuples()}
    if not rows:
        return
    closed, every, gap = (rows[f"closed{name}_bps"] for name in ("", "_and_open", "_minus_all"))
    detail = f"{every.n:,} of {count(every.n_positions, 'position')} could be priced."
    numbers = (
        f"closed ({closed.n:,}): {_estimate(closed)}",
        f"closed and open ({every.n:,}): {_estimate(every)}",
    )
    if gap.label == POSITIVE or closed.estimate > 0 >= every.estimate:
        why = "The open ones, marked at the cutoff, did worse."
        yield Finding(
            "Positions", "Closed trades flatter the book.", f"{why} {detail}", numbers, "bad"
        )
        return
    answers: dict[str, tuple[str, Tone]] = {
        POSITIVE: ("They beat the benchmark, before costs and with no placebo test.", "neutral"),
        NEGATIVE: ("They lagged the benchmark.", "bad"),
    }
    answer, tone = answers.get(every.label, ("Can't tell if they beat the benchmark.", "unknown"))
    yield Finding("Positions", answer, detail, numbers, tone)


def _hypotheses(tables: Tables) -> Iterator[Finding]:
    for row in tables.read(HYPOTHESES).itertuples():
        answer, tone = _VERDICTS[row.verdict]
        numbers: tuple[str, ...] = ()
        notes = [f"The claim: {row.claim}."]
        if row.state in ("edited", "dropped"):
            notes.append(f"It has since been {row.state}.")
        if row.verdict != "not_judged":
            tried = count(row.n_tried, "hypothesis", "hypotheses")
            held = f"{count(row.n, 'row')} from {row.holdout_from:%Y-%m-%d}"
            numbers = (
                f"holdout, {held}: {_estimate(row)}",
                f"{100 * row.level:.4g}% intervals, for {tried} tried; "
                f"before the holdout {_value(row.earlier_estimate, row.estimand)}",
            )
            if row.label == TOO_FEW_SESSIONS:
                tone = "unknown"
                notes.append(f"Its {count(row.n_sessions, 'session')} are too few to tell.")
        notes += [row.note] if pd.notna(row.note) else []
        yield Finding("Hypothesis", f'"{row.name}" {answer}', " ".join(notes), numbers, tone)


def _filter(trial: Any) -> str:
    days = {"from": trial.start, "to": trial.end}
    parts = [f"{word} {day:%Y-%m-%d}" for word, day in days.items() if pd.notna(day)]
    return " ".join(([f"[{trial.where}]"] if pd.notna(trial.where) else []) + parts) or "none"


def _ordinal(n: int) -> str:
    suffix = "th" if n % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(n % 10, "th")
    return _ORDINALS.split()[n - 1] if n <= 10 else f"{n}{suffix}"


def _value(value: float, estimand: str, *, unit: bool = True) -> str:
    if pd.isna(value):
        return "undefined"
    text = f"{value:+.3f}" if estimand == RHO else f"{value:+,.1f}{' bps' * unit}"
    return text.replace("-", "−")


def _estimate(row: Any) -> str:
    """The estimate, with both intervals."""
    if pd.isna(row.estimate):
        return "undefined"
    ends = (row.cluster_low, row.cluster_high, row.block_low, row.block_high)
    shown = [_value(end, row.estimand, unit=False) for end in ends]
    return "{} (clusters {}…{}, blocks {}…{})".format(_value(row.estimate, row.estimand), *shown)
