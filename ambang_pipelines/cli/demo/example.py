"""The example study. All of it is synthetic, and the same on every machine.

It is made with integer arithmetic and a calendar of its own, so that no library's version can
move a price. `files/` holds the parts that are not generated.
"""

from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path

from ambang_pipelines.cli.demo.curves import CURVES, curve_csv, later_csv
from ambang_pipelines.cli.demo.prices import SYMBOLS, actions_csv, write_bars
from ambang_pipelines.cli.demo.signals import signals_csv
from ambang_pipelines.errors import InputError
from ambang_pipelines.store.containment import refuse_links
from ambang_pipelines.store.files import replacing, write_atomically

_FILES = Path(__file__).with_name("files")
_LABEL = "README.md"


def write_example(folder: Path) -> None:
    """Write the study's missing files. What is there already, edited or not, stays."""
    _require_ours(folder)
    texts: dict[str, Callable[[], str]] = {
        file.relative_to(_FILES).as_posix(): partial(file.read_text, encoding="utf-8")
        for file in sorted(_FILES.rglob("*.*"))
    }
    texts |= {"signals.csv": signals_csv, "actions.csv": actions_csv}
    texts |= {f"equity/{name}.csv": partial(curve_csv, name) for name in CURVES}
    writers = {name: partial(_write_text, text) for name, text in texts.items()}
    writers |= {f"bars/{symbol}.parquet": partial(write_bars, symbol) for symbol in SYMBOLS}
    for name, write in writers.items():
        if not (folder / name).exists():
            refuse_links(folder, name)
            with replacing(folder / name) as scratch:
                write(scratch)


def continue_curves(folder: Path, today: date) -> None:
    """Bring the curves up to date, in files of their own that are written again each time."""
    for name in CURVES:
        file = f"equity/{name}_later.csv"
        refuse_links(folder, file)
        write_atomically(folder / file, later_csv(name, today).encode())


def _write_text(text: Callable[[], str], path: Path) -> None:
    path.write_bytes(text().encode())


def _require_ours(folder: Path) -> None:
    if not folder.exists() or (folder.is_dir() and not any(folder.glob("[!.]*"))):
        return
    title = (_FILES / _LABEL).read_bytes().splitlines()[0]
    if not (folder / _LABEL).is_file() or not (folder / _LABEL).read_bytes().startswith(title):
        raise InputError(
            f"{folder} exists, and is not the example study.",
            "Name a new folder: `ambang demo DIR`.",
        )
