"""What a signal says, in the form in which the records keep it."""

import base64
import json
import zlib

import numpy as np
import pandas as pd

from ambang_pipelines.errors import CheckFailed
from ambang_pipelines.signals.tables import LOGGED, OWN_HORIZON
from ambang_pipelines.store.records import RESTORE

# Which call it is. Several may share these. `copy` numbers those that are alike in all else.
WHICH = ["posted_at", "symbol", "source", "horizon"]
STORED = [*WHICH, "direction", "number", "confidence", "copy", "withdrawn"]
_TEXTS = ["symbol", "source", "horizon", "direction"]
_TYPES = dict.fromkeys(_TEXTS, "str") | {"number": float, "confidence": float}
_TYPES |= {"posted_at": "int64", "copy": "int64", "withdrawn": bool}
# A spreadsheet keeps no more of a number when it saves the log again.
_DIGITS = 6
_MOST_BYTES = 2**28


def statements_of(signals: pd.DataFrame, sources: pd.DataFrame) -> pd.DataFrame:
    """A row for each signal. `posted_at` is in seconds, and a text that is missing is empty.

    `number` is the one that was logged. `confidence` is there only if it is derived from that.
    """
    blank, is_derived = pd.Series(np.nan, signals.index), LOGGED in signals
    texts = {
        "symbol": signals["symbol"],
        "source": sources["source"],
        "horizon": signals.get(OWN_HORIZON, blank),
        "direction": signals["direction"],
    }
    said = pd.DataFrame(texts).astype("str").fillna("")
    return said.assign(
        posted_at=signals["posted_at"].dt.as_unit("us").astype("int64") // 10**6,
        number=_significant(signals[LOGGED if is_derived else "confidence"].astype(float)),
        confidence=signals["confidence"].round(3) if is_derived else blank,
        withdrawn=False,
    )


def _significant(values: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(values)
    rounded = [float(f"{each:.{_DIGITS}g}") + 0.0 for each in distinct.tolist()]
    return pd.Series(np.append(rounded, np.nan)[codes], values.index)


def pack(statements: pd.DataFrame) -> str:
    """JSON columns, compressed with zlib, in Base64. Each time is the seconds since the last."""
    ordered = statements.sort_values(WHICH)
    ordered["posted_at"] = np.diff(ordered["posted_at"], prepend=0)
    columns = {
        name: ordered[name].astype(object).where(ordered[name].notna(), None) for name in STORED
    }
    text = json.dumps({n: each.tolist() for n, each in columns.items()}, separators=(",", ":"))
    return base64.b64encode(zlib.compress(text.encode())).decode()


def unpack(batches: list[str]) -> pd.DataFrame:
    """The statements of all these batches in turn, with the place of each one's `batch`."""
    columns: dict[str, list[object]] = {name: [] for name in (*STORED, "batch")}
    try:
        for place, packed in enumerate(batches):
            text = zlib.decompressobj().decompress(base64.b64decode(packed), _MOST_BYTES)
            batch = json.loads(text)
            batch["posted_at"] = np.cumsum(batch["posted_at"]).tolist()
            batch["batch"] = [place] * len(batch["posted_at"])
            for name, values in columns.items():
                values += batch[name]
        return pd.DataFrame(columns).astype(_TYPES | {"batch": "int64"})
    except (ValueError, KeyError, TypeError, zlib.error):
        raise CheckFailed(
            "records/sightings.jsonl has a row that can't be read.", RESTORE
        ) from None
