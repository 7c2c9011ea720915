"""The text of a number, against the number."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.support.display import distinct_numbers, fill_in, number, percent


@given(st.floats(0, 1) | st.floats(0.999, 1), st.sampled_from([None, 0, 1, 2]))
def test_a_percentage_is_true_to_its_last_digit_and_claims_no_certainty(probability, decimals):
    text = percent(probability, decimals)
    read = float(text.strip("<>%")) / 100
    if text[0] in "<>":
        assert 0 < probability < read * 1.001 if text[0] == "<" else read < probability < 1
    else:
        error = 0.00501 * probability if decimals is None else 0.00501 / 10**decimals
        assert abs(read - probability) <= error
        assert (read == 0) == (probability == 0) and (read == 1) == (probability >= 1 - 1e-12)


@pytest.mark.parametrize(
    ("template", "value", "text"),
    [
        ("{x:%}", 0.2, "20.0%"),
        ("{x:%}", 0.99996, ">99.9%"),
        ("{x:%}", 1e-300, "<1.00e-10%"),
        ("{x:.0%}", 0.004, "<1%"),
        ("{x:.2p}", 0.999999, ">99.99"),
        ("{x:.1%}", float("nan"), "–"),
        ("{x:.3g}", 3612.4, "3,612"),
        ("{x:.3g}", -0.0, "0"),
        ("{x:+.1f}", 2, "+2.0"),
    ],
)
def test_templates(template, value, text):
    assert fill_in(template, {"x": value}) == text


@given(st.lists(st.floats(0.3, 0.3001), unique=True))
def test_different_values_have_different_labels(values):
    labels = distinct_numbers(values)
    assert len(set(labels)) == len(values) and list(map(float, labels)) == pytest.approx(values, rel=0.005)
    assert number(999.7) == "1,000"
