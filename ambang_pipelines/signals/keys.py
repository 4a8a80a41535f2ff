"""The processing key, and the id that is its hash."""

import hashlib
import json
from collections.abc import Mapping

import pandas as pd

from ambang_pipelines.reading import Cells, Column, Parsed, is_blank, name_key
from ambang_pipelines.reading.names import distinct
from ambang_pipelines.signals.dedup import POST_KEY


def signal_key(
    cells: Cells,
    found: Mapping[str, Column],
    known: Mapping[str, pd.Series],
    names: tuple[str, ...],
) -> dict[str, pd.Series]:
    """The parts of the key. A field goes in by its value, so that its spelling doesn't matter."""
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
    cells: Cells, found: Mapping[str, Column], known: Mapping[str, pd.Series]
) -> dict[str, pd.Series]:
    """The row's values. An unnamed first column only numbers the rows of its file."""
    parsed = {name for field in found.keys() & known.keys() for name in found[field].sources}
    parsed |= {"column1"} if cells.header else set()
    others = [name for name in cells.frame if name not in parsed]
    spellings = zip(distinct(map(name_key, others)), others, strict=True)
    return {f"cell {spelt}": cells.frame[name] for spelt, name in spellings} | dict(known)


def key_ids(key: Mapping[str, pd.Series], row: Mapping[str, pd.Series]) -> pd.Series:
    """A hash of each row's `key`, or of the whole `row` where any of the key is blank or absent.

    Only values go into it, so neither the order of rows and columns nor their files changes an id.
    """
    whole = pd.DataFrame(row).sort_index(axis="columns")
    parts = pd.DataFrame(key, index=whole.index).sort_index(axis="columns")
    keyed = parts.notna().all(axis="columns") & bool(key)
    ids = pd.concat([_hashes("key", parts[keyed]), _hashes("row", whole[~keyed])])
    return ids.reindex(whole.index)


def _hashes(kind: str, parts: pd.DataFrame) -> pd.Series:
    """Each cell goes in with its name and its length, so that no two rows spell alike."""
    spelt = pd.Series(kind, index=parts.index, dtype="str")
    for name, values in parts.items():
        text = _spelling(values)
        spelt += (
            json.dumps(name) + text.str.len().astype("Int64").astype("str") + ":" + text
        ).fillna("")
    ids = [hashlib.sha256(text.encode()).hexdigest()[:16] for text in spelt.tolist()]
    return pd.Series(ids, index=parts.index, dtype="str")


def _spelling(values: pd.Series) -> pd.Series:
    if values.dtype.kind == "M":
        return values.dt.as_unit("us").astype("int64").astype("str").where(values.notna())
    return values.astype("str")


def post_ids(column: Column) -> Parsed:
    """Ids as text. One that a spreadsheet has rounded would merge posts, so it is unreadable."""
    rounded = column.text.str.fullmatch(r"\d([.,]\d+)?[eE]\+\d\d")
    text = column.text.str.replace(r"^'?(\d+)(\.0)?$", r"\1", regex=True)
    return column.parsed(text.mask(rounded | is_blank(text)), "is an id that has been rounded")
