"""Logs that spread a call over several columns: a set for each horizon, shares in and out, or the
chances of a rise and of a fall.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.names import unused
from ambang_pipelines.reading import Cells, Column, is_blank, under
from ambang_pipelines.signals.wide import by_symbol
from ambang_pipelines.study.inputs import SignalSettings

HORIZON = "horizon"
_LENGTH = r"(?:(?P<unit>[dh])(?P<n>[1-9]\d*)|(?P<n2>[1-9]\d*)(?P<unit2>[dh]))"
_AFFIXES = (re.compile(rf"(?i)^{_LENGTH}[_. ]"), re.compile(rf"(?i)[_. ]{_LENGTH}$"))
_TRADED = [
    ("shares_bought", "shares_sold"),
    ("bought", "sold"),
    ("buy_shares", "sell_shares"),
    ("buy_qty", "sell_qty"),
    ("buy_quantity", "sell_quantity"),
]


def horizon_affixes(names: Iterable[str]) -> dict[str, str]:
    """Returns the `per_horizon` that these columns' names suggest, or none with under two."""
    names = list(names)
    for pattern in _AFFIXES:
        affixes = {
            f"{match['n'] or match['n2']}{match['unit'] or match['unit2']}".lower(): match[0]
            for match in filter(None, map(pattern.search, names))
        }
        if len(affixes) > 1:
            return affixes
    return {}


def a_row_for_each_call(cells: Cells, settings: SignalSettings) -> Cells:
    """Returns the cells, stacked under `per_horizon` or `per_symbol`. Twice is as good as once."""
    return by_symbol(_by_horizon(cells, settings), settings)


def _by_horizon(cells: Cells, settings: SignalSettings) -> Cells:
    """Returns the cells with a row for each horizon of `per_horizon` that a row states.

    `d5_side` becomes `side` in the rows of its horizon. A row that states none is kept once.
    """
    if not settings.per_horizon or HORIZON in cells.reading.columns:
        return cells
    renames = {
        horizon: _without(affix, cells, horizon) for horizon, affix in settings.per_horizon.items()
    }
    spread = {name for names in renames.values() for name in names}
    shared = cells.frame[[name for name in cells.frame if name not in spread]]
    gained = list(dict.fromkeys(new for names in renames.values() for new in names.values()))
    column = unused(HORIZON, {*shared, *gained})

    stated = pd.DataFrame(
        {
            horizon: ~cells.frame[list(names)].apply(is_blank).all(axis="columns")
            for horizon, names in renames.items()
        }
    )
    stated.iloc[:, 0] |= ~stated.any(axis="columns")
    parts = []
    for horizon, names in renames.items():
        own = {new: cells.frame[old] for old, new in names.items()}
        parts.append(shared.assign(**own, **{column: horizon})[stated[horizon]])
    frame = pd.concat(parts).sort_index(kind="stable").astype("str")
    files = {
        file: list(dict.fromkeys([*(name for name in names if name in shared), *gained, column]))
        for file, names in cells.files.items()
    }
    return replace(
        cells,
        frame=frame.reset_index(drop=True),
        places=cells.places.loc[frame.index].reset_index(drop=True),
        objects=cells.objects.loc[frame.index].reset_index(drop=True),
        files=files,
        reading=cells.reading.model_copy(
            update={"columns": {**cells.reading.columns, HORIZON: column}}
        ),
    )


def _without(affix: str, cells: Cells, horizon: str) -> dict[str, str]:
    """Returns the name, less the affix, of each column that starts or ends with it."""
    names = {
        name: name.removeprefix(affix) if name.startswith(affix) else name.removesuffix(affix)
        for name in cells.frame
        if name != affix and (name.startswith(affix) or name.endswith(affix))
    }
    if not names:
        raise InputError(
            f'{cells.name} has no column whose name starts or ends with "{affix}".',
            f'Mend "{horizon}" in per_horizon{under(cells.section)}.',
        )
    return names


def with_usual_traded(cells: Cells) -> Cells | None:
    """Returns the cells with `bought` and `sold` named, if two columns have such names."""
    for bought, sold in _TRADED:
        if cells.find(bought) and cells.find(sold):
            columns = {**cells.reading.columns, "bought": bought, "sold": sold}
            return replace(cells, reading=cells.reading.model_copy(update={"columns": columns}))
    return None


def net_trade(bought: Column, sold: Column) -> dict[str, Column]:
    """Returns the direction and the size of the shares bought less those sold. A blank is none."""
    ins, outs = bought.numbers(), sold.numbers()
    net = ins.values.abs().fillna(0) - outs.values.abs().fillna(0)
    sides = np.sign(net).map({1: "buy", -1: "sell", 0: "hold"}).astype("str")
    # An unreadable cell is passed on, so that its row is rejected with it.
    sizes = net.astype("str")
    for numbers in (ins, outs):
        sizes = sizes.mask(numbers.reasons.notna(), numbers.column.text)
    both = replace(bought, name=f"{bought.name} less {sold.name}", sources=())
    in_points = both.reading.model_copy(update={"decimal": "."})
    return {
        "direction": replace(both, text=sides),
        "size": replace(both, text=sizes, reading=in_points),
    }


def with_chance_of_a_move(found: dict[str, Column]) -> dict[str, Column]:
    """Returns the fields. With a `chance_down`, the confidence becomes up / (up + down).

    That is the chance of a rise, given that the price moves. Two zeros call no side.
    """
    if "chance_down" not in found or "confidence" not in found:
        return found
    up, down = found["confidence"].numbers(), found["chance_down"].numbers()
    total = up.values + down.values
    # With its sign, a percentage is read alike under any `confidence_scale`.
    chances = (100 * up.values / total).mask(total == 0, 50).round(10).astype("str") + "%"
    for numbers in (up, down):
        # A cell that is no chance is passed on, so that its row is rejected with it.
        chances = chances.mask(numbers.reasons.notna() | (numbers.values < 0), numbers.column.text)
    name = f"{up.column.name} against {down.column.name}"
    in_points = up.column.reading.model_copy(update={"decimal": "."})
    both = replace(up.column, name=name, text=chances, reading=in_points, sources=())
    return {field: found[field] for field in found if field != "chance_down"} | {"confidence": both}
