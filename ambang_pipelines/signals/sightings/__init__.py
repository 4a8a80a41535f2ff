"""When each call was first seen, and what it said then.

1. `statements` reduces a signal to what it says: when, on what, by whom, which side and how surely.
   Its other columns may be filled in later, as outcomes often are, and are no part of that.
2. `history` reads the record: each statement, when it was seen, and what became of it.
3. `matching` holds today's statements against those.
4. `record` appends what a run learns, and `amending` what the user accepts.
"""
