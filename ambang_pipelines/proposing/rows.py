"""The settings for a log whose rows hold several calls: in a nested list, or one per horizon."""

from contextlib import suppress
from dataclasses import replace

from ambang_pipelines.errors import InputError
from ambang_pipelines.proposing import trades
from ambang_pipelines.proposing.fields import CORE
from ambang_pipelines.proposing.proposal import Proposal, Setting
from ambang_pipelines.reading import Cells, name_key, read_cells
from ambang_pipelines.signals.layouts import horizon_affixes
from ambang_pipelines.signals.numbers import COMMON_NAMES
from ambang_pipelines.signals.vocabulary import FIELDS
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.study.paths import Inputs
from ambang_pipelines.wording import listing


def read_log(inputs: Inputs, settings: SignalSettings) -> Cells:
    return read_cells(
        inputs, str(settings.path), settings, "signals", keep_faults=True, growing=True
    )


def nesting(inputs: Inputs, cells: Cells, settings: SignalSettings) -> Setting | None:
    """Returns the nested list with the most fields of a signal, if the rows have fewer."""
    if settings.records or trades.is_freqtrade(cells):
        return None
    own = _fields_in(cells)
    if own == len(CORE):
        return None
    nested = cells.nested
    # An object for each ticker has been spread into dotted columns.
    nested += sorted({name.rsplit(".", 2)[0] for name in cells.frame if name.count(".") > 1})
    merits = {}
    for name in nested:
        # A list that some of the files lack can't be the signals of them all.
        with suppress(InputError):
            inner = read_log(inputs, settings.model_copy(update={"records": name}))
            if len(inner) and _fields_in(inner) > own:
                merits[name] = _fields_in(inner), len(inner)
    if not merits:
        return None
    best = max(merits, key=lambda name: merits[name])
    others = [f'"{name}"' for name in merits if name != best and merits[name][0] == merits[best][0]]
    also = f" Calls are also in {listing(others)}." if others else ""
    return Setting("found", f"One call for each item of this nested list.{also}", {"records": best})


def _fields_in(cells: Cells) -> int:
    def present(name: str) -> bool:
        try:
            return name in cells.match({name: FIELDS[name]})
        except InputError:
            return True

    cells = replace(cells, reading=cells.reading.model_copy(update={"columns": {}}))
    return sum(map(present, CORE))


def per_horizon(cells: Cells, proposal: Proposal) -> Setting | None:
    """Returns the line for rows that make a call for each of several horizons, as d1_side does."""
    usual = [
        FIELDS["direction"][0],
        *(COMMON_NAMES[n][0] for n in ("chance_up", "forecast_return")),
    ]
    calls = set(map(name_key, ["direction", *" ".join(usual).split()]))

    def has_a_call(affix: str) -> bool:
        names = (name for name in cells.frame if name.startswith(affix) or name.endswith(affix))
        return any(name_key(name.replace(affix, "", 1)) in calls for name in names)

    affixes = {h: affix for h, affix in horizon_affixes(cells.frame).items() if has_a_call(affix)}
    named = proposal.settings.get("columns", {})
    names_one = any(affix in name for affix in affixes.values() for name in named.values())
    if len(affixes) < 2 or names_one or "horizon" in named or "per_horizon" in proposal.settings:
        return None
    comment = "A row makes one call for each of these horizons."
    line = Setting("found", comment, {"per_horizon": affixes})
    if any("h" in horizon for horizon in affixes):
        comment += " Check that h stands for hours."
        line = replace(line, kind="question", comment=comment)
    return line if proposal.lacks(line) else None
