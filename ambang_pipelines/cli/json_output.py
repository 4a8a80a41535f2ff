"""`--json`: one object on standard output, whether the command succeeds or fails."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import typer

from ambang_pipelines.cli.console import print_data
from ambang_pipelines.errors import mendable

if TYPE_CHECKING:
    import pandas as pd

    from ambang_pipelines.store.results import Results

JsonObject = dict[str, Any]


def print_json(value: JsonObject) -> None:
    print_data(json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


@contextmanager
def failing_as_json(is_asked: bool) -> Iterator[None]:
    """Prints an error as an object too. It goes on to standard error and the exit code as usual."""
    try:
        yield
    except (typer.Exit, typer.Abort):
        raise
    except Exception as error:
        if is_asked:
            print_json(failure_object(error))
        raise


def failure_object(error: Exception) -> JsonObject:
    stop = mendable(error)
    problem, remedy = (stop.problem, stop.mend) if stop else (repr(error), "")
    code = stop.exit_code if stop else 1
    return {"verified": False, "error": problem, "remedy": remedy, "exit_code": code}


def rows_of(frame: "pd.DataFrame") -> list[JsonObject]:
    """Returns a table's rows, as `ambang query` prints them. What is missing is null."""
    import pyarrow as pa

    from ambang_pipelines.cli.query.formats import as_json

    return json.loads(as_json(pa.Table.from_pandas(frame, preserve_index=False)))


def run_object(results: "Results") -> JsonObject:
    """Returns the first screen of a run."""
    from ambang_pipelines.audit.advice.tables import ADVICE
    from ambang_pipelines.audit.answer import ANSWERS
    from ambang_pipelines.monitor.tables import CURRENT_READINGS
    from ambang_pipelines.report.run_sections import warning_texts
    from ambang_pipelines.report.summary import first_summary
    from ambang_pipelines.store.published import REPORT

    summary = first_summary(results)
    return {
        "verified": not results.draft,
        "quick": results.is_quick,
        "reading": summary.reading,
        "next": list(summary.steps),
        "answers": rows_of(results.read(ANSWERS)),
        "advice": rows_of(results.read(ADVICE)),
        "monitors": rows_of(results.read(CURRENT_READINGS)),
        "warnings": warning_texts(results),
        "report": str(results.study.build / REPORT),
    }
