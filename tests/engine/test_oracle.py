"""The truth scores 100%. benchmarks/test_oracle_sweep.py checks every case, not a sample."""

import pytest

from pytest_erbench.suites.catalog import suite_names
from support.oracle import oracle_faults
from support.reference import reference_file


@pytest.mark.parametrize("suite", sorted(set(suite_names()) - {"synthetic"}))
@pytest.mark.slow
def test_on_every_axis(suite):
    assert oracle_faults(suite, axes=("all",), sample=6 if suite == "smoke" else 1) == []


@pytest.mark.parametrize("suite", ["synthetic", "laws", "sequences", "feynman-physical"])
def test_under_the_erbench_protocol(suite):
    assert oracle_faults(suite, protocol="erbench", sample=25) == []


@pytest.mark.slow
def test_on_the_official_rows():
    suite = str(reference_file("erbench/train_sa.csv"))
    assert oracle_faults(suite, protocol="erbench", variables="2-", sample=60) == []
