"""A strategy's rules: an explicit, versioned list of what shapes its curve, verdicts and gate.

A setting that a later release adds joins under a new version. Older rows are then compared on the
settings that they hold, so an upgrade changes nobody's rules.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.study import Study
from ambang_pipelines.study.monitor import MonitorSettings

Rules = Mapping[str, Any]

VERSION = 1
_READING = ("timezone", "columns", "constants", "where", "records")
_OF_MONITOR = (
    *("path", "return_unit", *_READING, "since", "risk_free", "reference_sharpe", "import_ledger"),
    *("min_days", "min_power", "not_before", "min_live_trading_days", "sequential"),
    *("retire_streak", "max_drawdown", "max_stale_sessions"),
)
# What shapes the gated signals' curve. A cutoff that moves on only adds marks, and is left out.
_OF_STUDY = {
    "audit": (
        *("gate", "benchmark", "calendar", "start", "end", "session_close", "immature"),
        *("entry_minutes", "exit_minutes", "ended_sessions"),
    ),
    "signals": (
        *("path", "strategy", *_READING, "key"),
        *("confidence_scale", "confidences", "directions", "signed"),
    ),
    "bars": ("resolution", "stamp", "prices"),
}


def calendar_name(study: Study, monitor: MonitorSettings) -> str:
    return monitor.calendar or study.audit.calendar


def rules_of(study: Study, monitor: MonitorSettings, backtest_hash: str | None) -> Rules:
    """The rules as JSON values. The backtest is known by its marks, wherever its file lies."""
    rules = {"version": VERSION, **monitor.model_dump(mode="json", include=set(_OF_MONITOR))}
    rules |= {
        "calendar": get_calendar(calendar_name(study, monitor)).name,
        "backtest": backtest_hash,
    }
    if not monitor.path:
        for section, names in _OF_STUDY.items():
            settings = getattr(study, section).model_dump(mode="json", include=set(names))
            rules |= {f"{section}.{name}": value for name, value in settings.items()}
    return rules


def rules_hash(rules: Rules) -> str:
    return hashlib.sha256(json.dumps(rules, sort_keys=True).encode()).hexdigest()


def rule_changes(before: Rules, after: Rules) -> list[str]:
    """Each setting that differs, as "reference_sharpe from 1.1 to 0.5"."""
    changed = [name for name in before if name in after and before[name] != after[name]]
    return [
        "the backtest's marks"
        if name == "backtest"
        else f"{name} from {_shown(before[name])} to {_shown(after[name])}"
        for name in changed
        if name != "version"
    ]


def _shown(value: Any) -> str:
    if value is None:
        return "unset"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
