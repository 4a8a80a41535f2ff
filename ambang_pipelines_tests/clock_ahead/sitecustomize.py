"""Sets this process's clock ahead by $TESTS_DAYS_AHEAD days.

conftest.py runs this file, and puts its folder on PYTHONPATH for the processes that tests start.
The times of files are the system's, and do not move.
"""

import os
import time
from types import SimpleNamespace

import time_machine
from grpc import _channel, _server
from grpc._cython import cygrpc

if not time_machine.escape_hatch.is_travelling():
    time_machine.travel(time.time() + int(os.environ["TESTS_DAYS_AHEAD"]) * 86_400).start()
    # The clock runs only from its first reading, and processes would differ by when that came.
    time.time()
    # gRPC hands its deadlines to C code, which keeps the real clock and would wait a year.
    real = SimpleNamespace(**vars(time) | {"time": time_machine.escape_hatch.time.time})
    cygrpc.time = _channel.time = _server.time = real
