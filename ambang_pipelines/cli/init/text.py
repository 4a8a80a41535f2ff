"""A commented `ambang.toml`, line by line."""

import textwrap
from dataclasses import dataclass, field
from typing import Any, Literal

from ambang_pipelines.reading import as_toml

TO_DO = "TO DO"
_WIDTH = 98


@dataclass(frozen=True)
class Line:
    """A comment and the setting under it.

    What was "found" is in force. The others are commented out, so that no run rests on a guess.
    A "question" needs an answer, a "note" is worth knowing, and an "option" is only offered.
    """

    kind: Literal["found", "option", "note", "question"]
    comment: str
    setting: dict[str, Any] = field(default_factory=dict)

    def text(self) -> str:
        comment = f"{TO_DO}: {self.comment}" if self.kind == "question" else self.comment
        printable = "".join(c if c.isprintable() else " " for c in comment)
        lines = [f"# {line}" for line in textwrap.wrap(printable, _WIDTH, break_on_hyphens=False)]
        prefix = "" if self.kind == "found" else "# "
        return "\n".join(lines + [prefix + as_toml({k: v}) for k, v in self.setting.items()])


def settings_text(sections: dict[str, list[Line]]) -> str:
    """A section with nothing in force is commented out as a whole."""
    blocks = ["# An Ambang study. Paths are relative to this file: a file, a folder or a glob."]
    for name, lines in sections.items():
        prefix = "" if any(line.kind == "found" for line in lines) else "# "
        blocks.append(f"{prefix}[{name}]\n" + "\n\n".join(line.text() for line in lines))
    return "\n\n".join(blocks) + "\n"
