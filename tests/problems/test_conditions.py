import pytest

from pytest_erbench import Axis
from pytest_erbench.errors import UsageError
from pytest_erbench.problems.conditions import (
    BUILT_IN_AXES,
    choose_levels,
    label,
    read_label,
    span,
    with_user_axes,
)


def conditions(*choices, grid=False):
    return span({}, choose_levels(choices, BUILT_IN_AXES), grid)


def test_quick_is_the_base_and_one_level_of_each_of_five_axes():
    assert conditions("quick") == [
        {},
        {"dimension": 2},
        {"samples": 20},
        {"distribution": "mixture"},
        {"domain": "low"},
        {"noise": 0.01},
    ]


def test_none_and_all():
    assert conditions("none") == [{}]
    assert len(conditions("all")) == 1 + 4 + 5 + 4 + 5 + 3 + 3 + 3 + 3 + 3 + 2


def test_a_level_is_one_condition_however_it_is_spelt():
    assert conditions("noise=0,0.050,5e-2", "samples=1e2,100") == [
        {},
        {"samples": 100},
        {"noise": 0.05},
    ]


def test_a_grid_crosses_the_axes_with_their_bases():
    crossed = conditions("noise=0.1,0.2", "domain=low", grid=True)
    assert len(crossed) == 6
    assert {"domain": "low", "noise": 0.2} in crossed
    assert crossed == conditions("domain=low", "noise=0.1,0.2", grid=True)


def test_labels_read_back():
    for condition in conditions("all") + conditions("quick", "input-noise=1e-7", grid=True):
        assert read_label(label(condition), BUILT_IN_AXES) == condition


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("nois", "Did you mean 'noise'"),
        ("domain=lwo", "Did you mean 'low'"),
        ("noise=-1", "from 0 to"),
        ("noise=nan", "no level"),
        ("noise=", "no level"),
        ("samples=2.5", "whole number"),
        ("samples=0", "from 2 to"),
        ("outliers=2", "from 0 to 1"),
        ("hypatiax", "unknown axis"),
    ],
)
def test_bad_choices_name_the_fix(choice, message):
    with pytest.raises(UsageError, match=message):
        conditions(choice)


@pytest.mark.parametrize(
    "axis",
    [
        "rounding",
        Axis("noise", [1], print),
        Axis("a b", [1], print),
        Axis("mine", [], print),
        Axis("mine", [1, "a"], print),
        Axis("mine", ["a::b"], print),
        Axis("mine", [1], None),
    ],
)
def test_a_bad_axis_of_a_user_is_refused(axis):
    with pytest.raises(UsageError):
        with_user_axes([axis])
