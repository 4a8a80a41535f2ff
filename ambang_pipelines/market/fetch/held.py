"""What a study holds before a fetch: in the user's own files, and from earlier fetches."""

from datetime import datetime, timedelta
from pathlib import Path

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bar_store import BarStore, Kind
from ambang_pipelines.market.bars import BarsInMemory, BarSource
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.market.fetch.bars import Shelf, sessions_held
from ambang_pipelines.market.fetch.folder import BarFolder
from ambang_pipelines.market.fetch.needs import Needs
from ambang_pipelines.market.fetch.vendors.catalog import Offer, require_offered
from ambang_pipelines.market.fetch.vendors.download import Downloader
from ambang_pipelines.market.fetch.vendors.vendor import Vendor
from ambang_pipelines.market.ingest.actions import listed_in
from ambang_pipelines.market.ingest.actions_table import actions_table
from ambang_pipelines.market.ingest.layouts import holds_no_bars
from ambang_pipelines.market.ingest.study import ingest
from ambang_pipelines.market.tables import ACTIONS
from ambang_pipelines.reading import read_files
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.files import digest, sha256_of
from ambang_pipelines.study import Study
from ambang_pipelines.study.paths import match_files, shown
from ambang_pipelines.warnings import collecting_warnings
from ambang_pipelines.wording import listing

KINDS: tuple[Kind, ...] = ("bars", "daily_bars")


def open_shelves(
    study: Study, needs: Needs, offer: Offer, vendor: Vendor, now: datetime, pool: Pool
) -> tuple[list[Shelf], pd.DataFrame]:
    """A shelf for each kind of bars, `[bars]` first, and the actions that the study lists."""
    calendar = get_calendar(study.audit.calendar)
    folders = {k: BarFolder.open(study, k, calendar) for k in KINDS if getattr(study, k)}
    folders["bars"].note_own_actions(digest([sha256_of(file) for file in _action_files(study)]))
    empty = [kind for kind, folder in folders.items() if not _has_bar_files(study, folder)]
    if len(empty) == len(folders):
        store, listed = None, _own_actions(study)
    else:
        with collecting_warnings(silent=True):
            bar_files, _, listed = ingest(study.model_copy(update=dict.fromkeys(empty)), pool)
        store = BarStore.of(study.build, bar_files)
    shelves = [
        _shelf(
            pd.Timestamp(now),
            folder,
            store.open(kind) if store else BarsInMemory({}),
            needs,
            offer,
            vendor,
        )
        for kind, folder in folders.items()
    ]
    return shelves, listed


def _action_files(study: Study) -> list[Path]:
    files = match_files(study.folder, study.actions.path) if study.actions else []
    return sorted(set(files) - set(study.bar_files())) if files else []


def _own_actions(study: Study) -> pd.DataFrame:
    """The actions of a study that has no bars to ingest yet."""
    folder, settings = study.folder, study.actions
    files = [file for file in _action_files(study) if not holds_no_bars(shown(folder, file))]
    if not (settings and files):
        return ACTIONS.empty()
    listed = listed_in(
        read_files(folder, files, settings, "actions"), get_calendar(study.audit.calendar)
    )
    return actions_table(listed, dividends=settings.dividends)[0]


def _has_bar_files(study: Study, folder: BarFolder) -> bool:
    others = {*study.other_files(), *(folder.path / name for name in folder.record.action_files)}
    files = set(match_files(study.folder, folder.settings.path)) - others
    return not all(holds_no_bars(shown(study.folder, file)) for file in files)


def _shelf(
    now: pd.Timestamp,
    folder: BarFolder,
    stored: BarSource,
    needs: Needs,
    offer: Offer,
    vendor: Vendor,
) -> Shelf:
    calendar, settings = folder.calendar, folder.settings
    _require_plain_reading(folder)
    _require_same_kind(folder, stored)

    minute, reach = settings.resolution == "minute", 0
    if minute and offer.minute_days:
        reach = int(calendar.session_from((now - timedelta(days=offer.minute_days)).date()))
        if needs.entries[-1] < reach and needs.benchmark not in stored.last_at:
            raise InputError(
                f"{offer.title} keeps minute bars only from {calendar.dates[reach]}, and the last "
                f"signal is entered on {calendar.dates[needs.entries[-1]]}.",
                f'Set resolution = "daily" and prices = "{offer.bases["daily"][0]}" under [bars], '
                "or fetch from alpaca or massive.",
            )
    require_offered(offer, folder.kind, settings, calendar)
    folder.forget_empty(offer.name)

    in_files = {
        symbol: sessions_held(stored.load(symbol, ["close"]), calendar, minute=minute)
        for symbol in needs.symbols
    }
    # A vendor may lack the study's own benchmark, but none lacks SPY.
    witnesses = [*dict.fromkeys([needs.benchmark, *["SPY"] * (calendar.name == "XNYS")])]
    downloader = Downloader(vendor, calendar, settings.resolution, settings.prices, witnesses, now)
    return Shelf(folder, stored, in_files, offer, downloader, reach)


def _require_plain_reading(folder: BarFolder) -> None:
    """A section's settings apply to every file in its folder, fetched ones included."""
    kind, settings = folder.kind, folder.settings
    misreads = {
        "stamp": settings.stamp == "close" and settings.resolution == "minute",
        "ignore_offsets": settings.ignore_offsets,
        "columns": any(field != name.lower() for field, name in settings.columns.items()),
        "constants": settings.constants,
        "records": settings.records,
    }
    if names := [name for name, applies in misreads.items() if applies]:
        raise InputError(
            f"ambang.toml: with {listing(names)} under [{kind}], fetched bars would be misread.",
            f"Remove {listing(names)}, set path to a new folder, and fetch all the bars into it.",
        )


def _require_same_kind(folder: BarFolder, stored: BarSource) -> None:
    kind, settings = folder.kind, folder.settings
    if stored.last_at and stored.prices != settings.prices:
        raise InputError(
            f"The bars in {settings.path} are {stored.prices}, by their layout, and fetched bars "
            "must be the same.",
            f'Set prices = "{stored.prices}" under [{kind}] in ambang.toml.',
        )
    if stored.last_at and stored.resolution == "closes" and kind == "bars":
        raise InputError(
            f"The bars in {settings.path} are closes alone, and fetched bars have opens too. "
            "Signals would be entered in two ways.",
            f"Set path under [{kind}] to a new folder, and fetch them all.",
        )
