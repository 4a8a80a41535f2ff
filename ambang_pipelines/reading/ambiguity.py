"""An ambiguity that only the user can settle, and the setting that settles it."""

from typing import Any

import tomlkit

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
    keys = {key: key if key.isascii() and key.isidentifier() else _value(key) for key in settings}
    return ", ".join(f"{keys[key]} = {_value(value)}" for key, value in settings.items())


def _value(value: Any) -> str:
    """A table is spaced as the docs write one."""
    return f"{{ {as_toml(value)} }}" if isinstance(value, dict) else tomlkit.item(value).as_string()
