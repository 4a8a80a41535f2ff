"""What a fetch has left missing, and why."""

from collections.abc import Sequence

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.fetch.bars import Shelf
from ambang_pipelines.market.fetch.needs import Needs
from ambang_pipelines.market.tables import DOWNLOADS
from ambang_pipelines.wording import count, listing


def downloads_table(shelves: Sequence[Shelf], needs: Needs) -> pd.DataFrame:
    """The `downloads` table."""
    first, last = shelves[0].folder.calendar.dates[[needs.sessions[0], needs.sessions[-1]]]
    rows = []
    for shelf in shelves:
        for symbol in sorted([*needs.symbols, *needs.skipped]):
            skipped = needs.skipped.get(symbol)
            missing = set(needs.sessions) if skipped else shelf.missing(symbol, needs.sessions)
            reason = f"not asked for: {skipped}" if skipped else _reason(shelf, symbol, missing)
            held = len(needs.sessions) - len(missing)
            rows.append((shelf.folder.kind, symbol, first, last, held, len(missing), reason))
    return DOWNLOADS.conform(pd.DataFrame(rows, columns=list(DOWNLOADS.columns)))


def _reason(shelf: Shelf, symbol: str, missing: set[int]) -> str | None:
    if not missing:
        return None
    vendor, dates = shelf.offer.title, shelf.folder.calendar.dates
    if symbol in shelf.unknown:
        return f"{vendor} does not know the symbol, or the plan leaves it out"
    if max(missing) < shelf.reach:
        return f"{vendor} keeps minute bars only from {dates[shelf.reach]}"
    barren = sorted(session for session in shelf.downloader.barren if session in missing)
    if len(barren) < len([session for session in missing if session >= shelf.reach]):
        return f"{vendor} has none of the bars held, so it may know the symbol by another name"
    span = " to ".join(dict.fromkeys(str(day) for day in dates[[barren[0], barren[-1]]]))
    return (
        f"{vendor} has nothing for {count(len(barren), 'session')} ({span}), on this plan or as yet"
    )


def fetch_warnings(downloads: pd.DataFrame, shelf: Shelf, needs: Needs) -> list[str]:
    warnings = [
        f"Sessions are missing for {listing(rows['symbol'].unique())}: {reason}."
        for reason, rows in downloads.groupby("reason")
    ]
    complete = downloads["symbol"][downloads["n_missing"] == 0].unique()
    if empty := [symbol for symbol in complete if not shelf.has_bars(symbol)]:
        warnings.append(
            f"{shelf.offer.title} has no bars at all for {listing(empty)}. Check the spelling, or "
            "try another vendor."
        )
    if unanswered := sorted(shelf.unknown.intersection(complete)):
        warnings.append(
            f"{shelf.offer.title} does not know {listing(unanswered)}. List their splits and "
            "dividends under [actions]."
        )
    return warnings


def require_benchmark(shelf: Shelf, needs: Needs) -> None:
    if not shelf.has_bars(needs.benchmark):
        raise InputError(
            f"{shelf.offer.title} gave no bars for the benchmark, {needs.benchmark}, so no signal "
            "can be priced.",
            "Check that your plan reaches back to the signals, and benchmark under [audit].",
        )
