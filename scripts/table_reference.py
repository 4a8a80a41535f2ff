"""Print docs/tables.md from the schemas.

python scripts/table_reference.py > docs/tables.md
"""

from ambang_pipelines.report.catalog import all_tables

MAIN = (
    *("signals", "rejected_rows", "funnel", "markouts", "edge", "answers", "advice"),
    *("statistics", "headline", "portfolio", "current_readings"),
    *("verdicts", "gate", "receipts", "outcomes", "calibration"),
)
OPENING = """\
# Tables

Read a table with `ambang query`, or from [Python or any DuckDB client](python.md).

```sh
ambang query STUDY "select horizon, status, count(*) as n from markouts group by all order by all"
ambang query STUDY "from markouts join signals using (signal_id)" --out markouts.csv
```

- Every table exists in every study. Those of a part that the study lacks are empty.
- A *signal* is a call. `gate` is the threshold, except in the table `gate`, which is about going
  live. [The glossary](glossary.md) has the other words.
- Times are UTC. A name that ends in `_bps` is in basis points, and what is missing is null.
- A draft's tables have one more column, `draft_stamp`, which says UNVERIFIED.
- SQL also has the views `bars` and `daily_bars`, over the stored bars.
- In CSV, text that a spreadsheet would run as a formula gains a leading apostrophe.

This page has the columns of the main tables. The Dagster UI describes those of every table, under
each asset. `scripts/table_reference.py` writes the page from the schemas.

| Table | Holds |
|---|---|"""


def main() -> None:
    tables = all_tables()
    print(OPENING)
    for name, table in tables.items():
        title = f"[`{name}`](#{name})" if name in MAIN else f"`{name}`"
        print(f"| {title} | {table.description} |")
    for name in MAIN:
        print(f"\n## {name}\n\n| Column | Type | Meaning |\n|---|---|---|")
        for label, column in tables[name].columns.items():
            meaning = column.description.replace("|", "\\|")
            print(
                f"| `{label}` | {column.kind}{' or null' if column.nullable else ''} | {meaning} |"
            )


if __name__ == "__main__":
    main()
