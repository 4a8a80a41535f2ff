"""Telling someone: what has changed since the last run, and that the runs go on.

1. `conditions` says where everything stands, from the published tables or from a failure.
   `silence` tells it whether the log has stopped growing.
2. `outbox` remembers that, and keeps an alert for each change until it has been delivered.
3. `delivery` sends them through Apprise, cut to fit, and calls the heartbeat.

The addresses come from the environment alone, so that a study can't redirect them. They are
secrets, and no message repeats them.
"""
