import random
from statistics import fmean

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def stats():
    """The module needs SciPy, which pytest must not need to collect this file."""
    from turnrec._live.probes import report

    return report


@pytest.mark.parametrize(
    ("size", "down", "up"), [(8, 0.02, 0.15), (20, 0.1, 0.1), (20, 0, 0.9), (60, 0.05, 0.25)]
)
def test_the_interval_covers_the_truth(stats, size, down, up):
    draw = random.Random(0).choices
    runs = (stats.interval(draw([-1, 0, 1], [down, 1 - down - up, up], k=size)) for _ in range(500))
    assert fmean(low <= up - down <= high for low, high in runs) >= 0.93


def test_a_large_run_gets_the_usual_interval(stats):
    low, high = stats.interval([1] * 300 + [-1] * 100 + [0] * 600)
    assert (low, high) == pytest.approx((0.2 - 0.0372, 0.2 + 0.0372), abs=0.001)


def test_a_few_items_that_agree_prove_nothing(stats):
    assert (
        stats.verdict(*stats.interval([0] * 10), stats.sign_flip([0] * 10)) == "too small to tell"
    )
    assert stats.verdict(*stats.interval([1] * 4), stats.sign_flip([1] * 4)) == "too small to tell"
    assert stats.verdict(*stats.interval([0] * 20), stats.sign_flip([0] * 20)) == "no difference"


def test_p_values(stats):
    assert stats.sign_flip([1] * 8 + [-1] + [0] * 5) == pytest.approx(2 * 10 / 2**9)
    assert stats.sign_flip([0.25, 0.5, 0.5, 1, 0]) == pytest.approx(2 / 2**4)
    assert stats.holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
