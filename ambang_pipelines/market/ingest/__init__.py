"""Users' files of bars into clean arrays, and the checks on them.

1. `layouts`, `column_map` and `wide` tell from a name and a header what each column holds.
2. `chunks` reads a file a bounded part at a time; `times`, `days`, `prices` and `rows` make bars of
   those, and keep the file's `account`.
3. `staging` brings one symbol's parts together. `series` merges them, leaves out what is
   untradable, and has `summary` and `clock` keep what the checks need. `cache` does each of
   these only for what changed.
4. `clock_checks`, `splits`, `dividends`, `row_warnings` and `checks` stop or warn.
5. `move_doubts`, `basis_doubts` and `time_doubts` list what matters only if it touches a call.

`study` is the entry point, and `in_memory` does all this with nothing stored.
"""
