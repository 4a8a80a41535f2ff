"""From the doubts that touch a call to one question, or else to the `assumptions` table.

A doubt that is weighed is stated only if it flatters the calls. It withholds a yes if it accounts
for a tenth of their gain at some horizon, for all of them or for one source.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ambang_pipelines.audit.assumptions.closed_trades import may_lack_open_losers
from ambang_pipelines.audit.assumptions.tables import ASSUMPTIONS
from ambang_pipelines.audit.assumptions.touching import find_touches
from ambang_pipelines.audit.markouts.warnings import stale_quote_warnings
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import BarSource
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.holidays.finding import calendar_assumptions
from ambang_pipelines.market.stamps import Floats, to_stamps
from ambang_pipelines.reading import as_toml, under
from ambang_pipelines.study import Study
from ambang_pipelines.study.bars import BarSettings
from ambang_pipelines.wording import count

MATERIAL_SHARE = 0.1
# Less than this a call is no reason to withhold anything, however small the calls' own gain.
LEAST_BPS = 1.0
_MOST_QUESTIONS = 30


class Assumption(NamedTuple):
    """A row of `assumptions`."""

    kind: str
    text: str
    remedy: str
    withholds: bool


_OWN_PRICES = Assumption(
    "own_prices",
    "The prices are the log's own, and are taken as true.",
    "Supply bars from elsewhere, or fetch them.",
    withholds=False,
)
_CLOSED_TRADES = Assumption(
    "closed_trades",
    "Every trade in the log is closed, and even the longest mostly won. Losers that are still open "
    "may be missing.",
    "Add the trades that are still open to the log.",
    withholds=True,
)


def study_assumptions(
    markouts: pd.DataFrame,
    signals: pd.DataFrame,
    sources: pd.DataFrame,
    doubts: pd.DataFrame,
    actions: pd.DataFrame,
    bars: BarSource,
    study: Study,
    holidays: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Returns the `assumptions` table, with those that withhold first."""
    assert study.bars is not None
    conventions = Conventions.of(study.audit, bars)
    found = find_assumptions(markouts, sources, doubts, conventions, study.bars)
    if study.has_own_prices:
        found.append(_OWN_PRICES)
    else:
        found += _missing_actions(markouts, actions, bars, conventions)
    if may_lack_open_losers(markouts, signals, sources):
        found.append(_CLOSED_TRADES)
    rows = [row._asdict() for row in found] + calendar_assumptions(study.audit, holidays, markouts)
    return ASSUMPTIONS.of_rows(sorted(rows, key=lambda row: not row["withholds"]))


def find_assumptions(
    markouts: pd.DataFrame,
    sources: pd.DataFrame,
    doubts: pd.DataFrame,
    conventions: Conventions,
    settings: BarSettings,
    section: str = "bars",
) -> list[Assumption]:
    """Returns what the entered calls rest on, or raises `InputError` with every question."""
    calls = markouts[markouts["t0_price_raw"].notna()].reset_index(drop=True)
    found = list(_stale_quotes(calls, conventions, settings, section))
    if doubts.empty or calls.empty:
        return found
    touches = find_touches(doubts, calls, conventions)
    asked = touches.doubts[touches.doubts["effect"] == "asks"]
    if len(asked):
        raise _questions(asked, settings, section)

    for kind, rows in touches.doubts.groupby("kind"):
        is_weighed = rows["effect"] == "weighed"
        flatters, is_material = False, False
        if is_weighed.any():
            flatters, is_material = _weigh(touches.gains[str(kind)], calls, sources)
        stated = pd.concat([rows[is_weighed & flatters], rows[~is_weighed]])
        if len(stated):
            withholds = is_material or bool((rows["effect"] == "withholds").any())
            found.append(_assumption(stated, settings, section, withholds=withholds))
    return found


def _missing_actions(
    markouts: pd.DataFrame, actions: pd.DataFrame, bars: BarSource, conventions: Conventions
) -> Iterator[Assumption]:
    """Yields that raw prices need no action, where none is listed and calls stay overnight."""
    is_unlisted = bars.prices == "raw" and actions.empty and not bars.downloaded_to
    if not is_unlisted or conventions.calendar.is_continuous:
        return
    priced = markouts.dropna(subset="exit_at")
    days = (conventions.calendar.local_dates(to_stamps(priced[at])) for at in ("t0", "exit_at"))
    if np.not_equal(*days).any():
        text = "No dividend or split is listed, so the prices are taken to need none."
        remedy = 'List them under [actions], or set prices = "adjusted" under [bars] if they are.'
        yield Assumption("actions", text, remedy, withholds=False)


def _weigh(gains: Floats, calls: pd.DataFrame, sources: pd.DataFrame) -> tuple[bool, bool]:
    """Returns whether these gains flatter the calls at all, and whether by enough to matter."""
    source_of = sources.drop_duplicates("signal_id").set_index("signal_id")["source"]
    frame = calls[["horizon", "adjusted_bps"]].assign(
        source=calls["signal_id"].map(source_of), owed_bps=gains, n_calls=1
    )
    sums = ["adjusted_bps", "owed_bps", "n_calls"]
    books = pd.concat(
        frame.groupby(keys)[sums].sum() for keys in ("horizon", ["horizon", "source"])
    )
    least = np.maximum(MATERIAL_SHARE * books["adjusted_bps"].abs(), LEAST_BPS * books["n_calls"])
    return bool((books["owed_bps"].round(6) > 0).any()), bool((books["owed_bps"] >= least).any())


def _assumption(
    doubts: pd.DataFrame, settings: BarSettings, section: str, *, withholds: bool
) -> Assumption:
    """Returns one row for the doubts of a kind, in the words of the first."""
    first, n_others = doubts.iloc[0], doubts["text"].nunique() - 1
    text = f"{first['text']} Likewise {n_others:,} more." if n_others else first["text"]
    remedy = " ".join([first["remedy"], *_real_moves(doubts, settings, section)])
    return Assumption(first["kind"], text, remedy, withholds)


def _questions(asked: pd.DataFrame, settings: BarSettings, section: str) -> InputError:
    """Returns the error that asks about these doubts. Those that one answer settles come once."""
    has_own_answer = asked["real_move"].notna() | asked["kind"].isin(["spelling", "currency"])
    questions = asked[has_own_answer | ~asked.duplicated(["kind", "remedy"])]
    lines = ["Calls rest on prices that are in doubt."]
    for question in questions.head(_MOST_QUESTIONS).itertuples():
        lines += ["", f"{question.text}\n{question.remedy}"]
    if len(questions) > _MOST_QUESTIONS:
        lines += ["", f"There are {count(len(questions) - _MOST_QUESTIONS, 'more question')}."]
    mends = _real_moves(questions.head(_MOST_QUESTIONS), settings, section)
    return InputError("\n".join(lines), "".join(f"\n{mend}" for mend in mends))


def _real_moves(doubts: pd.DataFrame, settings: BarSettings, section: str) -> list[str]:
    """Returns the sentence that gives the setting for these moves, if they are moves."""
    moves = doubts["real_move"].dropna().unique().tolist()
    if not moves:
        return []
    setting = as_toml({"real_moves": [*settings.real_moves, *moves]})
    which = "If the move was real," if len(moves) == 1 else "For those that were real,"
    return [f"{which} set {setting}{under(section)}."]


def _stale_quotes(
    calls: pd.DataFrame, conventions: Conventions, settings: BarSettings, section: str
) -> Iterator[Assumption]:
    """Yields a doubt if quotes repeat: a call would gain a move that had already happened."""
    if "quotes" not in settings.skip_checks and stale_quote_warnings(calls, conventions):
        skipping = as_toml({"skip_checks": [*settings.skip_checks, "quotes"]})
        yield Assumption(
            "quotes",
            "Many quotes repeat the one before, and are taken as prices that could be traded at.",
            f"Leave out a shut market's with where{under(section)}, or else set {skipping}.",
            withholds=True,
        )
