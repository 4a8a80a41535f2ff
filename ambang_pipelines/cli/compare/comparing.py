"""Two values' rows of `pairs`, from a study's last run."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ambang_pipelines.audit.cells import cells_of
from ambang_pipelines.audit.edge.calls import taking_part
from ambang_pipelines.audit.edge.tables import EDGE_CALLS, NEGATIVE, POSITIVE
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.audit.why.answers import pair_sentence
from ambang_pipelines.audit.why.pairs import MOST_PAIRED
from ambang_pipelines.audit.why.tables import PAIRS, SOURCES
from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.signals.tables import SIGNALS
from ambang_pipelines.store.parts import Tables
from ambang_pipelines.store.published import open_published, why_out_of_date
from ambang_pipelines.study import Study, load_study
from ambang_pipelines.wording import printable

_DRAFT = "UNVERIFIED: the last run was a draft."
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#@!]")


@dataclass(frozen=True, eq=False)
class Comparison:
    """`pairs` has a row for each horizon."""

    new: str
    old: str
    pairs: pd.DataFrame
    verified: bool
    phrases: Phrases

    @property
    def is_worse(self) -> bool:
        return self._has_won(self.old)

    @property
    def is_better(self) -> bool:
        return self._has_won(self.new) and not self.is_worse

    @property
    def answer(self) -> str:
        shown = "is not shown to be better or worse than"
        if self.is_worse or self.is_better:
            shown = "is worse than" if self.is_worse else "is better than"
        return f"{self.new} {shown} {self.old}."

    def as_text(self) -> str:
        return "\n  ".join(self._lines())

    def as_markdown(self) -> str:
        """Returns the same with users' names escaped, so that they stay text."""
        answer, *details = (_MARKUP.sub(r"\\\g<0>", line) for line in self._lines())
        return "\n".join([f"**{answer}**", "", *(f"- {line}" for line in details), ""])

    def _lines(self) -> list[str]:
        details = dict.fromkeys(
            pair_sentence(pair, self.phrases) for pair in self.pairs.itertuples()
        )
        notes = [] if self.verified else [_DRAFT]
        return [printable(line) for line in (self.answer, *details, *notes)]

    def _has_won(self, name: str) -> bool:
        wins = POSITIVE if self.pairs["first"].iloc[0] == name else NEGATIVE
        return bool((self.pairs["verdict"] == wins).any())


def compare_two(folder: Path, new: str, old: str, column: str | None) -> Comparison:
    """Returns the paired test of two sources, or of two values of a column."""
    study = load_study(folder)
    if study.signals is None:
        raise InputError("ambang.toml has no [signals], so there is nothing to compare.")
    if new == old:
        raise InputError(f'NEW and OLD are both "{new}".', "Name two that differ.")
    tables = open_published(study.folder)
    why = why_out_of_date(tables)
    if why:
        raise InputError(
            f"The tables are out of date: {why}", f"Run first: `ambang run {folder} --quick`."
        )
    grouping = column or SOURCES
    _require_among_calls(tables, grouping, (new, old))
    is_published = grouping in (SOURCES, *study.audit.compare)
    pairs = tables.read(PAIRS) if is_published else _pairs_by(study, tables, grouping)
    theirs = pairs[["first", "second"]].isin([new, old]).all(axis="columns")
    pairs = pairs[theirs & (pairs["grouping"] == grouping)]
    if pairs.empty:
        raise InputError(
            f"Only the {MOST_PAIRED} values with the most calls are paired, and not these two.",
            "Leave the others out with where under [signals].",
        )
    return Comparison(new, old, pairs, not tables.manifest.draft, Phrases.of(study))


def _require_among_calls(tables: Tables, grouping: str, names: tuple[str, str]) -> None:
    calls = taking_part(tables.read(EDGE_CALLS))
    values = calls["source"].dropna()
    if grouping != SOURCES:
        signals = tables.read(SIGNALS)
        if grouping not in signals:
            raise InputError(
                f'--by: the log has no column "{grouping}".', suggest(grouping, signals)
            )
        values = cells_of(signals.loc[signals["signal_id"].isin(calls["signal_id"]), grouping])
    known = list(values.unique())
    if len(known) < 2:
        held = f'only the {grouping} "{known[0]}"' if known else f"no {grouping}"
        raise InputError(
            f"The priced calls have {held}, so there is no pair.",
            "Name a column whose values differ, as in --by prompt_version.",
        )
    for name in names:
        if name not in known:
            raise InputError(
                f'No priced call has the {grouping} "{name}".', suggest(name, known[:50])
            )


def _pairs_by(study: Study, tables: Tables, column: str) -> pd.DataFrame:
    """Returns the pairs of a column that the study does not name, from its published tables."""
    from ambang_pipelines.evaluation.evaluator import Evaluator

    audit = study.audit.model_copy(update={"compare": (column,)})
    evaluator = Evaluator(study.model_copy(update={"audit": audit}), silent=True)
    upstream = evaluator.graph.makers[PAIRS.name].upstream
    for table in evaluator.graph.tables:
        if table.name in upstream:
            evaluator.frames[table.name] = tables.read(table)
    return evaluator.read(PAIRS)
