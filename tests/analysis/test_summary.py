import json
import math

import pytest

from pytest_erbench.analysis import breakdown
from pytest_erbench.analysis.summary import miss_kind, totals
from pytest_erbench.engine.saving import summarize
from pytest_erbench.problems.conditions import span
from pytest_erbench.results.record import json_line
from support.records import make_record, make_records, make_results


def sizes_by_axis(conditions):
    axes = breakdown.by_axis([make_record(condition=condition) for condition in conditions])
    return {axis: [(name, len(group)) for name, group in axes[axis].items()] for axis in axes}


def test_levels_come_after_the_base_in_their_natural_order():
    levels = {"wobble": ["up", "down"], "domain": ["high", "low"], "samples": [1000, 20]}
    assert list(sizes_by_axis(span({}, levels, grid=False)).items()) == [
        ("samples", [("base", 1), ("20", 1), ("1000", 1)]),
        ("domain", [("base", 1), ("low", 1), ("high", 1)]),
        ("wobble", [("base", 1), ("down", 1), ("up", 1)]),
    ]


def test_in_a_grid_a_level_and_its_base_span_the_other_axes():
    conditions = span({}, {"samples": [20], "noise": [0.1, 0.01]}, grid=True)
    assert sizes_by_axis(conditions) == {
        "samples": [("base", 3), ("20", 3)],
        "noise": [("base", 2), ("0.01", 2), ("0.1", 2)],
    }


def test_under_a_protocol_the_base_is_what_the_axis_was_moved_from():
    plain_case, other = {"hypatiax": "feynman30"}, {"hypatiax": "core15"}
    assert sizes_by_axis([plain_case, plain_case | {"std-noise": 0.05}, other]) == {
        "hypatiax": [("core15", 1), ("feynman30", 2)],
        "std-noise": [("base", 1), ("0.05", 1)],
    }


@pytest.mark.parametrize(
    ("complexities", "rows"),
    [
        ([10, 2, None, 0], ["0", "2", "10", "unknown"]),
        ([*range(12), 500], ["0-2", "3-4", "5-6", "7-9", "10-14", "30-"]),
    ],
)
def test_many_complexities_are_binned_and_no_case_is_lost(complexities, rows):
    groups = breakdown.by_complexity([make_record(complexity=each) for each in complexities])
    assert list(groups) == rows
    assert sum(map(len, groups.values())) == len(complexities)


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({"recovered": True}, None),
        ({"status": "infeasible"}, None),
        ({"search": True}, None),
        ({"match": "form", "r2": 1.0}, "right form"),
        ({"match": "scale", "r2": -5.0}, "right form"),
        ({"r2": 0.99999}, "close fit"),
        ({"r2": None}, "wrong"),
        ({"match": "undecided", "r2": 1.0}, "undecided"),
        *(({"status": status}, status) for status in ("invalid", "timeout", "error", "crash")),
    ],
)
def test_kinds_of_miss(fields, kind):
    assert miss_kind(make_record(**{"recovered": False} | fields)) == kind


def test_failures_rank_worst_in_the_median_extrapolation_error():
    records = [make_record("a"), make_record("b", False), make_record("c", status="timeout")]
    assert totals(records).median_extrapolation_error == 0.7
    records.append(make_record("d", False, extrapolation_error=None))
    assert totals(records).median_extrapolation_error == math.inf


def test_catastrophic_failures_and_the_front_are_counted():
    found = totals(
        [
            make_record("a", on_front=True),
            make_record("b", False, on_front=True, r2_extrapolation=-11.0),
            make_record("c", False, on_front=False, r2_extrapolation=-10.0),
        ]
    )
    assert (found.catastrophic, found.on_front, found.recovered.successes) == (1, 2, 1)
    assert totals([make_record()]).on_front is None


def test_the_summary_is_plain_data_for_each_regressor():
    records = make_records([[1, 1], [1, 0]]) + make_records([[0]], regressor="b", status="crash")
    summary = json.loads(json_line(summarize(make_results(records))), parse_constant=pytest.fail)
    ours, theirs = summary["regressors"].values()
    assert ours["recovered"]["value"] == 0.75
    assert ours["by_axis"]["dimension"]["2"]["successes"] == 1
    assert ours["by_variables"]["2"]["total"] == 4
    assert theirs["misses"] == {"crash": 1}
