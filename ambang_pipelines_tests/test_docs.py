"""The manual's commands, code and settings work as written, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from typing import get_args

import pandas as pd
import pytest
from pydantic import BaseModel
from typer.main import get_command

from ambang_pipelines.cli import app
from ambang_pipelines.study import Study
from ambang_pipelines_tests.market.fetch.offline import local_server  # noqa: F401
from ambang_pipelines_tests.studies import ROOT, copy_study

PAGES = {file: file.read_text() for file in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
REFERENCES = {"table_reference.py": "tables.md", "settings_reference.py": "settings.md"}
EVERYTHING = "\n".join(PAGES.values())


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def commands(text, program="ambang"):
    lines = "".join(blocks(text, "sh")).replace("\\\n", "").splitlines()
    split = (shlex.split(line, comments=True)[1:] for line in lines if line.startswith(program))
    return [words[: words.index(">")] if ">" in words else words for words in split]


def test_the_readmes_commands_run(ambang, demo, tmp_path, monkeypatch):
    readme = PAGES[ROOT / "README.md"]
    assert commands(readme, "make")[:2] == [["demo"], ["test"]]
    for target in commands(readme, "make"):
        subprocess.run(["make", "--dry-run", *target], cwd=ROOT, check=True, capture_output=True)
    copy_study(demo, tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    on_the_example = [words for words in commands(readme) if {"data", "evidence"} & set(words)]
    exits = {words[0]: ambang(*words).exit_code for words in on_the_example}
    assert exits == {"query": 0, "explain": 0, "gate": 1, "freeze": 0, "verify": 0}


@pytest.mark.whole_run
def test_the_readme_shows_its_logs_true_answer(monkeypatch, capsys):
    readme = PAGES[ROOT / "README.md"]
    (rows,), (code,), (shown,) = (blocks(readme, kind) for kind in ("csv", "python", "text"))
    assert set(rows.splitlines()) <= set((ROOT / "data/signals.csv").read_text().splitlines())
    monkeypatch.chdir(ROOT)
    exec(code, {})
    printed = capsys.readouterr().out
    shown = shown.replace("logged_live = true under [signals]", "logged_live=True")
    assert [line for line in shown.splitlines() if line not in printed] == [], printed


@pytest.mark.whole_run
def test_the_quickstart_runs(ambang, small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.move(small / "signals.csv", "calls.csv")
    for name in ("bars", "actions.csv"):
        shutil.move(small / name, name)
    for words in commands(PAGES[ROOT / "docs/quickstart.md"]):
        result = ambang(*words, *["--set", "audit.benchmark=ZMKT"] * (words[0] == "audit"))
        assert result.exit_code == 0, (words, result.output)
        if words[0] == "golden":
            pd.read_csv(small / "golden.csv")[:4].to_csv("desk/golden.csv", index=False)
    assert re.search(r"Recomputed, and the same: .*\bmarkouts\b", result.stdout)


def test_every_command_in_the_manual_parses():
    group = get_command(app)
    for name, *words in commands(EVERYTHING):
        parser = group.commands[name].make_parser(group.context_class(group.commands[name]))
        assert parser.parse_args(words)[1] == [], (name, words)


def test_every_query_in_the_manual_runs(ambang, demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    queries = [words[2:] for words in commands(EVERYTHING) if words[0] == "query"]
    assert len(queries) > 5
    assert [words for words in queries if ambang("query", demo, *words).exit_code] == []


def test_the_python_examples_run(small_reference, tmp_path, monkeypatch, capsys):
    (tmp_path / "data").symlink_to(small_reference)
    monkeypatch.chdir(tmp_path)
    for code in blocks(PAGES[ROOT / "docs/python.md"], "python"):
        exec(code, {})
    assert "too_few_sessions" in capsys.readouterr().out


def settings_of(kind):
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        inner = (settings_of(field.annotation) for field in kind.model_fields.values())
        return set(kind.model_fields).union(*inner)
    return set().union(*map(settings_of, get_args(kind)))


def test_every_setting_is_documented_and_every_example_has_known_ones():
    known = settings_of(Study)
    assert [name for name in known if not re.search(rf"(`\[*|^){name}\b", EVERYTHING, re.M)] == []
    for example in map(tomllib.loads, blocks(EVERYTHING, "toml")):
        for name in example.keys() & Study.model_fields.keys():
            section = example[name][0] if isinstance(example[name], list) else example[name]
            assert set(section) <= settings_of(Study.model_fields[name].annotation)


@pytest.mark.parametrize(("script", "page"), REFERENCES.items())
def test_the_references_are_up_to_date(script, page):
    printed = subprocess.check_output([sys.executable, ROOT / "scripts" / script], text=True)
    assert printed == PAGES[ROOT / "docs" / page]


def test_the_manual_stays_short():
    written = [text for page, text in PAGES.items() if page.name not in REFERENCES.values()]
    assert len(" ".join(written).split()) < 18_000


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[target], re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{path}#{anchor}"
