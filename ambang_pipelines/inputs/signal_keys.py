"""The processing key, and the id that is its hash."""

import hashlib
import json
from collections.abc import Mapping

import pandas as pd

from ambang_pipelines.inputs.reader import Column, Parsed, is_blank

POST_KEY = ("platform", "post_external_id")


def key_ids(key: Mapping[str, pd.Series], row: Mapping[str, pd.Series]) -> pd.Series:
    """A hash of each row's `key`, or of the whole `row` where there is no key or part of it is blank.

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
