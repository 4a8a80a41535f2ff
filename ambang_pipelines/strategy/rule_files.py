"""Strategy files, and whether their rules fit the snapshots."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Literal

import pandas as pd

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.strategy.reasons import source_of
from ambang_pipelines.strategy.snapshot_files import first_text
from ambang_pipelines.strategy.tables import fields_of
from ambang_pipelines.study import SETTINGS_FILE
from ambang_pipelines.study.paths import require_files, shown
from ambang_pipelines.study.rules import Condition, Rule, Strategy, StrategyFile
from ambang_pipelines.study.strategies import StrategySettings
from ambang_pipelines.study.toml import line_of, load_toml, read_toml_text

Part = Literal["long", "short", "adjust"]


def read_strategies(folder: Path, settings: StrategySettings) -> list[Strategy]:
    """Returns one strategy from each TOML file, in the order of their names."""
    files = require_files(folder, settings.path, "strategies")
    files = [f for f in files if f.suffix.lower() == ".toml" and f.name != SETTINGS_FILE]
    if not files:
        raise InputError(
            f"{settings.path} holds no strategy.", "Write each in a file of its own: NAME.toml."
        )
    by_name: dict[str, Strategy] = {}
    for file in files:
        strategy = _read(file, shown(folder, file), settings.max_horizon_hours)
        first = by_name.setdefault(strategy.name, strategy)
        if first is not strategy:
            raise InputError(
                f'{first.file} and {strategy.file} are both named "{strategy.name}".',
                "Give each strategy its own name.",
            )
    return [by_name[name] for name in sorted(by_name)]


def _read(file: Path, name: str, max_horizon_hours: float) -> Strategy:
    written = load_toml(file, StrategyFile)
    return Strategy(
        name=written.name,
        base_confidence=written.base_confidence,
        horizon_hours=written.horizon_hours,
        due_hours=min(written.horizon_hours, max_horizon_hours),
        rules=tuple(_rules(written, read_toml_text(file), name)),
        file=name,
    )


def _rules(written: StrategyFile, text: str, name: str) -> Iterator[Rule]:
    parts: dict[Part, list[tuple[str, int]]] = {
        "long": [(condition, 0) for condition in written.long],
        "short": [(condition, 0) for condition in written.short],
        "adjust": [(entry.when, entry.delta) for entry in written.adjust],
    }
    for part, entries in parts.items():
        for index, (condition, delta) in enumerate(entries):
            line = line_of(text, (part, index, "when")) or 1
            try:
                yield Rule(part, Condition.parse(condition), delta, line)
            except ValueError as error:
                raise InputError(
                    f'{name}, line {line}: "{condition}" is not a condition.', str(error)
                ) from None


def check_rules(
    strategy: Strategy, snapshots: pd.DataFrame, words: Mapping[str, Collection[str]]
) -> list[str]:
    """Stop at a rule that can't apply to these snapshots, and warn of one that never does.

    `words` holds every value that a text field can take, where that is known.
    """
    warnings = []
    for rule in strategy.rules if len(snapshots) else ():
        key, constant = rule.condition.key, rule.condition.constant
        place = f"{strategy.file}, line {rule.line}"
        if key not in fields_of(snapshots):
            raise InputError(
                f'{place}: no snapshot has a field "{key}".', suggest(key, fields_of(snapshots))
            )
        values = snapshots[key].dropna()
        if key in words and constant not in words[key]:
            raise InputError(
                f'{place}: {key} is never "{rule.condition.shown_constant}".',
                suggest(str(constant), words[key]),
            )
        if values.empty:
            warnings.append(f"{place}: {key} has no value in any snapshot.")
        elif isinstance(constant, str) == pd.api.types.is_numeric_dtype(values):
            raise _wrong_kind(rule.condition, place, snapshots)
        elif isinstance(constant, str) and key not in words and not (values == constant).any():
            hint = suggest(constant, sorted(values.unique()[:20]))
            warnings.append(f'{place}: {key} is "{constant}" in no snapshot. {hint}')
    return warnings


def _wrong_kind(condition: Condition, place: str, snapshots: pd.DataFrame) -> InputError:
    if isinstance(condition.constant, str):
        return InputError(
            f'{place}: "{condition}" compares with text, and {condition.key} holds numbers.',
            "Write a number. A field is never compared with another field.",
        )
    row = snapshots.loc[first_text(snapshots[condition.key])]
    given = f"{row['source_file']}, line {row['source_line']},"
    if pd.isna(row["source_file"]):
        given = source_of(condition.key, snapshots)[row.name]
    return InputError(
        f'{place}: "{condition}" compares with a number, and {given} gives {condition.key} as '
        f'"{row[condition.key][:80]}".',
        "Mend that value, or make it null. To compare with text, put the constant in quotes.",
    )
