"""`log_call`: appending a call to a study's log, and to the record `logged_calls`.

1. `arguments` checks the call, and `layout` fits it to the columns of the log.
2. `writing` appends it to both, so that a writer may be killed at any instant.
3. The next run reads the record, and takes each call as seen when it was logged.

A bot imports this, so nothing here may import pandas or Dagster.
"""
