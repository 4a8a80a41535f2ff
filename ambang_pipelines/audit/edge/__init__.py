"""The edge test: what the open calls gained on each session, judged so that it can be read daily.

1. `calls` gives each call its weight in each question, from what was known at its entry.
2. `pieces` cuts each call's window at the sessions' closes, where `exits` finds the prices.
3. `gains` adds up each session's weighted pieces, and tests them so far. Where a test clears
   its bar, `guards` replays its positions on earlier returns.
4. `verdicts` reads the last of those tests, less what `withholding` doubts, and `answers` puts it
   in words.
"""
