import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import formulas


def test_the_textbooks_example():
    assert formulas.graham(0.01, 15.2, 0, 100 - 70.4 - 15.2 - 0.01) == pytest.approx(0.29, abs=0.005)
    assert formulas.co_make(10e-4, 20) == pytest.approx(12)


@pytest.mark.parametrize(
    ("ch4", "o2", "expected"),
    [
        (1, 20.7, 0),
        (4.9, 19.9, 0),
        (5, 19.88, 2),
        (9.5, 18.9, 2),
        (9.5, 21, 2),
        (7, 13, 2),
        (6, 10, 0),
        (50, 10, 1),
        (20, 0, 1),
        (10, 2, 0),
    ],
)
def test_cowards_triangle(ch4, o2, expected):
    assert formulas.coward(ch4, o2) == expected


@given(st.floats(0, 100), st.floats(0, 1), st.floats(0, 0.999))
def test_a_mixture_that_air_can_make_explosive_is_never_class_zero(ch4, oxygen_share, air):
    o2 = oxygen_share * formulas.FRESH_O2 * (1 - ch4 / 100)
    if formulas.coward(ch4 * (1 - air), o2 + air * (formulas.FRESH_O2 - o2)) == formulas.EXPLOSIVE:
        assert formulas.coward(ch4, o2) != formulas.NOT_EXPLOSIVE
