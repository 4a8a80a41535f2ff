"""Sets this process's clock ahead by $TESTS_DAYS_AHEAD days.

conftest.py runs this file, and puts its folder on PYTHONPATH for the processes that tests start.
The times of files are the system's, and do not move.
"""

import os
import time

import time_machine

if not time_machine.escape_hatch.is_travelling():
    time_machine.travel(time.time() + int(os.environ["TESTS_DAYS_AHEAD"]) * 86_400).start()
    # The clock runs only from its first reading, and processes would differ by when that came.
    time.time()
