"""What the UI shows of a table: its columns, its size, a few rows, and its key figures.

The column schemas are built here, as Dagster's integrations don't allow pandas 3.
"""

import base64
from typing import Any

import dagster as dg
import pandas as pd

from ambang_pipelines.display.preview import Preview
from ambang_pipelines.report.catalog import all_previews
from ambang_pipelines.report.render import chart_svg
from ambang_pipelines.store.table import Table
from ambang_pipelines.wording import clipped

PREVIEW_ROWS = 5
# A table this short is shown whole.
SHORT = 12
MOST_COLUMNS = 30
_LONGEST_TEXT = 120
_KINDS = {"b": "BOOLEAN", "i": "BIGINT", "u": "BIGINT", "f": "DOUBLE", "M": "TIMESTAMP"}


def column_schema(table: Table, frame: pd.DataFrame | None = None) -> dg.TableSchema:
    """Returns the declared columns as Dagster shows them, then the user's own in `frame`."""
    declared = [
        dg.TableColumn(
            name,
            column.kind,
            column.description,
            dg.TableColumnConstraints(
                nullable=column.nullable,
                unique=table.key == (name,),
                other=list(column.rules),
            ),
        )
        for name, column in table.columns.items()
    ]
    own = [
        dg.TableColumn(name, _kind(dtype), "From the study's own data.")
        for name, dtype in ({} if frame is None else frame.dtypes).items()
        if name not in table.columns
    ]
    return dg.TableSchema(columns=declared + own)


def previews(table: Table, frame: pd.DataFrame) -> dict[str, Any]:
    """Returns the key figures, charts and first rows of a whole table, or of one horizon of it."""
    preview = all_previews().get(table, Preview())
    metadata: dict[str, Any] = {}
    if table.extra_columns:
        metadata["dagster/column_schema"] = column_schema(table, frame)
    if frame.empty:
        return metadata
    metadata |= {name: _plain(value) for name, value in preview.figures(frame).items()}
    summary = preview.summary(frame)
    if summary is not None and len(summary):
        metadata["summary"] = _rows(summary.head(2 * SHORT))
    charts = preview.charts(frame)
    if charts:
        metadata["plot"] = dg.MetadataValue.md("\n\n".join(_image(chart_svg(c)) for c in charts))
    metadata["preview"] = _rows(frame if len(frame) <= SHORT else frame.head(PREVIEW_ROWS))
    return metadata


def _kind(dtype: Any) -> str:
    return "TIMESTAMPTZ" if getattr(dtype, "tz", None) else _KINDS.get(dtype.kind, "VARCHAR")


def _rows(frame: pd.DataFrame) -> dg.TableMetadataValue:
    """Returns the rows as a table. In Markdown, a user's text would be markup."""
    frame = frame.iloc[:, :MOST_COLUMNS]
    names = [str(name) for name in frame.columns]
    rows = frame.to_numpy(object)
    return dg.MetadataValue.table(
        [dg.TableRecord(dict(zip(names, map(_plain, row), strict=True))) for row in rows],
        dg.TableSchema([dg.TableColumn(name) for name in names]),
    )


def _plain(value: Any) -> str | int | float | bool | None:
    """Returns a value that JSON carries, and that a browser reads back as it was."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, pd.Timestamp):
        return value.isoformat().replace("+00:00", "Z") if value.tz else f"{value:%Y-%m-%d}"
    value = value.item() if hasattr(value, "item") and pd.api.types.is_scalar(value) else value
    if isinstance(value, int | float) and abs(value) < 2**53:
        return float(f"{value:.6g}") if isinstance(value, float) else value
    return clipped(str(value), _LONGEST_TEXT)


def _image(svg: str) -> str:
    return f"![plot](data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()})"
