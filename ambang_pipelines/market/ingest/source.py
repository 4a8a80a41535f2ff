"""One source file, from its bytes to its symbols' bars."""

from collections.abc import Iterator
from pathlib import Path

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.ingest.account import Account
from ambang_pipelines.market.ingest.actions import Listed, listed_in, lists_actions
from ambang_pipelines.market.ingest.chunks import Opened, chunks_of, sheet_cells
from ambang_pipelines.market.ingest.downloads import FETCHED_ACTIONS
from ambang_pipelines.market.ingest.heads import head_of
from ambang_pipelines.market.ingest.layouts import LEAN_DAILY, LEAN_MINUTE, holds_no_bars
from ambang_pipelines.market.ingest.plan import has_prices, plan_file
from ambang_pipelines.market.ingest.rows import bars_of
from ambang_pipelines.market.ingest.streams import tables_in
from ambang_pipelines.reading import under
from ambang_pipelines.reading.read import read_sheet
from ambang_pipelines.reading.unpack import unpack
from ambang_pipelines.study.bars import BarSettings
from ambang_pipelines.study.inputs import Reading

_MOST_REJECTED = 0.05


def read_source(
    file: Path, account: Account, settings: BarSettings, section: str, calendar: Calendar
) -> Iterator[Bars]:
    """The file's bars in pieces, for `merge` to order. `account` is filled in as they come."""
    if holds_no_bars(account.file):
        return
    for table, name in tables_in(file, account.file):
        if not holds_no_bars(name):
            yield from _read_table(table, name, account, settings, section, calendar)
    require_mostly_bars(account, section)


def require_mostly_bars(account: Account, section: str) -> None:
    n_read = account.n_rows - account.n_filtered - account.n_empty
    if account.n_rejected > max(2, _MOST_REJECTED * n_read):
        closed = "is no session" in str(account.first_rejection)
        raise InputError(
            f"{account.first_rejection}. In all, {account.n_rejected:,} of {n_read:,} rows "
            "can't be bars.",
            ("Check calendar under [audit], and the dates. " if closed else "Mend the file. ")
            + f"Rows that are no bars can be left out with where{under(section)}.",
        )


def _read_table(
    file: Path, name: str, account: Account, settings: BarSettings, section: str, calendar: Calendar
) -> Iterator[Bars]:
    head = head_of(file, name, settings)
    if lists_actions(name, head.columns) and not has_prices(head, settings):
        account.layout = "actions"
        account.actions += _actions_in(file, name, calendar)
        return
    if not head.rows:
        return
    plan = plan_file(name, head, settings, section)
    # LEAN keeps every resolution in one tree.
    if plan.layout is (LEAN_MINUTE if settings.resolution == "daily" else LEAN_DAILY):
        return
    account.layout, account.prices = plan.layout.name, plan.prices
    opened = Opened(file, name, head, plan, settings, section)
    for chunk in chunks_of(opened):
        yield from bars_of(chunk, opened, calendar, account)


def _actions_in(file: Path, name: str, calendar: Calendar) -> list[Listed]:
    """The settings of the bars say nothing of this file."""
    sheet = read_sheet(next(unpack(file, name)), Reading())
    for line, _, reason in sheet.faults:
        raise InputError(f"{name}, line {line}: the row {reason}.", "Mend the row, or remove it.")
    listed = listed_in(sheet_cells(sheet, Reading(), "actions"), calendar)
    if FETCHED_ACTIONS.search(name):
        return [action._replace(basis="as_paid") for action in listed]
    return listed
