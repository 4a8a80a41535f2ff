"""A strategy's rules: every setting that shapes its curve, verdicts and gate.

`study.binding` says which those are. Rules of version 1 list only some of them, and are compared on
those alone, so an upgrade changes nobody's rules.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.study import Study
from ambang_pipelines.study.binding import bound_settings
from ambang_pipelines.study.monitor import MonitorSettings

Rules = Mapping[str, Any]

VERSION = 2


def calendar_name(study: Study, monitor: MonitorSettings) -> str:
    return monitor.calendar or study.audit.calendar


def rules_of(study: Study, monitor: MonitorSettings, backtest_hash: str | None) -> Rules:
    """The rules as JSON values. The backtest is known by its marks, wherever its file lies.

    `stated` names those that are not at their defaults, so that a later release's setting counts
    as a change once it is set, and not before.
    """

    def bound(*, defaults: bool) -> dict[str, Any]:
        of_study = {} if monitor.path else bound_settings(study, "curve", defaults=defaults)
        return bound_settings(monitor, "curve", defaults=defaults) | of_study

    return bound(defaults=True) | {
        "version": VERSION,
        "stated": sorted(bound(defaults=False).keys() - {"calendar"}),
        "calendar": get_calendar(calendar_name(study, monitor)).name,
        "backtest": backtest_hash,
    }


def rules_hash(rules: Rules) -> str:
    return hashlib.sha256(json.dumps(rules, sort_keys=True).encode()).hexdigest()


def changed_rules(before: Rules, after: Rules) -> list[str]:
    """The names of the settings that differ."""
    shared = (before.keys() & after.keys()) - {"version", "stated"}
    changed = {name for name in shared if before[name] != after[name]}
    if "stated" in before and "stated" in after:
        changed |= set(before["stated"]) ^ set(after["stated"])
    return sorted(changed)


def rule_changes(before: Rules, after: Rules) -> list[str]:
    """Each setting that differs, as "reference_sharpe from 1.1 to 0.5"."""
    return [
        "the backtest's marks"
        if name == "backtest"
        else f"{name} was stated or left to its default"
        if before.get(name) == after.get(name)
        else f"{name} from {_shown(before.get(name))} to {_shown(after.get(name))}"
        for name in changed_rules(before, after)
    ]


def redraws_gated_curve(before: Rules, after: Rules) -> bool:
    """Whether the change gives the gated signals other marks, and not only other verdicts."""
    return any("." in name or name in ("path", "since") for name in changed_rules(before, after))


def _shown(value: Any) -> str:
    if value is None:
        return "unset"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
