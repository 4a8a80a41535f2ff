"""The forward record: the calls that were on record in time, as they were seen then.

1. `calls` says which calls are forward, and prices each from the moment that it was seen.
2. `outcomes` keeps what they earned, so that later bars or settings change nothing.
3. `hindsight` says when each call of today's log was seen, and what was altered afterwards.
4. `memory` tests apart the calls that a model may remember.
"""
