"""`ambang gate`."""

import textwrap
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ambang_pipelines.cli.app import JsonOption, StudyArgument, app
from ambang_pipelines.cli.console import out
from ambang_pipelines.cli.json_output import failing_as_json, print_json, rows_of
from ambang_pipelines.errors import InputError
from ambang_pipelines.wording import printable

if TYPE_CHECKING:
    from collections.abc import Sequence

    import pandas as pd

    from ambang_pipelines.display.finding import Finding
    from ambang_pipelines.monitor.gate_check import GateCheck
    from ambang_pipelines.monitor.tables import AmendmentRow


@app.command()
def gate(
    study: StudyArgument,
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="One [[monitor]]. By default, every one.")
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Check a source's advice instead, or that of `all`."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Check the go-live criteria, each with its value and its bar.

    Exit 0 only if every one passes today, on the present files, rules and records; else exit 1.

    A study of curves alone needs no run first: ledger rows that are due are appended, as a run
    would. One with [signals] needs a run that passed its golden cases.

    With --source, exit 0 only if that source's advice is follow, in a run that is up to date.
    """
    with failing_as_json(as_json):
        if source is not None and name is not None:
            raise InputError("A monitor's NAME and --source are two checks.", "Give one of them.")
        if source is None:
            passed = _check_monitors(study, name, as_json=as_json)
        else:
            passed = _check_source(study, source, as_json=as_json)
    if not passed:
        raise typer.Exit(1)


def _check_source(study: Path, source: str, *, as_json: bool) -> bool:
    from ambang_pipelines.audit.advice.answers import advice_answer
    from ambang_pipelines.audit.advice.standing import check_source
    from ambang_pipelines.audit.phrases import Phrases
    from ambang_pipelines.study import load_study

    settings = load_study(study)
    check = check_source(settings, source)
    (row,) = check.advice.itertuples()
    # An earlier release's advice is out of date, and lacks what a next step is made of.
    step = check.doubt or advice_answer(row, Phrases.of(settings)).next_step
    if as_json:
        told = {"passed": check.passed, "verified": check.verified, "next": step}
        print_json(told | {"advice": rows_of(check.advice)})
    else:
        out.print(f"{printable(source)}: {'GO' if check.passed else 'NO GO'}", style="bold")
        out.print(_wrapped(f"The last run's advice is {row.action}. {row.reason}", 2))
        out.print(_wrapped(step, 2))
    return check.passed


def _check_monitors(study: Path, name: str | None, *, as_json: bool) -> bool:
    from ambang_pipelines.alerts.conditions import monitor_conditions
    from ambang_pipelines.alerts.telling import tell
    from ambang_pipelines.monitor.findings import findings_of
    from ambang_pipelines.monitor.gate_check import check_gate
    from ambang_pipelines.study import load_study

    settings = load_study(study)
    check = check_gate(settings, name, datetime.now(UTC))
    found = findings_of(settings, check.readings, check.gate, check.amendments)
    if as_json:
        tables = {"monitors": check.readings, "gate": check.gate, "amendments": check.amendments}
        print_json({"passed": check.passed} | {key: rows_of(rows) for key, rows in tables.items()})
    else:
        _print_monitors(found, check)
    if not settings.signals:
        # It has done what a run would, and may be all that is ever run.
        tell(settings.folder, lambda: monitor_conditions(found, check.readings, check.gate))
    return bool(check.passed)


def _print_monitors(found: "Sequence[Finding]", check: "GateCheck") -> None:
    for finding, reading in zip(found, check.readings.itertuples(), strict=True):
        word = "RETIRE" if reading.retired else "GO" if reading.gate_passed else "NO GO"
        out.print(f"{printable(finding.subject)}: {word}", style="bold")
        out.print(_wrapped(f"{finding.answer} {finding.detail}", 2))
        out.print("".join(f"  {line}\n" for line in finding.numbers[:-1]))
        _print_criteria(check.gate[check.gate["strategy"] == finding.subject])
        out.print()
    for amendment in check.amendments.itertuples():
        print_amendment(amendment)


def print_amendment(row: "AmendmentRow") -> None:
    """One row of the `amendments` table."""
    out.print(f"{printable(row.strategy)}: amended on {row.recorded_at:%Y-%m-%d}", style="bold")
    lines = {"Why": row.why, "Accepted": row.changes, "Verdicts seen before it": row.verdicts_seen}
    for label, text in lines.items():
        out.print(_wrapped(f"{label}: {text}", 2))


def _print_criteria(criteria: "pd.DataFrame") -> None:
    for row in criteria.fillna({"value": "none", "required": "", "note": ""}).itertuples():
        bar = f"needs {row.required}" if row.required else ""
        line = f"  {'pass' if row.passed else 'FAIL'}  {row.criterion:<23}{row.value:<19}{bar}"
        out.print(f"{line}{'' if bar else row.note}".rstrip(), style=None if row.passed else "red")
        if bar and row.note:
            out.print(_wrapped(row.note, 10), style="dim" if row.passed else None)


def _wrapped(text: str, indent: int) -> str:
    text = printable(text)
    lines = textwrap.wrap(text, 98 - indent, break_on_hyphens=False, break_long_words=False)
    return textwrap.indent("\n".join(lines), " " * indent)
