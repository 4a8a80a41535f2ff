"""The tests run on the locked versions, so no older minor release is promised to work."""

import itertools
import tomllib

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
