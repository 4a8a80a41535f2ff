"""False alarms and power, on simulated studies judged by the product's own code.

python -m ambang_pipelines_tests.benchmarks.validity false-alarms power --panel closes.csv
"""

import argparse
from pathlib import Path

from ambang_pipelines_tests.benchmarks.validity.markets import read_panel
from ambang_pipelines_tests.benchmarks.validity.parts import PARTS, run_part


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    add("--studies", type=int, default=200, help="for each scenario")
    add("--panel", type=Path, help="a CSV file: dates, then a column of adjusted closes a stock")
    add("--benchmark", help="the panel's column; by default SPY, or else the stocks' mean")
    add("--processes", type=int, help="one for each core by default")
    add("--keep", type=Path, help="a folder of results, to add to and go on from")
    options = parser.parse_args(arguments)

    possible = [name for name, part in PARTS.items() if part.takes_panel or not options.panel]
    if wrong := set(options.parts).difference(possible):
        parser.error(
            f"{min(wrong)} is no part for these returns: choose from {', '.join(possible)}"
        )
    try:
        panel = options.panel and read_panel(options.panel, options.benchmark)
    except (OSError, ValueError) as error:
        parser.error(f"{options.panel}: {error}")
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    for name in options.parts or possible:
        results = run_part(name, options.studies, panel, options.processes, options.keep)
        print(f"## {name}\n\n{PARTS[name].report(results)}\n")


if __name__ == "__main__":
    main()
