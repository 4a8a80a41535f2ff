"""Users' files of bars into clean arrays, and the checks on them.

1. `layouts` and `plan` tell from a file's name and header which column holds what.
2. `streams` and `chunks` read it a bounded piece at a time; `times` and `rows` make bars of those.
3. `merge` joins one symbol's pieces, and `survey` and `clock` keep what the checks need.
4. `clock_checks`, `splits` and `checks` stop or warn, from the surveys alone.

`inspect` infers the settings of a folder, and `frames` does all this for frames in memory.
"""
