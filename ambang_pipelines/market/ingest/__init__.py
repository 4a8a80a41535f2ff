"""Users' files of bars into clean arrays, and the checks on them.

1. `heads`, `layouts`, `plan` and `wide` tell from a name and a header which column holds what.
2. `streams` and `chunks` read it a bounded piece at a time; `times`, `prices` and `rows` make
   bars of those, and keep the file's `account`.
3. `merge` joins one symbol's pieces, and `survey` and `clock` keep what the checks need.
4. `clock_checks`, `splits` and `checks` stop or warn, from the surveys alone.

`inspect` infers the settings of a folder, and `frames` does all this for frames in memory.
"""
