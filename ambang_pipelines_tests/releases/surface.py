"""What programs may rely on, a line each. At a release, add the new lines to surface.txt:

python -m ambang_pipelines_tests.releases.surface > ambang_pipelines_tests/releases/surface.txt
"""

import inspect
from typing import get_args

from pydantic import BaseModel
from typer.main import get_command

import ambang_pipelines
from ambang_pipelines.cli import app
from ambang_pipelines.report.catalog import all_tables
from ambang_pipelines.study import Study


def commands():
    for name, command in get_command(app).commands.items():
        yield f"command {name}"
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        for place, argument in enumerate(arguments, 1):
            yield f"argument {name} {place} {argument.metavar}"
        for option in (each for each in command.params if each not in arguments):
            yield from (f"flag {name} {flag}" for flag in option.opts)


def settings(kind=Study, path=()):
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        for name, field in kind.model_fields.items():
            yield f"setting {'.'.join([*path, name])}"
            yield from settings(field.annotation, (*path, name))
    for inner in get_args(kind):
        yield from settings(inner, path)


def tables():
    for name, table in all_tables().items():
        yield from (f"column {name}.{label} {each.kind}" for label, each in table.columns.items())


def functions():
    for name in ambang_pipelines.__all__:
        yield f"name {name}"
        if inspect.isfunction(function := getattr(ambang_pipelines, name)):
            for place, each in enumerate(inspect.signature(function).parameters.values(), 1):
                position = "keyword" if each.kind is each.KEYWORD_ONLY else place
                default = "" if each.default is each.empty else f"={each.default!r}"
                yield f"parameter {name} {position} {each.name}{default}"


def surface():
    return sorted({*commands(), *settings(), *tables(), *functions()})


if __name__ == "__main__":
    print("\n".join(surface()))
