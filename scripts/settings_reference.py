"""Print docs/settings.md. The names and the defaults come from the settings themselves.

python scripts/settings_reference.py > docs/settings.md
"""

import json
import tomllib
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from ambang_pipelines.study import Study
from ambang_pipelines.study.inputs import DatabaseSettings, Reading

MEANINGS = tomllib.loads(Path(__file__).with_name("settings.toml").read_text(encoding="utf-8"))
SHARED = {"input": Reading, "database": DatabaseSettings}
LINKS = {Reading: "[every input](#every-input)", DatabaseSettings: "[a database](#a-database)"}
OPENING = """\
# Settings

A study is a folder with an `ambang.toml`. A path is relative to that folder, and names a file, a
folder or a glob. An unknown key is an error that suggests the nearest one. A section that is left
out turns its part off: the audit needs `[signals]` and `[bars]`, and the monitor and the strategies
each work alone. [The example's](../data/ambang.toml) has all three.

`scripts/settings_reference.py` writes this page."""


def section_of(kind: Any) -> Any:
    """The model inside an annotation such as `tuple[MonitorSettings, ...]`."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return kind
    return next(filter(None, map(section_of, get_args(kind))), None)


def model_at(path: str) -> Any:
    model = Study
    for name in path.split("."):
        model = section_of(model.model_fields[name].annotation)
    return model


def default_of(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True, validated_data={})
    return "" if value in (None, (), {}) else f"`{json.dumps(value)}`"


def main() -> None:
    print(OPENING)
    for path, meanings in MEANINGS.items():
        model = SHARED.get(path) or model_at(path)
        bases = [base for base in SHARED.values() if base is not model and issubclass(model, base)]
        # Each section has its own words for its path.
        shared = {name for base in bases for name in base.model_fields} - {"path"}
        print(f"\n## {meanings['title']}\n\n{meanings['about']}", end="")
        links = " and ".join(LINKS[base] for base in bases)
        print(f" It takes the settings of {links} too." if bases else "")
        print("\n| Setting | Default | Meaning |\n|---|---|---|")
        for name, field in model.model_fields.items():
            if name not in shared:
                print(f"| `{name}` | {default_of(field)} | {meanings[name]} |")
        if "details" in meanings:
            print(f"\n{meanings['details'].strip()}")


if __name__ == "__main__":
    main()
