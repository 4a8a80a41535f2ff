"""What the UI shows of a table."""

from typing import Any

import dagster as dg
import pandas as pd

from ambang_pipelines.schemas.table import Table
from ambang_pipelines.workflows.run import Run


def column_schema(table: Table) -> dg.TableSchema:
    """The pandera schema, as Dagster shows one."""
    return dg.TableSchema(
        columns=[
            dg.TableColumn(
                name,
                table.columns[name].kind,
                column.description,
                dg.TableColumnConstraints(
                    nullable=column.nullable,
                    unique=table.key == (name,),
                    other=[check.error or check.name for check in column.checks],
                ),
            )
            for name, column in table.schema.columns.items()
        ]
    )


def materialization_metadata(run: Run, table: Table, frame: pd.DataFrame) -> dict[str, Any]:
    return {"dagster/row_count": len(frame)}
