"""Misuse ends in exit 4 before any fit, with the cause and the fix."""

import pytest

from support.project import BASE

TELLTALE = """
from pathlib import Path

def fit(X, y):
    Path(__file__).with_name("fitted").touch()
    return "x0"

class ColdStart:
    def warm_up(self):
        raise RuntimeError("no licence")
    def fit(self, X, y): ...
    def expression(self): ...
"""


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--erbench-suite=feynmann", "Did you mean 'feynman'"),
        ("--erbench-suite=latex.toml", "latex.toml"),
        ("--erbench-axis=nois", "Did you mean 'noise'"),
        ("--erbench-axis=domain=lo", "Did you mean 'low'"),
        ("--regressor=sparce", "Did you mean 'sparse'"),
        ("--regressor=broken:SR", "no_such_package"),
        ("--regressor=telltale:ColdStart", "no licence"),
        ("--erbench-protocol=erbnch", "Did you mean 'erbench'"),
        ("--erbench-judge=simpy", "Did you mean 'sympy'"),
        ("--erbench-require=r2", "as in r2:0.99"),
        ("--erbench-require=exat", "Did you mean 'exact'"),
        ("--erbench-seeds=0", "above 0"),
        ("--erbench-seeds=10000000", "the limit is 1,000,000"),
        ("--erbench-timeout=nan", "above 0"),
        ("--erbench-shard=0/2", "I from 1 to N"),
        ("--erbench-shard=4/4", "Use fewer shards"),
        ("--erbench-min-recovery=80", "from 0 to 1"),
        ("--erbench-gate=strict", "add --erbench-baseline"),
        ("--erbench-baseline=absent.json", "cannot read the results file"),
        ("--erbench-baseline=tiny.toml", "not a results file"),
        ("--erbench-baseline=a.json --erbench-json=a.json", "would overwrite"),
        ("--erbench-html=.", "it is a folder"),
        ("--erbench-json=tiny.toml/out.json", "no writable folder"),
        pytest.param(f"--erbench-json={'x' * 300}", "too long", id="long-name"),
        ("--erbench-resume", "add --erbench-json"),
        ("--erbench-complexity=90-", "complexity"),
        ("-k nothing", "left none of the 3 cases"),
        ("erbench::tiny::prodcut", "Did you mean 'product'"),
        ("erbench::tiny::sum::base", "cannot read the case"),
        ("erbench::tiny::sum::base-seed0[other]", "add it with --regressor"),
        ("-o erbench_seeds=two", "cannot read erbench_seeds"),
    ],
)
def test_misuse(project, options, message):
    project.write("telltale.py", TELLTALE)
    project.write("broken.py", "import no_such_package")
    project.write(
        "latex.toml",
        """
        [[equation]]
        id = "fraction"
        formula = '3 - \\frac{x}{1+y}'
        variables = { x = [1, 2], y = [1, 2] }
        """,
    )
    run = project.pytest(*BASE, "--regressor=telltale:fit", *options.split())
    assert run.status == 4
    assert message in run.output
    assert "pytest_erbench" not in run.output
    assert not (project.path / "fitted").exists()


def test_a_regressor_is_needed(project):
    run = project.pytest("--erbench")
    assert run.status == 4
    assert "--regressor=mymodule:MySR" in run.output


@pytest.mark.parametrize(
    ("options", "message"),
    [("-n1 -k nothing", "left none"), ("-n2 --regressor=telltale:ColdStart", "Error: no licence")],
)
@pytest.mark.slow
def test_misuse_that_only_a_worker_can_find_is_one_error(project, options, message):
    project.write("telltale.py", TELLTALE)
    run = project.pytest(*BASE, "--regressor=telltale:fit", *options.split())
    assert run.status == 4
    assert run.output.count(message) == 1
    assert not (project.path / "fitted").exists()


def test_help_explains_the_options_even_when_the_ini_turns_the_cases_on(project):
    project.write("pytest.ini", "[pytest]\nerbench = true")
    run = project.pytest("--help")
    assert run.status == 0
    assert "--erbench-min-recovery=RATE" in run.output


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="the native table came with pytest 9")
def test_the_native_toml_table_says_that_it_wants_a_list(project):
    project.write("pyproject.toml", '[tool.pytest]\nerbench_suite = "tiny.toml"')
    run = project.pytest("--erbench", "--regressor=linear")
    assert run.status == 4
    assert 'It takes a list, ["NAME_OR_FILE"]' in run.output
    assert run.output.count("pyproject.toml") == 1


@pytest.mark.parametrize("option", ["--regressor=sparse", "--erbench-min-recovery=0.5"])
def test_an_option_without_the_switch_is_refused_unless_it_is_a_default(project, option):
    project.write("test_own.py", "def test_own(): pass")
    run = project.pytest(option)
    assert (run.status, "without --erbench" in run.output) == (4, True)
    project.write("pytest.ini", f"[pytest]\naddopts = {option}\nerbench_baseline = base.json")
    assert project.pytest().status == 0
