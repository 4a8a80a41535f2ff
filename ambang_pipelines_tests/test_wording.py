import pytest

from ambang_pipelines.wording import figure, sentences


@pytest.mark.parametrize(
    ("value", "spec", "said"),
    [
        (-0.0004, "+.1%", "+0.0%"),
        (-0.001, ".2f", "0.00"),
        (-0.0006, "+.1%", "−0.1%"),
        (-1234.5, ",.1f", "−1,234.5"),
    ],
)
def test_what_rounds_to_zero_has_no_minus(value, spec, said):
    assert figure(value, spec) == said


def test_what_is_missing_makes_no_sentence():
    assert sentences("One.", None, "", float("nan"), False, 0, "Two.") == "One. Two."
