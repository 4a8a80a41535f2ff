"""When each call was first seen, and what it said then.

1. `statements` reduces a signal to what it says: when, on what, by whom, which side and how surely.
   Its other columns may be filled in later, as outcomes often are, and are no part of that.
2. `matching` holds today's statements against those on record.
3. `record` appends the new ones, and those that were taken back before their entry.
"""
