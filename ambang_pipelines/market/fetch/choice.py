"""Choosing the bars for an empty folder, and writing the settings that fit into `ambang.toml`.

1. Take the finest bars that the vendor keeps back to the first signal, and the plainest prices.
   With no signal to price, take daily bars. An exchange sends few bars at a time, so there take
   the longest, up to an hour, that mark every horizon.
2. A `resolution` or `prices` that the user wrote stands, and narrows the choice.
3. Leave out the horizons that those bars can't mark.
4. If they don't reach back as far as σ and β need, add `[daily_bars]`.

A study with records keeps its settings, since the records are bound to them.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, get_args

import tomlkit

from ambang_pipelines.market.bar_store import Kind
from ambang_pipelines.market.calendar import Calendar, audit_calendar
from ambang_pipelines.market.fetch.folder import BarFolder
from ambang_pipelines.market.fetch.held import has_bar_files
from ambang_pipelines.market.fetch.needs import Needs
from ambang_pipelines.market.fetch.vendors.vendor import (
    BarRequest,
    UnknownSymbol,
    Vendor,
    VendorClient,
    reporting_bad_values,
)
from ambang_pipelines.market.stamps import to_times
from ambang_pipelines.store.containment import refuse_links
from ambang_pipelines.store.files import write_atomically
from ambang_pipelines.study import SETTINGS_FILE, Study, load_study
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.bars import bar_minutes
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.toml import read_toml_text
from ambang_pipelines.warnings import announce, warn
from ambang_pipelines.wording import listing

_FINEST_FIRST = ("minute", "5m", "15m", "1h", "4h", "daily")
# A line that still has this comment is the fetch's own, and may be chosen again.
_CHOSEN = "ambang fetch chose {}"
_DAILY_FOLDER = "daily_bars"
# A trade that is held to its author's terms may be over within minutes.
_OWN_MINUTES = 5


def choose_bars(
    study: Study, needs: Needs, vendor: Vendor, client: VendorClient, now: datetime
) -> Study:
    """Returns the study, with settings that the vendor can fill.

    The caller holds the study's lock.
    """
    if any(study.records.glob("*")):
        return study
    calendar, file = audit_calendar(study.audit), study.folder / SETTINGS_FILE
    document: Any = tomlkit.parse(read_toml_text(file))
    changes: dict[str, list[str]] = {}

    def reaches(size: str, sessions: range = needs.entries) -> bool:
        return bool(sessions) and _reaches(sessions[0], vendor, client, calendar, now, size)

    # What [bars] is to say, if its folder is empty.
    chosen: dict[str, str] = {}
    for kind in get_args(Kind):
        settings = getattr(study, kind)
        if not settings:
            continue
        if has_bar_files(study, BarFolder(study, kind, calendar)):
            continue
        stated = {key: getattr(settings, key) for key in _stated(document[kind])}
        stated |= {"resolution": "daily"} if kind == "daily_bars" else {}
        choice = _choice(study.audit, vendor, stated, reaches)
        chosen = choice if kind == "bars" else chosen
        for key, value in choice.items():
            if value != getattr(settings, key):
                document[kind][key] = _commented(value, _CHOSEN.format(value))
                changes.setdefault(kind, []).append(f'{key} = "{value}"')
    assert study.bars is not None
    resolution = chosen.get("resolution", study.bars.resolution)
    prices = chosen.get("prices", study.bars.prices)
    adds_days = (
        bool(chosen)
        and resolution != "daily"
        and _can_add_days(study, vendor, prices)
        and reaches(resolution)
        and not reaches(resolution, needs.sessions)
    )
    if adds_days:
        lines = {"path": _DAILY_FOLDER, "prices": prices}
        document["daily_bars"] = tomlkit.table()
        for key, value in lines.items():
            document["daily_bars"][key] = _commented(value, _CHOSEN.format(value))
        changes["daily_bars"] = [f'{key} = "{value}"' for key, value in lines.items()]
    if not changes:
        return study

    wanted = study.audit.horizons
    horizons = _markable(study.audit, resolution)
    lost = listing(h for h in wanted if h.among(horizons) not in horizons)
    is_rewritten = lost and "horizons" in study.audit.model_fields_set
    if is_rewritten:
        why = f"ambang fetch left out {lost}, which {resolution} bars can't mark"
        document["audit"]["horizons"] = _commented([*map(str, horizons)], why)
    refuse_links(study.folder, SETTINGS_FILE)
    write_atomically(file, tomlkit.dumps(document).encode(), durable=True)
    said = ", and ".join(f"{listing(lines)} under [{kind}]" for kind, lines in changes.items())
    marked = listing(horizons, most=20)
    announce(
        f"Set {said} in {SETTINGS_FILE}, to fit the bars that {vendor.title} has "
        + (f"for this log. Signals are marked at {marked}." if needs.entries else "by the day.")
    )
    if adds_days:
        announce("Daily bars supply the history before those, for volatility and beta.")
    if is_rewritten:
        warn(f"Took {lost} out of horizons under [audit]: {resolution} bars can't mark that.")
    return load_study(study.folder)


def _can_add_days(study: Study, vendor: Vendor, prices: str) -> bool:
    """Returns whether the vendor has daily bars with such prices, and a folder is free for them."""
    assert study.bars is not None
    folder = study.folder / _DAILY_FOLDER
    is_free = not (folder.exists() or (study.folder / study.bars.path).is_relative_to(folder))
    daily = vendor.supplies.get("daily")
    return is_free and not study.daily_bars and daily is not None and prices in daily.prices


def _sizes(audit: AuditSettings, vendor: Vendor) -> Sequence[str]:
    """Returns the sizes to choose from, the best first."""
    if audit.session_close == "official":
        return "minute", "daily"
    if not vendor.exchange:
        return _FINEST_FIRST
    lengths = (_OWN_MINUTES if h.is_own else h.minutes or 0 for h in audit.horizons)
    step = math.gcd(60, *lengths)
    sizes = [size for size in _FINEST_FIRST if size in vendor.supplies]
    marking = [n for n, size in enumerate(sizes) if step % (bar_minutes(size) or 24 * 60) == 0]
    return sizes[max(marking, default=0) :]


def _stated(table: Any) -> Iterator[str]:
    for key in {"resolution", "prices"}.intersection(table):
        if table[key].trivia.comment.lstrip("# ") != _CHOSEN.format(table[key]):
            yield key


def _choice(
    audit: AuditSettings, vendor: Vendor, stated: dict[str, str], reaches: Callable[[str], bool]
) -> dict[str, str]:
    """Returns the best settings that agree with those `stated`.

    Empty if the vendor can fill none.
    """
    sizes = [stated["resolution"]] if "resolution" in stated else _sizes(audit, vendor)
    choices = []
    for size in filter(vendor.supplies.get, sizes):
        offered = vendor.supplies[size].prices
        prices = stated.get("prices", offered[0])
        if prices in offered:
            choices.append({"resolution": size, "prices": prices})
    *finer, longest = choices or [{}]
    return next((choice for choice in finer if reaches(choice["resolution"])), longest)


def _reaches(
    session: int,
    vendor: Vendor,
    client: VendorClient,
    calendar: Calendar,
    now: datetime,
    resolution: str,
) -> bool:
    """Returns whether the vendor keeps such bars back to `session`.

    An exchange is asked for bitcoin's.
    """
    if not vendor.exchange:
        return vendor.supplies[resolution].first_session(calendar, now) <= session
    # The day before, since the session itself may not have begun.
    start = to_times(calendar.opens[[session - 1]])[0]
    end = start + timedelta(minutes=max(bar_minutes(resolution), 60))
    try:
        with reporting_bad_values("BTC"):
            return not client.bars(BarRequest("BTC", start, end, resolution, "raw")).empty
    except UnknownSymbol:
        return False


def _markable(audit: AuditSettings, resolution: str) -> list[Horizon]:
    """Returns the study's horizons that such bars can mark, or else the usual ones."""
    shortest = float("inf") if resolution == "daily" else bar_minutes(resolution)
    fitting = [h for h in audit.horizons_on(resolution) if (h.minutes or shortest) >= shortest]
    return fitting or [*AuditSettings().horizons_on(resolution)]


def _commented(value: Any, comment: str) -> Any:
    return tomlkit.item(value).comment(comment)
