"""The rows of the `gate` table, as a person would say them."""

import pandas as pd

from ambang_pipelines.monitor.tables import CriterionRow
from ambang_pipelines.monitor.verdict import spoken

# What each criterion asks for, and how its value and its bar read.
_WORDS = {
    "not_before": ("its start date", "Today is {value}, and it must be {required}."),
    "forward_calls": ("calls that were on record in time", "It has {value}."),
    "min_live_trading_days": ("enough live days", "It has {value}, and needs {required}."),
    "forward_sharpe_lower": (
        "a Sharpe ratio shown above zero",
        "The lower bound is {value}, and must be {required}.",
    ),
    "beats_benchmark": (
        "a lead over its benchmark",
        "The lower bound is {value}, and must be {required}.",
    ),
    "missing_exits": ("a record that its missing exits can't overturn", ""),
    "jumps_explained": ("a record that does not rest on a jump", ""),
    "no_recent_collapse": ("no recent collapse", ""),
    "oos_monitor_verdict": ("no DEGRADED verdict", "The ledger's last verdict is: {value}."),
    "retire_streak": ("no RETIRE", "Strikes: {value}. It must have {required}."),
    "max_drawdown": ("a drawdown within its limit", "The deepest is {value}, of {required}."),
    "fresh_data": ("fresh marks", "They must be {required}, and their age is {value}."),
    "rules_unchanged": ("rules as on record", "They are {value}."),
    "history_unchanged": ("past marks as on record", "They are {value}."),
    "log_unaltered": ("a log as it was seen", ""),
    "prices_settled": ("prices and a log beyond doubt", ""),
    "verified_run": ("a verified run", ""),
}


def asks_for(criterion: str) -> str:
    return _WORDS[criterion][0]


def grounds(row: CriterionRow) -> str:
    stated = pd.notna(row.value) and pd.notna(row.required)
    found = _WORDS[row.criterion][1].format(value=spoken(row.value), required=row.required)
    note = row.note if pd.notna(row.note) else ""
    return f"{found if stated else ''} {note}".strip()
