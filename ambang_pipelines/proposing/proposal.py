"""One section of a new study: what the user has said, and what the files add to it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ambang_pipelines.reading import Ambiguity

UNKNOWN = "..."
# What stands for an answer where the files suggest none.
PLACEHOLDERS = (UNKNOWN, "TICKER")

Key = tuple[str, ...]
Values = Mapping[Key, Any]
"""Settings by their path, such as ("signals", "timezone"). None says to leave one out."""


@dataclass(frozen=True)
class Setting:
    """A comment and the setting under it.

    What was "found" or "given" is in force. The others are commented out, so that no run rests on
    a guess. A "question" needs an answer, a "note" is worth knowing, and an "option" is offered.
    A "repeat" takes the answer to a question of another section.
    """

    kind: Literal["found", "given", "option", "note", "question", "repeat"]
    comment: str
    values: dict[str, Any] = field(default_factory=dict)

    @property
    def in_force(self) -> bool:
        return self.kind in ("found", "given")


Sections = dict[str, list[Setting]]


class Proposal:
    """What the user gave always wins: a line about the same setting is dropped."""

    def __init__(self, section: str, given: Values) -> None:
        self.given = {key[1:]: value for key, value in given.items() if key[0] == section}
        self.lines = [Setting("given", "", {k: v}) for k, v in nested(self.given).items()]

    @property
    def settings(self) -> dict[str, Any]:
        """These include the likeliest answer to each question, so that reading can go on."""
        lines = (line for line in self.lines if line.kind not in ("option", "note"))
        return nested({key: value for line in lines for key, value in flat(line.values).items()})

    def is_given(self, *key: str) -> bool:
        return any(key[:n] in self.given for n in range(1, len(key) + 1))

    def lacks(self, line: Setting) -> bool:
        """Returns whether the line has a setting that is neither given nor proposed yet."""
        return bool(self._new_in(line))

    def add(self, *lines: Setting | None) -> None:
        for line in filter(None, lines):
            new = self._new_in(line)
            if new or not (line.values or line in self.lines):
                self.lines.append(replace(line, values=nested(new)))

    def _new_in(self, line: Setting) -> dict[Key, Any]:
        held = flat(self.settings)
        return {k: v for k, v in flat(line.values).items() if not (self.is_given(*k) or k in held)}

    def naming(self, comment: str, **columns: str) -> Setting | None:
        """Returns the question whether these are the fields' columns, unless they are named."""
        line = Setting("question", comment, {"columns": columns})
        return line if self.lacks(line) else None

    def leaving_out(self, comment: str, kept_if: str, unless: Key) -> Setting | None:
        """Returns the question whether to leave out some rows, if the user has not declined it.

        A `where` that is in force lets them through. The user then adds to it, or keeps the rows
        by giving the setting `unless`.
        """
        if "where" not in self.settings:
            line = Setting("question", comment, {"where": kept_if})
            return line if self.lacks(line) else None
        if self.is_given(*unless):
            return None
        keeping = f"To keep them, set {'.'.join(unless)}."
        return Setting("question", f"{comment} {keeping} Otherwise add to where: AND {kept_if}")

    def ask(self, error: Ambiguity) -> None:
        self.add(Setting("question", f"{error.problem} {error.question}.", error.setting))


def questions(sections: Sections) -> list[tuple[str, Setting]]:
    return [(name, s) for name, lines in sections.items() for s in lines if s.kind == "question"]


def problem(error: Exception) -> Setting:
    """Returns a stop that no one setting is known to lift."""
    return Setting("question", " ".join(str(error).split()))


def flat(values: Mapping[str, Any]) -> dict[Key, Any]:
    return {
        (name, *key): leaf
        for name, value in values.items()
        for key, leaf in (flat(value) if isinstance(value, dict) else {(): value}).items()
    }


def nested(values: Values) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for (*tables, name), value in values.items():
        if value is not None:
            _table(tree, tables)[name] = value
    return tree


def _table(tree: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    for name in names:
        tree = tree.setdefault(name, {})
    return tree
