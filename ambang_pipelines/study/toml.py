"""TOML files into frozen models, with errors that name the line and the nearest known key."""

import re
import reprlib
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from ambang_pipelines.decoding import decode
from ambang_pipelines.errors import InputError, suggest

Place = Sequence[str | int]
Model = TypeVar("Model", bound=BaseModel)

_MOST_BYTES = 2**20
# tomllib's time grows with the square of a dotted key's length.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")
# Finding a line parses the file once for each line. This many bytes take a few seconds.
_MOST_PARSED = 10**7


class SettingsSection(BaseModel):
    """A table of a TOML file. An unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def load_toml(path: Path, model: type[Model]) -> Model:
    """Read `path` as `model`, or raise an `InputError` about its first fault."""
    return parse_toml(read_toml_text(path), path, model)


def parse_toml(text: str, path: Path, model: type[Model]) -> Model:
    """Like `load_toml`, for the text that `path` has, or is about to have."""
    try:
        if _DEEP_KEY.search(text):
            raise RecursionError
        return model.model_validate(tomllib.loads(text))
    except RecursionError:
        raise InputError(
            f"{path.name} is nested too deeply.", "No setting needs more than a few levels."
        ) from None
    except ValidationError as error:
        # A misspelt key also shows as a missing one; the misspelling is the cause.
        fault = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        line = line_of(text, fault["loc"])
        where = path.name if line is None else f"{path.name}, line {line}"
        raise explain(fault, where, model) from None
    except ValueError as error:
        raise InputError(
            f"{path.name} is not valid TOML: {error}.",
            "Text goes in quotes, and a path with backslashes in 'single quotes'.",
        ) from None


def from_arguments(model: type[Model], **arguments: Any) -> Model:
    """`model` from a function's arguments, of which None means "not given"."""
    try:
        return model(**{name: value for name, value in arguments.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        problem = fault["msg"].removeprefix("Value error, ")
        # A fault of several arguments together has no place.
        place = f"{fault['loc'][0]}={fault['input']!r}" if fault["loc"] else "The settings disagree"
        raise InputError(f"{place}: {problem}") from None


def read_toml_text(path: Path) -> str:
    """Returns the file's text, as any editor saves it."""
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(f"{path.name} is over 1 MB.", "It should hold settings, and no data.")
        return decode(path.read_bytes(), "utf-8")[0]
    except UnicodeError:
        raise InputError(f"{path.name} is not UTF-8 text.", "Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from None


def line_of(text: str, place: Place) -> int | None:
    """Returns the line that sets `place`, such as ("monitor", 1, "since"), or one above it."""
    lines = text.split("\n")
    if len(lines) * len(text) > _MOST_PARSED:
        return None
    depths = [_depth(_parse_start("\n".join(lines[:n])), place) for n in range(len(lines) + 1)]
    return depths.index(max(depths)) or None


@lru_cache(maxsize=1024)
def _parse_start(start: str) -> dict[str, Any]:
    """Returns what a file's first lines set.

    TOML parsers keep no line numbers, so this finds them.
    """
    for closing in ("\n", "\n]"):
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(start + closing)
    return {}


def _depth(value: Any, place: Place) -> int:
    """Returns how many steps of `place` lead to something."""
    try:
        return 1 + _depth(value[place[0]], place[1:])
    except (LookupError, TypeError):
        return 0


def explain(fault: ErrorDetails, where: str, model: type[BaseModel]) -> InputError:
    """Returns a fault of pydantic's as an error that starts with `where` the setting is."""
    keys, known = _walk(model, fault["loc"])
    name = f'"{keys[-1]}"' if keys else ""
    if len(keys) > 1:
        name += f" under [{'.'.join(keys[:-1])}]"
    if fault["type"] == "extra_forbidden":
        return InputError(f"{where}: unknown setting {name}.", suggest(keys[-1], known))
    if fault["type"] == "missing":
        return InputError(f"{where}: {name} is missing.", f"Add a line: {keys[-1]} = ...")
    if fault["type"] == "value_error":
        message = str(fault["ctx"]["error"])
        return InputError(f"{where}: {name}: {message}" if name else f"{where}: {message}")
    mend = _MENDS.get(fault["type"], fault["msg"].replace("Input should", "It should") + ".")
    if fault["type"] == "tuple_type" and isinstance(fault["input"], dict):
        mend = "It should be a list of tables: sections headed [[{key}]]."
    given = _SHORT.repr(fault["input"])
    return InputError(f"{where}: {name} can't be {given}.", mend.format(key=keys[-1]))


_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 100
_MENDS = {
    "tuple_type": "It should be a list: {key} = [...].",
    "too_short": "It should list at least 1 value.",
    "string_too_short": "It must not be empty.",
    "model_type": "It should be a table: a section headed [{key}].",
}


def _walk(model: type[BaseModel], place: Place) -> tuple[list[str], list[str]]:
    """Returns the keys along `place`, and the keys that are allowed where the last one stands."""
    keys: list[str] = []
    known: list[str] = []
    current: type[BaseModel] | None = model
    for step in place:
        if current is None or isinstance(step, int):
            continue
        keys.append(step)
        known = list(current.model_fields)
        field = current.model_fields.get(step)
        current = _model_in(field.annotation) if field else None
    return keys, known


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
