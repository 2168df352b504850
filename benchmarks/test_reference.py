"""The methods of the shipped reference give their stored verdicts again, on a loaded machine.

A search can take another path on another kind of CPU, so this is no test for every machine.
"""

import os

import pytest

import pytest_erbench as erbench
from pytest_erbench.engine.reference import shipped_reference
from support.load import starved_children

REFERENCE = shipped_reference()
SEEDED = [spec for spec in REFERENCE.settings.regressors if spec.spec != "eggp"]


@pytest.mark.parametrize("spec", SEEDED, ids=lambda spec: spec.label)
def test_a_sample_repeats_under_load(benchmark, spec):
    """A variable such as ERBENCH_TEST_PYSR_PYTHON names the Python that has the method."""
    python = os.environ.get(f"ERBENCH_TEST_{spec.label.upper().replace('-', '_')}_PYTHON")
    options = {"regressor_param": spec.params, "regressor_python": python, "timeout": 3600}
    options |= {"reference": True, "sample": 4, "progress": False}
    with starved_children():
        rows = benchmark.pedantic(erbench.run, (spec.spec,), options, rounds=1).rows()
    stored = {record.id: record for record in REFERENCE.records}
    slowdown = sum(row["fit_seconds"] for row in rows) / sum(row["cpu_seconds"] for row in rows)
    print(f"\n{spec.label}: {len(rows)} fits took {slowdown:.1f} times their CPU time")
    for row in rows:
        record = stored[row["id"]]
        assert (row["match"], row["formula"]) == (record.match, record.formula)
