"""From a verdict to a decision: which source to follow, above what confidence, and at what size.

1. `learning` finds each source's best gate and its true chance of being right, from matured calls.
2. `following` puts the edge test to two ways of following it: every call, or those above that gate.
3. `deciding` holds those intervals against the cost, and gives the advice.
4. `sizing` and `replay` show what an account would have made of each rule.

All sources together are treated as one more source.
"""
