"""The tests run on the locked versions, so no older minor release is promised to work."""

import itertools
import re
import tomllib
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from ambang_pipelines_tests.studies import ROOT


def test_every_floor_is_a_minor_release_that_is_tested():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    locked = tomllib.loads((ROOT / "uv.lock").read_text("utf-8"))["package"]
    floors, tested = {}, {}
    for line in itertools.chain(
        project["dependencies"], *project["optional-dependencies"].values()
    ):
        requirement = Requirement(line)
        name = canonicalize_name(requirement.name)
        (floor,) = (each.version for each in requirement.specifier if each.operator == ">=")
        floors[name] = (*Version(floor).release, 0)[:2]
        tested[name] = min(Version(p["version"]).release[:2] for p in locked if p["name"] == name)
    assert floors == tested


def test_every_library_that_is_imported_is_declared_and_capped_if_a_name_is_private():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    lines = itertools.chain(project["dependencies"], *project["optional-dependencies"].values())
    declared = {canonicalize_name(each.name): each for each in map(Requirement, lines)}
    source = "\n".join(f.read_text("utf-8") for f in (ROOT / "ambang_pipelines").rglob("*.py"))
    imports = re.findall(
        r"^ *(?:from (\w[\w.]*) import (\w*)|import (\w[\w.]*)(?: as \w+)?$)", source, re.M
    )
    installed = packages_distributions()
    for module, name, plain in set(imports):
        top, *inner = (module or plain).split(".")
        # pydantic pins its core, and documents it as its own.
        if top in installed and top not in ("ambang_pipelines", "pydantic_core"):
            (library,) = {*map(canonicalize_name, installed[top])} & declared.keys() or [None]
            assert library, f"{top} is not declared"
            if any(re.match("_[a-z]", part) for part in [*inner, name]):
                assert any(each.operator == "<" for each in declared[library].specifier), module
