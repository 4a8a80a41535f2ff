"""A logged call's stop, take-profit, limit and size.

A call is judged for good as it was first seen, so one whose terms a run would miss is refused.
"""

import re

from ambang_pipelines.errors import InputError
from ambang_pipelines.names import name_key
from ambang_pipelines.signals.logbook.arguments import LEVELS, Call, Cell
from ambang_pipelines.signals.vocabulary import DISTANCES, LEVEL_NAMES, SIZE_NAMES
from ambang_pipelines.study.inputs import SignalSettings

_NAMES = LEVEL_NAMES | {"size": SIZE_NAMES}
_DISTANCE = re.compile(r"[-+]?(\d+\.?\d*|\.\d+) ?(%?)")


def require_terms_read(call: Call, signals: SignalSettings) -> None:
    """Stops if the study reads a term, and the call has it under another name or in no unit."""
    for term in (*LEVELS, "size"):
        fields = [term, DISTANCES[term]] if term in DISTANCES else [term]
        read = [field for field in fields if field in signals.columns]
        keys = {name_key(name) for field in fields for name in _NAMES[field].split()}
        others = [name for name in call.fields if name_key(name) in keys]
        if read and others and call.fields.keys().isdisjoint(read):
            raise InputError(
                f'The field "{others[0]}" would not be read as the call\'s {term}.',
                f"Give it as {' or '.join(read)}. If it is none, give it another name.",
            )
    for field in DISTANCES.values():
        if field in call.fields and field in signals.columns:
            _require_distance(field, call.fields[field], signals.distance_unit)


def _require_distance(field: str, value: Cell, unit: str | None) -> None:
    written = _DISTANCE.fullmatch(str(value))
    if written and not (written[2] or unit):
        raise InputError(
            f"{field} is {value}, which could be per cent or a fraction.",
            'Write its sign, as in "2%", or set distance_unit under [signals].',
        )
    most = 100 if unit == "percent" or str(value).endswith("%") else 1
    if not (written and 0 < float(written[1]) < most):
        raise InputError(
            f"{field} can't be {value}.", 'Give a distance under 100%, such as "2%", or none.'
        )
