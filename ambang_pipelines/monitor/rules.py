"""A strategy's rules: every setting that shapes its curve, verdicts and gate.

`study.binding` says which those are. Rules of version 1 list only some of them, and are compared on
those alone, so an upgrade changes nobody's rules. Nor does a default that a release has corrected.

Up to version 2, a gated curve was made of every call, before costs.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.study import Study
from ambang_pipelines.study.audit import CONTINUOUS
from ambang_pipelines.study.binding import bound_settings
from ambang_pipelines.study.monitor import MonitorSettings
from ambang_pipelines.wording import count

Rules = Mapping[str, Any]

VERSION = 3
# They shape the gated curve from version 3 on. Before, a study could state them to no effect on it.
_SINCE_VERSION_3 = {"audit.cost_bps", "signals.logged_live"}
# They answer a run's question about a file. If they change its marks, that is a revision.
_KNOWN_BY_MARKS = {"return_unit", "columns"}
# These are worked out, and so are never `stated`.
_DERIVED = {"calendar", "backtest"}
# The defaults that a release has corrected, as they were before.
_EARLIER_DEFAULTS = {"sequential": False}


def calendar_name(study: Study, monitor: MonitorSettings) -> str:
    return monitor.calendar or study.audit.calendar


def sessions_text(n: int, calendar: str) -> str:
    """Returns "3 trading days", or "3 days" in a market that never closes."""
    return count(n, "day" if calendar == CONTINUOUS else "trading day")


def rules_of(study: Study, monitor: MonitorSettings, backtest_hash: str | None) -> Rules:
    """Returns the rules as JSON values. The backtest is known by its marks, wherever its file lies.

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
    """Returns the names of the settings that differ."""
    shared = (before.keys() & after.keys()) - {"version", "stated"}
    changed = {name for name in shared if before[name] != after[name]}
    if "stated" in before and "stated" in after:
        then, now = set(before["stated"]), set(after["stated"])
        # What neither side states can differ only by a corrected default.
        changed &= then | now | _DERIVED
        if before["version"] == after["version"]:
            # A value that stays is stated under one default, and not under the other.
            changed |= (then ^ now) - _EARLIER_DEFAULTS.keys()
        else:
            # A later release may ask the user to state what an earlier one assumed.
            changed |= (then ^ now) - shared - _SINCE_VERSION_3
    elif "stated" in after:
        # Version 1 does not say what was stated, so a value that was then the default was not.
        changed -= {
            name
            for name, default in _EARLIER_DEFAULTS.items()
            if before.get(name) == default and name not in after["stated"]
        }
    return sorted(changed - _KNOWN_BY_MARKS)


def counts_all_calls(rules: Rules) -> bool:
    """Returns whether these are the rules of a gated curve of every call, before costs."""
    return bool(rules["version"] < 3 and not rules["path"])


def rule_changes(before: Rules, after: Rules) -> list[str]:
    """Returns each setting that differs, as "reference_sharpe from 1.1 to 0.5"."""
    return [
        "the backtest's marks"
        if name == "backtest"
        else f"{name} was stated or left to its default"
        if before.get(name) == after.get(name)
        else f"{name} from {_shown(before.get(name))} to {_shown(after.get(name))}"
        for name in changed_rules(before, after)
    ]


def redraws_gated_curve(before: Rules, after: Rules) -> bool:
    """Returns whether the change gives a gated curve other marks, and not only other verdicts."""
    return any("." in name or name in ("path", "since") for name in changed_rules(before, after))


def _shown(value: Any) -> str:
    if value is None:
        return "unset"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
