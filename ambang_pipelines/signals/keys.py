"""The processing key, and the id that is its hash.

What came of a call is no part of its id. So a call keeps its id when its outcome is filled in, and
a line that repeats it with the outcome is a duplicate.
"""

import hashlib
import json
import re
from collections.abc import Collection, Mapping

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ambang_pipelines.names import distinct
from ambang_pipelines.reading import Cells, Column, Parsed, is_blank, name_key, under
from ambang_pipelines.signals.dedup import POST_KEY, places
from ambang_pipelines.signals.tables import CLOSED_AT, CLOSES, OWN_HORIZON
from ambang_pipelines.signals.terms import LATER_FIELDS
from ambang_pipelines.signals.vocabulary import FLAT
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.wording import count

_BLOCK_ROWS = 2**14
_OUTCOME_NAME = re.compile(
    r"\b(outcome|result|pnl|p l|actual|reali[sz]ed|correct|resolved|hit|won)\b"
    r"|^(net |gross )?profit(?! target)|^(trade )?status$"
    r"|^(exit|closed?) (at|date|time|timestamp|reason)$|^exit price$"
)


def is_outcome_name(name: str) -> bool:
    """Returns whether a column's name says that it holds what came of a call."""
    words = re.sub(r"[\W_]+|(?<=[a-z]{2})(?=[A-Z])", " ", name).lower().strip()
    return bool(_OUTCOME_NAME.search(words))


def signal_ids(
    cells: Cells,
    found: Mapping[str, Column],
    said: Mapping[str, pd.Series],
    gained: Mapping[str, pd.Series],
    sources: pd.Series,
    settings: SignalSettings,
) -> tuple[pd.Series, list[str]]:
    """Returns each row's `signal_id`, and a warning if rows were joined for their blanks.

    `said` has the values of the fields, and `gained` the further columns of `signals`.
    """
    named = {field: set(column.sources) for field, column in found.items()}
    later = set().union(*(named.pop(field, ()) for field in LATER_FIELDS))
    later |= set(filter(is_outcome_name, cells.frame))
    later -= {settings.source, *set().union(*named.values())}
    key, row = signal_key(cells, found, said, settings.key), whole_row(cells, found, said, later)
    if key and settings.per_horizon:
        key[OWN_HORIZON] = gained[OWN_HORIZON]
    if key and settings.per_symbol:
        key["symbol"] = said["symbol"]
    if settings.source == "source_file":
        # Two sources may make the very same call, and no cell tells them apart.
        row["source"] = sources
    call = {**said, "source": sources}
    if CLOSES in gained:
        row[CLOSES] = call[CLOSES] = gained[CLOSES].where(gained[CLOSES] != FLAT)
    ids = key_ids(key, row)
    if key:
        # A close often carries the id of its trade, and must not take that call's place.
        if CLOSES in row:
            ids = ids.mask(row[CLOSES].notna(), key_ids({}, row))
        return ids, []

    joined = with_filled_in_joined(ids, pd.DataFrame(call), pd.DataFrame(row))
    repeats = cells.places[joined != ids]
    warnings = []
    if len(repeats):
        warnings.append(
            f"{count(len(repeats), 'row')} only filled in the blanks of another, and each such "
            f"pair is one call: {places(repeats)}. If they are different calls, name the columns "
            f"that tell them apart in key{under(cells.section)}."
        )
    if CLOSED_AT in gained:
        joined = with_lots_apart(joined, gained[CLOSED_AT])
    return joined, warnings


def signal_key(
    cells: Cells,
    found: Mapping[str, Column],
    known: Mapping[str, pd.Series],
    names: tuple[str, ...],
) -> dict[str, pd.Series]:
    """Returns the parts of the key. A field goes in by its value, whatever its spelling."""
    if not names:
        if "post_external_id" not in known:
            return {}
        platform = known.get("platform", cells.blank().text).fillna("").map(name_key).astype("str")
        return dict(zip(POST_KEY, (platform, known["post_external_id"]), strict=True))
    fields = {column.name: field for field, column in found.items() if field in known}
    key = {}
    for name in names:
        column = None if name in known else cells.column(name)
        field = fields.get(column.name) if column else name
        if field:
            key[field] = known[field]
        elif column:
            key[name_key(column.name)] = post_ids(column).optional()
    return key


def whole_row(
    cells: Cells,
    found: Mapping[str, Column],
    known: Mapping[str, pd.Series],
    less: Collection[str] = (),
) -> dict[str, pd.Series]:
    """Returns the row's values, `less` some. An unnamed first column only numbers the rows."""
    parsed = {name for field in found.keys() & known.keys() for name in found[field].sources}
    parsed |= {"column1"} if cells.header else set()
    others = [name for name in cells.frame if name not in parsed and name not in less]
    spellings = zip(distinct(map(name_key, others)), others, strict=True)
    return {f"cell {spelt}": cells.frame[name] for spelt, name in spellings} | dict(known)


def key_ids(key: Mapping[str, pd.Series], row: Mapping[str, pd.Series]) -> pd.Series:
    """Returns a hash of each row's `key`, or of the whole `row` where any of the key is blank or
    absent.

    Only values go into it, so neither the order of rows and columns nor their files changes an id.
    """
    whole = pd.DataFrame(row).sort_index(axis="columns")
    if not key:
        return _hashes("row", whole)
    parts = pd.DataFrame(key, index=whole.index).sort_index(axis="columns")
    keyed = parts.notna().all(axis="columns")
    ids = pd.concat([_hashes("key", parts[keyed]), _hashes("row", whole[~keyed])])
    return ids.reindex(whole.index)


def with_filled_in_joined(ids: pd.Series, said: pd.DataFrame, row: pd.DataFrame) -> pd.Series:
    """Returns the ids, with the first row's for a row that only fills in its blanks.

    `said` has what makes each row a call, and `row` all of it. The first has the most blanks.
    """
    if not row.count().between(1, len(row) - 1).any():
        # No row has a blank that another could fill.
        return ids
    alike = said[said.duplicated(keep=False)]
    if alike.empty:
        return ids
    call, row = alike.groupby(list(alike), dropna=False).ngroup(), row.loc[alike.index]
    n_values, n_filled = row.groupby(call).nunique(), row.notna().sum(axis="columns")
    # The fullest row has every value that any of them has.
    is_one_call = n_values.sum(axis="columns") == n_filled.groupby(call).max()
    fewest_first = n_filled[call.map(is_one_call)].sort_values(kind="stable").index
    joined = ids.copy()
    joined[fewest_first] = ids[fewest_first].groupby(call[fewest_first]).transform("first")
    return joined


def with_lots_apart(ids: pd.Series, closed_at: pd.Series) -> pd.Series:
    """Returns the ids, with a new one for each further close that rows of one id state.

    Such rows are lots that were opened together. The first keeps the id that it had while open.
    """
    closes = pd.DataFrame({"id": ids, "at": closed_at}).dropna()
    lot = (~closes.duplicated()).groupby(closes["id"]).cumsum()
    lot = lot.groupby([closes["id"], closes["at"]]).transform("first")
    further = closes[["id"]].assign(lot=lot)[lot > 1]
    return _hashes("lot", further).reindex(ids.index).fillna(ids)


def _hashes(kind: str, parts: pd.DataFrame) -> pd.Series:
    """Returns each row's hash. It goes a block at a time, as the rows spelt out are large."""
    starts = range(0, max(len(parts), 1), _BLOCK_ROWS)
    return pd.concat(_block_hashes(kind, parts.iloc[n : n + _BLOCK_ROWS]) for n in starts)


def _block_hashes(kind: str, parts: pd.DataFrame) -> pd.Series:
    """Returns each row's hash. A cell goes in with its name and length, so no two rows collide."""
    cells = [pa.repeat(kind, len(parts))]
    for name, values in parts.items():
        text = _spelling(values).cast(pa.string())
        length = pc.utf8_length(text).cast(pa.string())
        cells.append(pc.binary_join_element_wise(json.dumps(name), length, ":", text, ""))
    spelt = pc.binary_join_element_wise(*cells, "", null_handling="replace")
    rows = spelt.cast(pa.binary()).to_pylist()
    ids = [hashlib.sha256(row).hexdigest()[:16] for row in rows]
    return pd.Series(ids, index=parts.index, dtype="str")


def _spelling(values: pd.Series) -> pa.Array:
    if values.dtype.kind == "M":
        return pa.array(values.dt.as_unit("us")).cast(pa.int64())
    return pa.array(values.astype("str").array)


def post_ids(column: Column) -> Parsed:
    """Returns ids as text. One that a spreadsheet rounded would merge posts, and is unreadable."""
    rounded = column.text.str.fullmatch(r"\d([.,]\d+)?[eE]\+\d\d")
    text = column.text.str.replace(r"^'?(\d+)(\.0)?$", r"\1", regex=True)
    return column.parsed(text.mask(rounded | is_blank(text)), "is an id that has been rounded")
