"""Settings that were stated, and that no file gave anything to act on.

Such a setting is a belief about the files that does not hold, so it is never passed over silently.
"""

from collections.abc import Sequence

from ambang_pipelines.market.ingest.account import Account
from ambang_pipelines.market.ingest.chunks import SourceTable
from ambang_pipelines.market.ingest.times import ParsedTimes
from ambang_pipelines.market.stamps import DAY, NO_STAMP
from ambang_pipelines.reading import name_key, under
from ambang_pipelines.study.bars import BarSettings, bar_minutes

_WHY_IDLE = {
    "timezone": "the files have dates alone, or times with their own offsets. "
    "ignore_offsets = true overrules those",
    "ignore_offsets": "no time has an offset",
    "stamp": "the rows are quotes or dates, or the files themselves show which end a time marks",
    "date_order": "no date can be read in two ways",
    "decimal": "no number is held as text",
    "encoding": "no file is text",
    "sheet": "no file is a workbook",
    "constants": "the header names the symbols",
    "columns": "it names a column that bars of this kind don't use",
}


def settings_used(parsed: ParsedTimes, source: SourceTable) -> set[str]:
    """Returns the settings that bear on these rows.

    Reading text and dates adds others to the account.
    """
    settings, mapping, head = source.settings, source.mapping, source.head
    walls = parsed.stamps[~parsed.zoned & (parsed.stamps != NO_STAMP)]
    read = {name_key(name) for name in (*mapping.time, *mapping.numbers, mapping.symbol or "")}
    named = [
        name_key(part)
        for field, value in settings.columns.items()
        if field != "symbol"
        for part in ([value] if value in head.columns else value.split(" + "))
    ]
    is_overruled = mapping.stamp == "close" and settings.stamp == "open"
    bears = {
        "timezone": len(walls) and (source.calendar.is_continuous or (walls % DAY).any()),
        "stamp": bar_minutes(settings.resolution) and not is_overruled,
        "decimal": head.format != "parquet" or source.as_text,
        "encoding": head.format in ("csv", "json"),
        "sheet": head.format not in ("csv", "json", "parquet", "arrow"),
        "constants": len(mapping.series) == 1,
        "columns": read.issuperset(named),
    }
    return {name for name, does in bears.items() if does}


def idle_settings(settings: BarSettings, accounts: Sequence[Account], section: str) -> list[str]:
    """Returns a warning for each stated setting that changed nothing.

    Frames share theirs with the log.
    """
    if not section or not any(account.n_bars for account in accounts):
        return []
    used = {name for account in accounts for name in account.used}
    return [
        f"{name}{under(section)} has no effect: {why}."
        for name, why in _WHY_IDLE.items()
        if name in settings.model_fields_set and getattr(settings, name) and name not in used
    ]
