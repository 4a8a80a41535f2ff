"""`--set KEY=VALUE`, to a setting and back."""

import shlex
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ambang_pipelines.errors import InputError
from ambang_pipelines.proposing.proposal import Key, Values, flat, nested
from ambang_pipelines.study import Study
from ambang_pipelines.study.toml import explain

_LISTS = ("monitor", "hypothesis")


def parse_set(text: str) -> Values:
    """VALUE is read as the setting needs it: as TOML, as bare text, or as a list with commas."""
    name, equals, value = (part.strip() for part in text.partition("="))
    where, (first, _, rest) = f"--set {text}", name.partition(".")
    is_for_one = first not in Study.model_fields and rest.partition(".")[0] in Study.model_fields
    study, key = ((first,), rest) if is_for_one else ((), name)
    path = tuple(key.split(".", 2))
    if not equals or len(path) < 2:
        raise InputError(
            f"{where} is not SECTION.SETTING=VALUE.", "Write it like --set signals.timezone=UTC."
        )
    if path[0] in _LISTS:
        raise InputError(f"{where}: [[{path[0]}]] is a list.", "Write it in ambang.toml.")
    faults = []
    for reading in _readings(value):
        fault = _fault(path, reading)
        if fault is None or (not value and fault["type"] != "extra_forbidden"):
            leaves = flat(nested({path: reading})) if value else {path: None}
            return {study + inner: leaf for inner, leaf in leaves.items()}
        faults.append(fault)
    raise explain(next((f for f in faults if f["type"] != "tuple_type"), faults[0]), where, Study)


def as_set(key: Key, value: Any) -> str:
    text = str(value).lower() if isinstance(value, bool) else value
    return f"--set {shlex.quote('.'.join(key) + f'={text}')}"


def _readings(value: str) -> Iterator[Any]:
    def as_toml(text: str) -> Iterator[Any]:
        with suppress(ValueError):
            yield tomllib.loads(f"value = {text}")["value"]

    yield from as_toml(value)
    yield value
    yield from as_toml(f"[{value}]")
    yield [item.strip() for item in value.strip("[]").split(",")]


def _fault(path: Key, value: Any) -> ErrorDetails | None:
    """Returns what is wrong with this one setting. Whether it fits the others is checked later."""
    try:
        Study.model_validate(nested({path: value}))
    except ValidationError as error:
        faults = (fault for fault in error.errors() if fault["type"] != "missing")
        return next((f for f in faults if f["loc"][1:] or f["type"] == "extra_forbidden"), None)
    return None
