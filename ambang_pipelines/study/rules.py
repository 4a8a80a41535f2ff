"""A strategy: its file, and the rules that are parsed from it. Nothing is evaluated as code."""

import hashlib
import json
import math
import operator
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from pydantic import Field, field_validator

from ambang_pipelines.study.strategies import LONGEST_HOURS
from ambang_pipelines.study.toml import SettingsSection

LOWEST, HIGHEST = 5, 95

COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
}
_CONDITION = re.compile(rf"([^<>=!]+)({'|'.join(COMPARISONS)})\s*+(.+)")
_NUMBER = re.compile(r"[+-]?(\d++\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_WORD = re.compile(r"[^\W\d][\w.\-]*")
_QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'")


class AdjustmentEntry(SettingsSection):
    when: str
    delta: int = Field(strict=True, ge=-100, le=100)


class StrategyFile(SettingsSection):
    """A strategy as it is written."""

    name: str
    base_confidence: int = Field(strict=True, ge=LOWEST, le=HIGHEST)
    horizon_hours: float = Field(strict=True, gt=0, le=LONGEST_HOURS)
    long: tuple[str, ...] = Field(min_length=1)
    short: tuple[str, ...] = ()
    adjust: tuple[AdjustmentEntry, ...] = ()

    @field_validator("name")
    @classmethod
    def _not_blank(cls, name: str) -> str:
        if not name.strip():
            raise ValueError("it is blank. Give the strategy a name.")
        return name.strip()


@dataclass(frozen=True)
class Condition:
    """One field compared with a constant. `str` gives the spelling that `parse` reads back."""

    key: str
    comparison: str
    constant: float | str

    @classmethod
    def parse(cls, text: str) -> "Condition":
        """Read `rsi14 < 30`, `regime == calm` or `sector != "Real Estate"`."""
        match = _CONDITION.fullmatch(text.strip())
        if not match:
            raise ValueError(
                f"Write a field, one of {' '.join(sorted(COMPARISONS))} and a constant, "
                'as in "rsi14 < 30".'
            )
        key, comparison, constant = match[1].rstrip(), match[2], _constant(match[3])
        if isinstance(constant, str) and comparison not in ("==", "!="):
            raise ValueError(
                f"{comparison} needs a number. Text takes == or !=, "
                "and a field is never compared with another field."
            )
        return cls(key, comparison, constant)

    @property
    def shown_constant(self) -> str:
        if isinstance(self.constant, str):
            return self.constant
        return repr(self.constant).removesuffix(".0")

    def holds_for(self, values: Any) -> Any:
        """Returns the comparison, of one value or of an array.

        It knows nothing of missing values.
        """
        return COMPARISONS[self.comparison](values, self.constant)

    def __str__(self) -> str:
        constant = self.shown_constant
        if isinstance(self.constant, str) and not _is_plain_word(constant):
            constant = f"'{constant}'" if '"' in constant else f'"{constant}"'
        return f"{self.key} {self.comparison} {constant}"


def _constant(text: str) -> float | str:
    if _NUMBER.fullmatch(text) and math.isfinite(float(text)):
        return float(text)
    if _QUOTED.fullmatch(text):
        return text[1:-1]
    if text.lower() in ("true", "false"):
        return text.lower()
    if text.lower() in ("null", "nan"):
        raise ValueError("A missing value can't be tested for: it makes its group unknown.")
    if not _WORD.fullmatch(text):
        raise ValueError(
            "The constant is one plain number, one word, or text in quotes. "
            "Give each condition its own entry in the list: all of them must hold."
        )
    return text


def _is_plain_word(text: str) -> bool:
    return text in ("true", "false") or (
        bool(_WORD.fullmatch(text)) and text.lower() not in ("true", "false", "null", "nan")
    )


@dataclass(frozen=True)
class Rule:
    """A condition of the long or short group, or an adjustment by `delta`."""

    part: Literal["long", "short", "adjust"]
    condition: Condition
    delta: int = 0
    line: int = field(default=1, compare=False)


@dataclass(frozen=True)
class Strategy:
    """`due_hours` is `horizon_hours`, kept within the study's `max_horizon_hours`."""

    name: str
    base_confidence: int
    horizon_hours: float
    due_hours: float
    rules: tuple[Rule, ...]
    file: str = field(default="", compare=False)

    @property
    def keys(self) -> list[str]:
        """The fields that the rules read."""
        return list(dict.fromkeys(rule.condition.key for rule in self.rules))

    @cached_property
    def version(self) -> str:
        """A hash of what decides and grades. Comments, spacing and labels are no part of it."""
        rules = [[rule.part, str(rule.condition), rule.delta] for rule in self.rules]
        hours = [float(self.horizon_hours), float(self.due_hours)]
        meaning = json.dumps([self.name, self.base_confidence, hours, rules])
        return hashlib.sha256(meaning.encode()).hexdigest()[:12]
