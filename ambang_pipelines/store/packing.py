"""Many rows in one field of a record: JSON columns, compressed with zlib, in Base64."""

import base64
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import from_json, to_json

from ambang_pipelines.errors import CheckFailed
from ambang_pipelines.store.records import RESTORE

_MOST_BYTES = 2**28
# zlib's default takes three times as long, to save an eighth.
_LEVEL = 4


def pack(frame: pd.DataFrame) -> str:
    """Returns the frame's columns as one text. A missing value is null."""
    columns = {
        name: values.to_numpy(object, na_value=None).tolist() for name, values in frame.items()
    }
    return base64.b64encode(zlib.compress(to_json(columns), _LEVEL)).decode()


def unpack(batches: Sequence[str], types: Mapping[str, Any], kind: str) -> pd.DataFrame:
    """Returns the rows of these packed texts in turn, with the place of each one's `batch`.

    A column that a batch lacks is null there. `kind` names the record, for the error.
    """
    columns: dict[str, list[object]] = {name: [] for name in types}
    places: list[int] = []
    try:
        for place, packed in enumerate(batches):
            text = zlib.decompressobj().decompress(base64.b64decode(packed), _MOST_BYTES)
            batch = from_json(text)
            size = len(next(iter(batch.values())))
            places += [place] * size
            for name, values in columns.items():
                values += batch.get(name, [None] * size)
        typed = {name: pd.array(values, dtype=types[name]) for name, values in columns.items()}
        return pd.DataFrame(typed | {"batch": np.array(places, np.int64)}, copy=False)
    except (ValueError, TypeError, AttributeError, StopIteration, zlib.error):
        raise CheckFailed(f"records/{kind}.jsonl has a row that can't be read.", RESTORE) from None
