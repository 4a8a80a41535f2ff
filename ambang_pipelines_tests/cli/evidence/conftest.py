import pandas as pd
import pytest

from ambang_pipelines.cli.evidence.arguments import PackageEvaluator


@pytest.fixture(scope="module")
def results_of_steps():
    return {}


@pytest.fixture
def remembered(monkeypatch, results_of_steps):
    """A step that is handed the same tables again is not computed again.

    It is for the tests of one module that forge the tables of one package, and give no inputs.
    """
    compute = PackageEvaluator.compute

    def remembering(evaluator, step):
        known = (evaluator.frames.get(name) for name in sorted(step.upstream))
        key = step.name, *(pd.util.hash_pandas_object(f).sum() for f in known if f is not None)
        if key not in results_of_steps:
            results_of_steps[key] = compute(evaluator, step)
        return results_of_steps[key]

    monkeypatch.setattr(PackageEvaluator, "compute", remembering)
