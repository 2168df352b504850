"""The oracle on every case of every suite: too long for the tests, which take a sample."""

from collections import Counter

import pytest

from pytest_erbench.suites.catalog import suite_names
from support.oracle import oracle_faults
from support.reference import reference_file

# The families of `classic` are suites too.
FAMILIES = {"nguyen", "keijzer", "korns", "koza", "vladislavleva", "pagie", "livermore", "jin"}
SHIPPED = sorted(set(suite_names()) - FAMILIES - {"strogatz"})
OFFICIAL = ["erbench/train_permissive.csv", "erbench/train_sa.csv"]


def sweep(benchmark, suite, **options):
    statuses = Counter()
    faults = benchmark.pedantic(oracle_faults, (suite,), options | {"statuses": statuses}, rounds=1)
    benchmark.extra_info.update(statuses)
    print(f"\n{suite}: {dict(statuses)}")
    assert faults == []


@pytest.mark.parametrize("suite", SHIPPED + OFFICIAL)
def test_under_the_erbench_protocol(benchmark, suite):
    spec = str(reference_file(suite)) if suite in OFFICIAL else suite
    sweep(benchmark, spec, protocol="erbench")


@pytest.mark.parametrize("suite", SHIPPED)
def test_on_every_axis(benchmark, suite):
    sweep(benchmark, suite, axes=("all",), sample=500 if suite == "synthetic" else None)
