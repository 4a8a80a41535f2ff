import pytest

from ambang_pipelines.cli.evidence import recomputing
from ambang_pipelines.cli.evidence.arguments import NeedsInputs, PackageEvaluator
from ambang_pipelines.cli.evidence.package import Package
from ambang_pipelines.defs.steps import Graph
from ambang_pipelines.market.tables import BAR_FILES


@pytest.fixture(scope="module")
def memory():
    return {}


@pytest.fixture
def remembered(monkeypatch, memory):
    """What `verify` has read, computed or compared is not done again for the same bytes.

    It is for the tests of one module that forge the tables of one package of this release. A table
    is known by its files' hashes, which `verify` has checked by then.
    """
    read, compute, differences = Package._read, PackageEvaluator.compute, recomputing.differences
    graph_of = Graph.of

    def once(key, find, *arguments):
        if key not in memory:
            try:
                memory[key] = find(*arguments)
            except NeedsInputs:
                memory[key] = NeedsInputs
        if memory[key] is NeedsInputs:
            raise NeedsInputs
        return memory[key]

    def read_once(package, folder, listed):
        return once((listed, package.files[listed.file]), read, package, folder, listed)

    def compute_once(evaluator, step):
        # That step also stores the bars for those after it.
        if BAR_FILES in step.tables:
            return compute(evaluator, step)
        package = evaluator.package
        hashes = (package.files[t.file] for t in package.tables if t.table in step.upstream)
        return once((step.name, evaluator.inputs is None, *hashes), compute, evaluator, step)

    def compare_unless_equal(table, frozen, again):
        return [] if frozen.equals(again) else differences(table, frozen, again)

    monkeypatch.setattr(Graph, "of", lambda study: once(study.model_dump_json(), graph_of, study))
    monkeypatch.setattr(Package, "_read", read_once)
    monkeypatch.setattr(PackageEvaluator, "compute", compute_once)
    monkeypatch.setattr(recomputing, "differences", compare_unless_equal)
