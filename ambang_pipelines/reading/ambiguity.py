"""A doubt that only the user can settle, and the setting that settles it."""

import json
import re
from datetime import date
from typing import Any

from ambang_pipelines.errors import InputError


class Ambiguity(InputError):
    """`setting` is one possible answer to `question`, as `ambang init` offers it."""

    question: str
    setting: dict[str, Any]


def ambiguity(
    problem: str, question: str, setting: dict[str, Any], section: str | None
) -> Ambiguity:
    error = Ambiguity(problem, f"{question}: {as_toml(setting)}{under(section)}.")
    error.question, error.setting = question, setting
    return error


def under(section: str | None) -> str:
    """Where a setting goes. A frame in memory has the section "", and None is any section."""
    if section is None:
        return " beside its path in ambang.toml"
    header = "[[monitor]]" if section == "monitor" else f"[{section}]"
    return f" under {header} in ambang.toml" if section else ""


def as_toml(settings: dict[str, Any]) -> str:
    """`{"columns": {"symbol": "ticker"}}` is `columns = { symbol = "ticker" }`."""
    keys = (
        key if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", key) else _value(key) for key in settings
    )
    return ", ".join(f"{key} = {_value(v)}" for key, v in zip(keys, settings.values(), strict=True))


def _value(value: Any) -> str:
    match value:
        case dict():
            return f"{{ {as_toml(value)} }}"
        case list() | tuple():
            return f"[{', '.join(map(_value, value))}]"
        case date():
            return value.isoformat()
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
