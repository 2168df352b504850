"""Cases are ordinary pytest items."""

import shlex
import xml.etree.ElementTree as ET

import pytest

from support.project import BASE

PRODUCT = (*BASE, "--regressor=methods:product")
OWN_TEST = "def test_own():\n    pass\n"


def collected(run):
    return [line for line in run.output.splitlines() if "::" in line]


def test_the_default_run_is_smoke_under_the_quick_axes(project):
    run = project.pytest("--erbench", "--regressor=linear", "--collect-only", "-q")
    assert run.status == 0
    assert len(collected(run)) == 72
    assert "erbench::smoke::kinetic-energy::noise-0.01-seed0[linear]" in collected(run)


def test_the_users_tests_run_only_when_a_path_is_given(project):
    project.write("test_own.py", OWN_TEST)
    assert "3 passed in" in project.grade("methods:search").last_line
    assert "4 passed in" in project.grade("methods:search", "test_own.py").last_line
    marked = project.grade("methods:search", "test_own.py", "-m", "erbench")
    assert "3 passed, 1 deselected" in marked.last_line


def test_without_the_flag_nothing_changes_and_nothing_heavy_is_imported(project):
    project.write(
        "test_own.py",
        """
        import sys
        def test_own():
            assert "pytest_erbench.plugin" in sys.modules
            assert not {"numpy", "sympy", "flint"} & set(sys.modules)
        """,
    )
    run = project.run("-q", "-o", "erbench_regressor=nothing")
    assert run.status == 0
    assert "erbench" not in run.output


def test_keywords_select(project):
    run = project.pytest(
        *PRODUCT, "--erbench-axis=noise", "-k", "I.1 and noise-0.01", "--collect-only", "-q"
    )
    assert collected(run) == ["erbench::tiny::I.1::noise-0.01-seed0[methods:product]"]


def test_last_failed_runs_the_misses_and_keeps_the_full_results(project):
    assert "2 failed, 1 passed" in project.grade("methods:product").last_line
    assert "2 failed, 1 deselected" in project.grade("methods:product", "--lf").last_line
    assert len(project.cases()) == 3


def test_exitfirst_stops_at_the_first_miss(project):
    run = project.grade("methods:product", "-x")
    assert (run.status, len(project.cases())) == (1, 2)
    assert project.results()["summary"]["complete"] is False


@pytest.mark.parametrize(
    ("node_id", "count"),
    [
        ("erbench::tiny::I.1::samples-33+noise-0.5-seed7[methods:product]", 1),
        ("../erbench::tiny::sum::base-seed0", 1),
        ("erbench::tiny::sum", 1),
        ("erbench::tiny", 3),
        ("erbench::gate", 3),
    ],
)
def test_a_pasted_id_selects(project, node_id, count):
    ids = collected(project.pytest(*PRODUCT, node_id, "--collect-only", "-q"))
    assert len(ids) == count
    assert count == 3 or ids[0].startswith(node_id.removeprefix("../"))


def test_a_pasted_id_brings_its_shipped_suite(project):
    node_id = "erbench::nguyen::nguyen-1::base-seed0[linear]"
    run = project.pytest("--erbench", "--regressor=linear", node_id, "--collect-only", "-q")
    assert collected(run) == [node_id]


def test_the_replay_command_gives_the_same_case_and_leaves_the_inis_files_alone(project):
    project.write("pytest.ini", "[pytest]\nerbench_json = kept.json\nerbench_sample = 1")
    options = ("--regressor-param=formula=x0 - x1", "--erbench-seed=3", "--erbench-sample=3")
    run = project.grade("my label=methods:fixed", *options, "--erbench-axis=dimension=2")
    command = [line for line in run.output.splitlines() if "replay:" in line][-1]
    words = shlex.split(command)[2:]
    assert project.pytest(*words, "--erbench-json=again.json").status == 1
    (again,) = project.verdicts("again.json")
    assert again in project.verdicts()
    assert again["condition"] == {"dimension": 2}
    assert project.pytest(*words).status == 1
    assert not (project.path / "kept.json").exists()


def test_junit_has_every_case_and_keeps_hostile_text_as_text(project):
    formula = "--regressor-param=formula='</failure>\\x1b[2J\\x00\\udc80'"
    run = project.grade("methods:fixed", formula, "--junitxml=junit.xml")
    assert "\x1b" not in run.output
    cases = ET.parse(project.path / "junit.xml").findall(".//testcase")
    assert len(cases) == 3
    assert "</failure>\\x1b[2J" in cases[0].find("failure").text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "pytest.ini",
            "[pytest]\nerbench = true\nerbench_regressor = methods:search\nerbench_seeds = 2\n"
            "erbench_suite = tiny.toml\nerbench_axis = none\nerbench_json = results.json",
        ),
        (
            "pyproject.toml",
            '[tool.pytest.ini_options]\nerbench = true\nregressor = "methods:search"\n'
            'erbench_seeds = 2\nerbench_suite = ["tiny.toml"]\nerbench_axis = "none"\n'
            'erbench_json = "results.json"',
        ),
    ],
    ids=["ini", "toml"],
)
def test_ini_twins_work_from_a_subfolder_and_yield_to_the_command_line(project, name, text):
    project.write(name, text)
    project.write("sub/notes.txt", "")
    assert "6 passed" in project.pytest(folder="sub").last_line
    assert len(project.cases()) == 6
    assert "3 passed" in project.pytest("--erbench-seeds=1").last_line


def test_a_conftest_adds_an_axis_and_a_regressor(project):
    project.write(
        "conftest.py",
        """
        from pytest_erbench import Axis

        def pytest_erbench_axes():
            return [Axis("swap", ["all"], lambda X, y, level, rng: (X[:, ::-1], y))]

        def pytest_erbench_regressors():
            return {"mine": "methods:search"}
        """,
    )
    project.grade("mine", "--erbench-axis=swap")
    missed = [case["id"] for case in project.cases() if not case["passed"]]
    assert missed == ["erbench::tiny::I.1::swap-all-seed0[mine]"]


def test_protocols_replace_the_default_axes(project):
    options = ("--erbench", "--erbench-suite=tiny.toml", "--regressor=linear", "--co", "-q")
    ids = collected(project.pytest(*options, "--erbench-protocol=srbench", "-k", "sum"))
    names = [node_id.split("::")[3].partition("-seed")[0] for node_id in ids]
    assert names == ["base", "noise-0.001", "noise-0.01", "noise-0.1"]
    assert len(collected(project.pytest(*options, "--erbench-protocol=erbench"))) == 9


def replays(run):
    return [shlex.split(line)[2:] for line in run.output.splitlines() if "replay:" in line]


def test_replay_commands_hold_against_the_ini_and_from_a_subfolder(project):
    project.write(
        "pytest.ini",
        """
        [pytest]
        erbench_regressor =
            one=methods:fixed
            two=methods:product
        erbench_regressor_param = one.formula=x0
        erbench_suite = tiny.toml
        erbench_seed = 3
        """,
    )
    project.write("sub/notes.txt", "")
    options = ("--erbench-seed=0", "--erbench-axis=none", "-k", "sum", "--erbench-json=all.json")
    commands = replays(project.pytest("--erbench", *options, folder="sub"))
    for words, record in zip(commands, project.verdicts("sub/all.json"), strict=True):
        assert project.pytest(*words, "--erbench-json=one.json", folder="sub").status == 1
        assert project.verdicts("sub/one.json") == [record]


def test_a_replay_keeps_the_protocols_own_rule(project):
    options = ("--erbench-suite=core15", "--erbench-sample=1", "--erbench-protocol=hypatiax")
    run = project.pytest(
        "--erbench", "--regressor=methods:fixed", "--regressor-param=formula='0'", *options, "-x"
    )
    project.pytest(*replays(run)[0], "--erbench-json=results.json")
    assert project.cases()[0]["rule"].startswith("r2:")


def test_deselect_takes_an_id_as_it_is_printed_in_a_subfolder(project):
    run = project.pytest(*PRODUCT, "--deselect=../erbench::tiny::sum::", "--collect-only", "-q")
    assert len(collected(run)) == 2


def test_a_skip_mark_leaves_a_case_out_and_says_so(project):
    project.write(
        "conftest.py", "def pytest_collection_modifyitems(items): items[0].add_marker('skip')"
    )
    run = project.grade("methods:search", "--erbench-min-recovery=1")
    assert run.status == 0
    assert "Only 2 of the 3 cases" in run.output


def test_what_stepwise_picked_never_passes_the_gate(project):
    project.grade("methods:product", "--sw")
    run = project.grade("methods:product", "--sw", "--erbench-min-recovery=0")
    assert run.status == 1
    assert "the run is incomplete" in run.output
