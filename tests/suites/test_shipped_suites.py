"""What every shipped suite must meet. The two generated ones are checked on a sample."""

import shlex
from collections import Counter
from functools import cache
from importlib import metadata

import pytest

from pytest_erbench.suites.audit import audit
from pytest_erbench.suites.catalog import available_suites, load_suites, suite_files
from pytest_erbench.suites.formats.text_file import read_text
from pytest_erbench.suites.formats.toml_reader import read_toml
from pytest_erbench.suites.selection import select
from support.catalog import command

SHIPPED = [
    entry.name
    for entry in metadata.distribution("pytest-erbench").entry_points
    if entry.group == "erbench.suites"
]
GENERATED = {"synthetic": (10_000, 15), "sequences": (1000, 12)}


@cache
def shipped(name):
    (suite,) = load_suites([name])
    return suite


def checked_equations(name):
    return select([shipped(name)], sample=120 if name in GENERATED else None)[0].equations


@pytest.mark.parametrize("name", SHIPPED)
@pytest.mark.slow
def test_it_passes_the_audit_or_marks_its_flaws(name):
    findings = audit(checked_equations(name))
    assert [(f.equation.id, f.kind, f.detail) for f in findings if f.fails] == []


@pytest.mark.parametrize("name", SHIPPED)
def test_it_states_the_right_complexities(name):
    equations = [equation for equation in checked_equations(name) if not equation.system]
    stated = {equation.id: equation.stated_complexity for equation in equations}
    assert stated == {equation.id: equation.truth.complexity() for equation in equations}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] if name == "synthetic" else [])
        for name in SHIPPED
        if len(suite_files(name)) == 1
    ],
)
def test_it_passes_the_checks_that_a_run_skips(name):
    (path,) = suite_files(name)
    assert read_toml(path, read_text(path)).equations == shipped(name).equations


def test_a_sample_parses_no_formula():
    (suite,) = load_suites(["synthetic"])
    (sample,) = select([suite], sample=40)
    assert len(sample.equations) == 40
    assert not any("law" in vars(equation) for equation in suite.equations)


def test_the_listed_counts_are_those_that_load():
    listed = {name: count for name, count, _ in available_suites() if name in SHIPPED}
    assert listed == {name: len(shipped(name).equations) for name in SHIPPED}


@pytest.mark.parametrize("name", GENERATED)
def test_a_generated_suite_is_even_and_unmarked(name):
    size, levels = GENERATED[name]
    equations = shipped(name).equations
    counts = Counter(equation.stated_complexity for equation in equations)
    assert (len(equations), set(counts)) == (size, set(range(1, levels + 1)))
    assert max(counts.values()) - min(counts.values()) <= 1
    assert not any(equation.flaws for equation in equations)


@pytest.mark.parametrize("name", GENERATED)
def test_the_command_in_its_header_makes_it_again(name, capsys):
    header, text = suite_files(name)[0].read_text().split("\n", 1)
    arguments = shlex.split(header.removeprefix("# Made by: erbench "))
    assert f"--count={GENERATED[name][0]}" in arguments
    status, output, _ = command(capsys, *arguments, "--count=15")
    assert (status, output.count("[[equation]]")) == (0, 15)
    assert text.startswith(output.split("\n", 1)[1])
