"""When each call was first seen, and what it said then.

1. `statements` reduces a signal to what it says: when, on what, by whom, which side and how surely,
   and at what levels and size. Its other columns may be filled in later, as outcomes often are.
2. `history` reads the record: each statement, when it was seen, and what became of it.
3. `matching` holds today's statements against those.
4. `closings` does the same for closes, which come after their calls.
5. `logged` takes in what `log_call` recorded.
6. `record` appends what a run learns, and `amending` what the user accepts.

Times count to the second, and numbers to six digits. A last line that was read while its last cell
was being written may be finished. Each version of an audited strategy has a record of its own.
"""
