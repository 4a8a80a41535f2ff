"""`[[hypothesis]]`: a claim about a cut, to be locked before its holdout is seen."""

from ambang_pipelines.study.toml import Section


class Hypothesis(Section):
    """One preregistered claim."""

    name: str
