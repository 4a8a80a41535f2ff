"""A function reads only the columns that the type of its row names."""

import ast
from importlib import import_module
from pathlib import Path
from typing import Annotated, get_args, get_origin

import ambang_pipelines
from ambang_pipelines.rows import TableRow
from ambang_pipelines.store.table import Table, text

PACKAGE = Path(ambang_pipelines.__file__).parent


def columns_read(source, names):
    """Yields each column that a typed row is asked for, and whether its type has it."""
    functions = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef))
    for function in functions:
        for argument in function.args.args:
            kind = names.get(getattr(argument.annotation, "id", None))
            if get_origin(kind) is not Annotated or get_args(kind)[0] is not TableRow:
                continue
            _, table, *joined = get_args(kind)
            for node in ast.walk(function):
                if isinstance(node, ast.Attribute) and ast.unparse(node.value) == argument.arg:
                    yield f"{function.name}: {node.attr}", node.attr in {*table.columns, *joined}


def test_no_function_reads_a_column_that_its_row_lacks():
    read = []
    for path in PACKAGE.rglob("*.py"):
        if "Row" in path.read_text():
            parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
            read += columns_read(
                path.read_text(), vars(import_module(".".join(parts).removesuffix(".__init__")))
            )
    assert len(read) > 300
    assert [place for place, is_there in read if not is_there] == []


def test_a_misspelt_column_is_found():
    row = Annotated[TableRow, Table("calls", "", {"symbol": text("")}), "label"]
    source = "def shown(call: Row): return call.symbol, call.label, call.symbl"
    assert dict(columns_read(source, {"Row": row})) == {
        "shown: symbol": True,
        "shown: label": True,
        "shown: symbl": False,
    }
