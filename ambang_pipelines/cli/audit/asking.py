"""What the files can't show: asked on a terminal, and otherwise listed as `--set`."""

import sys
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import typer

from ambang_pipelines.cli.audit.overrides import as_set, parse_set
from ambang_pipelines.cli.console import err
from ambang_pipelines.errors import InputError
from ambang_pipelines.proposing.new_study import Plan
from ambang_pipelines.proposing.proposal import PLACEHOLDERS, Key, Setting, Values, flat, questions
from ambang_pipelines.study.paths import shown
from ambang_pipelines.wording import count, printable


@dataclass(frozen=True)
class Question:
    """`guesses` has the likeliest answer for each setting. With none, none is known to help."""

    text: str
    guesses: dict[Key, Any]


def open_in(plans: Sequence[Plan]) -> list[Question]:
    """Returns the plans' open questions.

    A question that every study has is asked once. Any other has its subfolder in its key.
    """
    asked = [
        {
            tuple(flat({section: line.values}).items()) or line.comment: _from_here(line, plan)
            for section, line in questions(plan.sections)
        }
        for plan in plans
    ]
    found: dict[object, Question] = {}
    for plan, own in zip(plans, asked, strict=True):
        for about, text in own.items():
            study = () if all(about in of_plan for of_plan in asked) else (plan.folder.name,)
            guesses = {} if isinstance(about, str) else {study + key: v for key, v in about}
            found.setdefault((study, about), Question(text, guesses))
    return list(found.values())


def _from_here(question: Setting, plan: Plan) -> str:
    """Returns its text, with each input named from the working folder, and not from the study's."""
    text = question.comment
    paths = {line.values.get("path") for lines in plan.sections.values() for line in lines}
    for path in paths:
        if path and path.startswith("../"):
            text = text.replace(path, shown(Path.cwd(), plan.folder.resolve() / path))
    return text


def answers(asked: Sequence[Question], *, may_ask: bool = True) -> Values:
    """Returns the answers, up to one that was not the likeliest, as the rest may then differ."""
    if not (may_ask and on_a_terminal() and asked[0].guesses):
        raise _listed(asked)
    given: dict[Key, Any] = {}
    for question in asked:
        if question.guesses:
            err.print(f"\n{textwrap.fill(question.text, 100)}")
        for key, guess in question.guesses.items():
            given |= _answer(key, guess)
        if any(given.get(key) != guess for key, guess in question.guesses.items()):
            break
    return given


def on_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _answer(key: Key, guess: Any) -> Values:
    name, default = ".".join(key), None if guess in PLACEHOLDERS else str(guess)
    while True:
        answer = typer.prompt(printable(name), default and printable(default), err=True)
        try:
            return parse_set(f"{name}={'' if answer == '-' else answer}")
        except InputError as error:
            err.print(str(error), style="red")


def _listed(asked: Sequence[Question]) -> InputError:
    lines = [f"The files leave {count(len(asked), 'thing')} open."]
    for question in asked:
        lines += ["", *textwrap.wrap(question.text, 100, break_on_hyphens=False)]
        lines += [f"  {as_set(key, guess)}" for key, guess in question.guesses.items()]
    is_settable = any(question.guesses for question in asked)
    mend = (
        "\nThose values are guesses. Check each, and run this again with them added. "
        "With nothing after the =, a setting is left out."
    )
    return InputError("\n".join(lines), mend if is_settable else "")
