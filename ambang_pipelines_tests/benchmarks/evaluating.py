"""A notebook's first cell: `evaluate` on a study's files, down to the printed screen.

python -m ambang_pipelines_tests.benchmarks.evaluating STUDY [TABLE]...
"""

import sys
import tomllib
from pathlib import Path

import ambang_pipelines as ambang

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    settings = tomllib.loads((folder / "ambang.toml").read_text())
    calls, prices = (folder / settings[name].pop("path") for name in ("signals", "bars"))
    actions = folder / settings["actions"]["path"] if "actions" in settings else None
    sections = {name: settings[name] for name in ("signals", "bars", "audit") if name in settings}
    result = ambang.evaluate(calls, prices, actions, **sections)
    print(result)
    for name in sys.argv[2:]:
        print(result.table(name))
