"""TOML files into frozen models, with errors that name the line and the nearest known key."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from ambang_pipelines.errors import InputError, suggest

Place = Sequence[str | int]
Model = TypeVar("Model", bound=BaseModel)

_HEADER = re.compile(r"\s*(\[\[?)\s*([\w.\-]+)\s*\]")


class Section(BaseModel):
    """A table of a TOML file. An unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def load_toml(path: Path, model: type[Model]) -> Model:
    """Read `path` as `model`, or raise an `InputError` about its first fault."""
    text = read_toml_text(path)
    try:
        return model.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path.name} is not valid TOML: {error}.",
            "Text goes in quotes, and a path with backslashes in 'single quotes'.",
        ) from None
    except ValidationError as error:
        # A misspelt key also shows as a missing one; the misspelling is the cause.
        fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise _explain(fault, path, text, model) from None


def from_arguments(model: type[Model], **arguments: Any) -> Model:
    """`model` from a function's arguments, of which None means "not given"."""
    try:
        return model(**{name: value for name, value in arguments.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        problem = fault["msg"].removeprefix("Value error, ")
        raise InputError(f"{fault['loc'][0]}={fault['input']!r}: {problem}") from None


def read_toml_text(path: Path) -> str:
    """The file's text, as any editor saves it."""
    try:
        data = path.read_bytes()
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text.", "Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from None


def line_of(text: str, place: Place) -> int | None:
    """The line that sets `place`, such as ("monitor", 1, "since"), or the nearest above it."""
    lines = text.splitlines()
    keys = [step for step in place if isinstance(step, str)]
    if not keys:
        return None
    headers = [n for n, line in enumerate(lines) if (m := _HEADER.match(line)) and m[2] == keys[0]]
    index = place[1] if len(place) > 1 and isinstance(place[1], int) else 0
    found = headers[index] if index < len(headers) else None
    for key in keys if found is None else keys[1:]:
        sets = re.compile(rf"""(^|[\s{{,.])["']?{re.escape(key)}["']?\s*(=|\]|\.)""")
        for n in range(found or 0, len(lines)):
            header = _HEADER.match(lines[n])
            if header and n != found and not header[2].startswith(f"{keys[0]}."):
                break
            if sets.search(lines[n].split("#")[0]):
                found = n
                break
    return None if found is None else found + 1


def _explain(fault: ErrorDetails, path: Path, text: str, model: type[BaseModel]) -> InputError:
    keys, known = _walk(model, fault["loc"])
    line = line_of(text, fault["loc"])
    where = path.name if line is None else f"{path.name}, line {line}"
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
    return InputError(f"{where}: {name} can't be {fault['input']!r}.", mend.format(key=keys[-1]))


_MENDS = {
    "tuple_type": "It should be a list: {key} = [...], or sections headed [[{key}]].",
    "model_type": "It should be a table: a section headed [{key}].",
}


def _walk(model: type[BaseModel], place: Place) -> tuple[list[str], list[str]]:
    """The keys along `place`, and the keys that are allowed where the last one stands."""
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
