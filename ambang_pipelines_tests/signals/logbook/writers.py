"""Eight processes log 1,000 synthetic calls each, and half of them are killed twice on the way.

It prints each call that returned. After a kill, a new process skips the call that was cut short.
"""

import json
import multiprocessing
import sys
import time

from ambang_pipelines import log_call

CALLS, WRITERS = 1000, 8
FORK = multiprocessing.get_context("fork")


def write(study, name, first, returned):
    for n in range(first, CALLS):
        log_call(study, "ZA", "buy", 0.5, name, n=n)
        returned[n] = 1


def main(study):
    returned = [FORK.RawArray("b", CALLS) for _ in range(WRITERS)]

    def start(writer, first):
        process = FORK.Process(target=write, args=(study, f"w{writer}", first, returned[writer]))
        process.start()
        return process

    processes = [start(writer, 0) for writer in range(WRITERS)]
    for after in (100, 500):
        waiting = set(range(1, WRITERS, 2))
        while waiting:
            time.sleep(0.02)
            assert all(processes[writer].is_alive() for writer in waiting)
            for writer in [each for each in waiting if returned[each][after]]:
                processes[writer].kill()
                processes[writer].join()
                processes[writer] = start(writer, bytes(returned[writer]).rindex(1) + 2)
                waiting.remove(writer)
    for process in processes:
        process.join()
        assert process.exitcode == 0
    calls = [(f"w{w}", n) for w in range(WRITERS) for n in range(CALLS) if returned[w][n]]
    print(json.dumps(calls))


if __name__ == "__main__":
    main(sys.argv[1])
