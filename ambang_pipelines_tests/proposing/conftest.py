"""The study that is proposed for a log."""

import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from ambang_pipelines.cli.init.text import settings_text
from ambang_pipelines.proposing.new_study import BARS, SIGNALS, plan_studies
from ambang_pipelines.proposing.proposal import flat, questions
from ambang_pipelines.study import Study

OFFERED = ("option", "note")


def study_of(plan):
    """The study of a plan, with every guess taken."""
    taken = {
        section: [replace(line, kind="found") for line in lines if line.kind not in OFFERED]
        for section, lines in plan.sections.items()
    }
    return Study.model_validate(tomllib.loads(settings_text(taken))).at(plan.folder)


@pytest.fixture
def propose(tmp_path, monkeypatch):
    """The study of these files, with every guess taken. `propose.asked` has the guesses' keys."""
    monkeypatch.chdir(tmp_path)

    def propose(files, bars=None, **signals):
        files = files if isinstance(files, dict) else {"calls.csv": files}
        named = {f"log/{name}": rows for name, rows in files.items()} | (bars or {})
        for name, rows in named.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(rows if isinstance(rows, str) else rows.to_csv(index=False))
        given = {SIGNALS: "log"} | ({BARS: next(iter(bars))} if bars else {})
        given |= flat({"signals": signals})
        (plan,) = plan_studies(tmp_path, given)
        propose.asked = [key[-1] for _, s in questions(plan.sections) for key in flat(s.values)]
        propose.said = " ".join(line.comment for _, line in questions(plan.sections))
        return study_of(plan)

    return propose
