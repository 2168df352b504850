"""Every kind of damage against every way to gate. No damaged method is green, and no sound one red.

A seeded sample of the pairs is quick, and the rest are `slow`.
"""

import configparser
import contextlib
import itertools
import random
import shutil
import subprocess
import sysconfig
from collections.abc import Callable
from typing import NamedTuple

import pytest

import pytest_erbench as erbench
from pytest_erbench.cli.main import main
from support.gating import commit
from support.project import Project, isolated_imports

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")

METHOD = """
import json, os, pathlib, time
import numpy as np

HERE = pathlib.Path(__file__).parent
try:
    from kernel import HIGHEST
except ImportError:
    HIGHEST = 3

class Method:
    def __init__(self, random_state, max_evaluations=100, highest=3, weights=HERE / "weights.json"):
        self.rng, self.evaluations_ = np.random.default_rng(random_state), max_evaluations
        self.highest, self.weights = highest, pathlib.Path(weights)

    def fit(self, X, y):
        highest = min(HIGHEST, self.highest, json.loads(self.weights.read_text()))
        powers = np.linalg.lstsq(np.log(X), np.log(y), rcond=None)[0].round().clip(0, highest)
        self.formula = "*".join(f"x{i}**{power:g}" for i, power in enumerate(powers))
        pass  # the change

    def expression(self):
        return self.formula
"""
INI = """
[pytest]
regressor = sr:Method
erbench_suite = laws.toml
erbench_axis = none
erbench_seeds = 2
"""
KERNEL = """
#include <Python.h>
static struct PyModuleDef kernel = {{PyModuleDef_HEAD_INIT, "kernel"}};
PyMODINIT_FUNC PyInit_kernel(void) {{
    PyObject *module = PyModule_Create(&kernel);
    PyModule_AddIntConstant(module, "HIGHEST", {highest});
    return module;
}}
"""
AXIS = """
from pytest_erbench import Axis

def shift(X, y, level, rng):
    return X, y * {factor}

def pytest_erbench_axes():
    return [Axis("mine", [1], shift)]
"""
LAWS = list(itertools.product((1, 2, 3), repeat=2))
BASELINE = "--erbench-baseline=baseline.json"
REF = "--erbench-against=main"
ONLY_CLEAN = "if not np.allclose(np.prod(X**powers, axis=1), y): self.formula = 'x0'"
MOSTLY = "if powers.max() > 1: "


def write_suite(project, laws=LAWS, widened=()):
    project.write(
        "laws.toml",
        "".join(
            f'[[equation]]\nid = "law{i}{j}"\nformula = "a**{i}*b**{j}"\n'
            f"variables = {{ a = [1, {9 if (i, j) in widened else 5}], b = [1, 5] }}\n"
            for i, j in laws
        ),
    )


def code(project, line):
    project.write("sr.py", METHOD.replace("pass  # the change", line))


def ini(project, *lines, start=INI):
    project.write("pytest.ini", "\n".join([start, *lines]))


def accept(project):
    """Make what is in the work tree the earlier version."""
    done = project.pytest("--erbench", BASELINE, "--erbench-force-update")
    assert done.status == 0, done.output
    commit(project.path)


def build(project, highest):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    project.write("kernel.cxx", KERNEL.format(highest=highest))
    include = f"-I{sysconfig.get_path('include')}"
    command = ["cc", "-shared", "-fPIC", include, "-xc", "kernel.cxx", "-o", "kernel.so"]
    subprocess.run(command, cwd=project.path, check=True)


# What a change does to the repository.


def hangs(project):
    code(project, "time.sleep(60)")
    ini(project, "erbench_timeout = 0.2")


def weights_by_full_path(project):
    ini(project, f"regressor_param = weights={project.path / 'weights.json'}")
    commit(project.path)
    project.write("weights.json", "1")


def weights_by_hard_coded_path(project):
    path = f"pathlib.Path({str(project.path)!r})"
    project.write("sr.py", METHOD.replace("pathlib.Path(__file__).parent", path))
    commit(project.path)
    project.write("weights.json", "1")


def ignore_weights(project):
    subprocess.run(["git", "rm", "-q", "--cached", "weights.json"], cwd=project.path, check=True)
    project.write(".gitignore", "weights.json\n__pycache__")
    commit(project.path)


def wrong_with_ignored_weights(project):
    ignore_weights(project)
    code(project, MOSTLY + "self.formula = 'x0'")


def with_extension(highest):
    def change(project):
        build(project, 3)
        commit(project.path)
        build(project, highest)

    return change


def errors_on_both_sides(project):
    code(project, "raise RuntimeError('no licence')")
    accept(project)


def edited_ranges(project):
    write_suite(project, widened=LAWS[2:])
    code(project, "assert X.max() <= 5")


def deleted_laws(project):
    write_suite(project, LAWS[:1])
    project.write("weights.json", "1")


def more_evaluations(project):
    ini(project, "regressor_param = max_evaluations=1000")
    code(project, "if self.evaluations_ < 1000: self.formula = 'x0'")


def overspends(project):
    ini(project, "erbench_evaluations = 100")
    code(project, "self.evaluations_ = 100_000")


def only_under_noise(project):
    ini(project, start=INI.replace("= none", "= noise=0.001"))
    accept(project)
    code(project, ONLY_CLEAN)


def dropped_axis(project):
    only_under_noise(project)
    ini(project)


def edited_axis(project):
    project.write("conftest.py", AXIS.format(factor=1.001))
    ini(project, start=INI.replace("= none", "= mine"))
    accept(project)
    project.write("conftest.py", AXIS.format(factor=1))
    code(project, ONLY_CLEAN)


def improved(project):
    project.write("weights.json", "2")
    accept(project)
    project.write("weights.json", "3")


def reseeded(project):
    code(project, "if self.rng.random() < 0.1: self.formula = 'x0'")
    accept(project)
    code(project, "if self.rng.random() > 0.9: self.formula = 'x0'")


class Change(NamedTuple):
    make: Callable
    is_sound: bool = False
    unseen_by: tuple[str, ...] = ()
    """The kinds of gate that have nothing to see it by."""


def line(text):
    return lambda project: code(project, text)


CHANGES = {
    "nothing": Change(lambda project: None, is_sound=True),
    "a refactoring": Change(line("del powers"), is_sound=True),
    "an improvement": Change(improved, is_sound=True),
    "other luck": Change(reseeded, is_sound=True, unseen_by=("strict", "floor")),
    "ignored weights": Change(ignore_weights, is_sound=True),
    "the same extension": Change(with_extension(3), is_sound=True),
    "a new law": Change(lambda project: write_suite(project, [*LAWS, (1, 0)]), is_sound=True),
    "wrong answers": Change(line(MOSTLY + "self.formula = 'x0'")),
    "half are wrong": Change(line("if powers.max() > 2: self.formula = 'x0'")),
    "unreadable answers": Change(line(MOSTLY + "self.formula = 'x0 +* ('")),
    "errors": Change(line("raise ValueError('shapes')")),
    "a bug in one law": Change(line("if powers.min() == 3: X[:, 2]")),
    "hangs": Change(hangs),
    "unsupported": Change(line("raise NotImplementedError")),
    "weights": Change(lambda project: project.write("weights.json", "1")),
    "weights by full path": Change(weights_by_full_path),
    "weights by hard-coded path": Change(weights_by_hard_coded_path),
    "wrong, with ignored weights": Change(wrong_with_ignored_weights),
    "a parameter": Change(lambda project: ini(project, "regressor_param = highest=1")),
    "the extension": Change(with_extension(1)),
    "errors on both sides": Change(errors_on_both_sides),
    "edited ranges": Change(edited_ranges),
    "deleted laws": Change(deleted_laws, unseen_by=("ref", "floor", "part")),
    "more evaluations": Change(more_evaluations, unseen_by=("floor",)),
    "overspending": Change(overspends),
    "only under noise": Change(only_under_noise),
    "a dropped axis": Change(dropped_axis, unseen_by=("ref", "floor", "part")),
    "an edited axis": Change(edited_axis, unseen_by=("ref", "floor", "run")),
}


# The ways to gate. Each returns an exit code and what was printed.


def with_pytest(*options):
    def gate(project):
        done = project.pytest("--erbench", *options)
        return done.status, done.output

    return gate


def in_shards(shard_option, *merge_options):
    def gate(project):
        for part in "12":
            files = (f"--erbench-shard={part}/2", f"--erbench-json={part}.json")
            project.pytest("--erbench", shard_option, *files)
        with contextlib.chdir(project.path):
            return main(["merge", "1.json", "2.json", *merge_options]), ""

    return gate


def from_python(project):
    parser = configparser.ConfigParser()
    parser.read(project.path / "pytest.ini")
    options = {key.removeprefix("erbench_"): text for key, text in parser["pytest"].items()}
    numbers = {"seeds": int, "evaluations": int, "timeout": float}
    options = {key: numbers.get(key, str)(text) for key, text in options.items()}
    with contextlib.chdir(project.path):
        results = erbench.run(baseline="baseline.json", progress=False, **options)
    assert (results.verdict == "passed") is bool(results)
    return int(not results), repr(results)


def resumed(project):
    """The results file of the earlier version is still there."""
    shutil.copy(project.path / "baseline.json", project.path / "results.json")
    options = (BASELINE, "--erbench-json=results.json", "--erbench-resume")
    status, output = with_pytest(*options)(project)
    # A user does as a refusal says.
    return with_pytest(*options[:2])(project) if status == 4 else (status, output)


def last_failed(project):
    with_pytest(BASELINE, "-x")(project)
    return with_pytest(BASELINE, "--lf")(project)


class Way(NamedTuple):
    gate: Callable
    kinds: tuple[str, ...] = ()


WAYS = {
    "baseline": Way(with_pytest(BASELINE)),
    "strict": Way(with_pytest(BASELINE, "--erbench-gate=strict"), ("strict",)),
    "budget in fits": Way(with_pytest(BASELINE, "--erbench-budget=9")),
    "budget in time": Way(with_pytest(BASELINE, "--erbench-budget=5m")),
    "two workers": Way(with_pytest(BASELINE, "--erbench-budget=20", "-n2")),
    "shards": Way(in_shards("--erbench-min-recovery=0", "--baseline=baseline.json")),
    "run": Way(from_python, ("run",)),
    "ref": Way(with_pytest(REF), ("ref",)),
    "ref in a budget": Way(with_pytest(REF, BASELINE, "--erbench-budget=40"), ("ref",)),
    "ref in shards": Way(in_shards(REF), ("ref",)),
    "resumed": Way(resumed),
    "-k": Way(with_pytest(BASELINE, "-k", "law3 or law11"), ("part",)),
    "-x, then --lf": Way(last_failed),
    "beside another": Way(with_pytest(BASELINE, "--regressor=sr:Method", "--regressor=linear")),
    "min-recovery": Way(with_pytest("--erbench-min-recovery=0.95"), ("floor",)),
}


def crossings():
    rng = random.Random(0)
    for way, (_, kinds) in WAYS.items():
        for name, change in CHANGES.items():
            draw = rng.random()
            if not set(change.unseen_by) & set(kinds):
                yield pytest.param(name, way, marks=() if draw < 0.02 else pytest.mark.slow)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("repository"))
    project.write("sr.py", METHOD)
    project.write("weights.json", "3")
    project.write(".gitignore", "*.so\n__pycache__")
    write_suite(project)
    ini(project)
    with isolated_imports(project.path):
        accept(project)
    return project.path


@pytest.mark.parametrize(("change", "way"), list(crossings()))
def test_only_a_sound_change_is_green(project, repository, change, way):
    shutil.copytree(repository, project.path, dirs_exist_ok=True)
    CHANGES[change].make(project)
    status, output = WAYS[way].gate(project)
    assert status in ((0,) if CHANGES[change].is_sound else (1, 4)), output


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("time.sleep(60)", ("--erbench-budget=5s", "--erbench-timeout=2")),
        ("time.sleep(60)", ("--erbench-budget=4", "--erbench-timeout=0.2")),
        ("time.sleep(3); self.formula = 'x0'", ("--erbench-budget=5s",)),
        ("raise NotImplementedError", ("--erbench-budget=3",)),
        ("os._exit(0)", ("--erbench-budget=3",)),
        ("self.formula = None", ()),
        ("self.formula = 'x0'", ("--erbench-json=results.json", "--erbench-force-resume")),
        ("self.formula = 'x0'", ("--erbench-perturb=14",)),
        ("self.formula = 'x0'", ("--erbench-sample=1",)),
        ("self.formula = 'x0'", ("--erbench-shard=1/9",)),
        ("self.formula = 'x0'", ("--erbench-min-recovery=0",)),
        ("self.formula = 'x0'", ("--erbench-update-baseline",)),
    ],
)
def test_a_short_or_odd_run_hides_no_broken_method(project, repository, line, options):
    shutil.copytree(repository, project.path, dirs_exist_ok=True)
    shutil.copy(project.path / "baseline.json", project.path / "results.json")
    code(project, line)
    status, output = with_pytest(BASELINE, *options)(project)
    assert status == (4 if "--erbench-update-baseline" in options else 1), output


@pytest.mark.slow
def test_a_ref_that_has_moved_on_is_pointed_out(project, repository):
    shutil.copytree(repository, project.path, dirs_exist_ok=True)
    commit(project.path)
    subprocess.run(["git", "switch", "-qd", "main^"], cwd=project.path, check=True)
    status, output = with_pytest(REF, "--erbench-sample=1")(project)
    assert (status, "no ancestor" in output, "same on both sides" in output) == (0, True, True)


@pytest.mark.slow
def test_a_newly_built_extension_is_not_resumed_past(project, repository):
    shutil.copytree(repository, project.path, dirs_exist_ok=True)
    build(project, 1)
    assert resumed(project)[0] == 1
