"""`--erbench-against`, in real git repositories."""

import json
import os
import shutil
import signal
import subprocess
import sysconfig
from contextlib import closing

import pytest

from pytest_erbench.engine.earlier_code import EarlierCode
from pytest_erbench.errors import UsageError
from support.project import BASE
from support.running import eventually, write

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")

LUCKY = """
import random
from methods import search
def fit(X, y): return search(X, y) if random.random() < {luck} else "x0"
"""


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    command = ["git", *identity, "-c", "protocol.file.allow=always", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def commit(folder):
    git(folder, "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "A version", "--no-gpg-sign")


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_copy_is_the_commit_and_the_repository_is_untouched(project, tmp_path_factory):
    library = tmp_path_factory.mktemp("library")
    (library / "part.py").write_text("old part")
    commit(library)
    project.write(".gitattributes", "methods.py export-ignore")
    git(project.path, "init", "-q", "-b", "main")
    git(project.path, "submodule", "add", "-q", str(library), "vendor")
    commit(project.path)
    old = (project.path / "methods.py").read_text()
    project.write("methods.py", "staged")
    git(project.path, "add", "methods.py")
    project.write("vendor/part.py", "new part")
    before = snapshot(project.path)

    code = EarlierCode("main", project.path)
    assert (code.copy / "methods.py").read_text() == old
    assert (code.copy / "vendor/part.py").read_text() == "old part"
    code.close()
    assert not code.copy.exists()
    assert snapshot(project.path) == before


def test_a_shallow_clone_is_told_what_to_fetch_and_that_works(project, tmp_path_factory):
    commit(project.path)
    git(project.path, "switch", "-qc", "feature")
    clone = tmp_path_factory.mktemp("clone")
    git(clone, "clone", "-q", "--depth=1", project.path.as_uri(), ".")
    with pytest.raises(UsageError, match="shallow, and does not have main") as refusal:
        EarlierCode("main", clone)
    git(clone, *str(refusal.value).split("`")[1].split()[1:])
    EarlierCode("main", clone).close()


def test_an_unknown_ref_or_no_repository_is_named(project):
    with pytest.raises(UsageError, match="needs the method's git repository"):
        EarlierCode("main", project.path)
    commit(project.path)
    for ref, message in (("mian", "Did you mean 'main'"), ("--all", "has no commit")):
        with pytest.raises(UsageError, match=message):
            EarlierCode(ref, project.path)


READS = """
import pathlib
HERE = pathlib.Path(__file__).parent
def fit(X, y, weights=HERE / "weights.txt"):
    import helper
    with open(HERE / "calls.log", "a") as log:
        log.write("fit")
    return helper.search(X, y) if pathlib.Path(weights).read_text() == "good" else "x0"
"""


@pytest.fixture
def reader(project):
    project.write("reads.py", READS)
    project.write("helper.py", "from methods import search")
    project.write("weights.txt", "good")
    project.write("bad.txt", "bad")
    project.write("calls.log", "")
    return project


def against(project, *options):
    """The exit code, and how many cases the old side and the new one recovered."""
    gate = ("--erbench-against=main", "--erbench-seeds=2", "--erbench-json=results.json")
    done = project.pytest(*BASE, *gate, *options)
    assert done.status != 4, done.output
    found = ["@main" in case["regressor"] for case in project.cases() if case["recovered"]]
    return done.status, found.count(True), found.count(False)


@pytest.mark.slow
def test_the_old_side_gets_what_git_ignores(reader):
    reader.write(".gitignore", "weights.txt\nhelper.py\n*.log")
    commit(reader.path)
    reader.write("reads.py", READS.replace("good", "better"))
    assert against(reader, "--regressor=reads:fit") == (1, 6, 0)
    assert (reader.path / "calls.log").read_text() == "fit" * 6


def test_a_file_that_the_change_takes_out_of_a_filter_is_still_filtered(reader):
    git(reader.path, "init", "-q", "-b", "main")
    for way in ("clean", "smudge"):
        git(reader.path, "config", f"filter.store.{way}", "tr a-z n-za-m")
    reader.write(".gitattributes", "weights.txt filter=store")
    commit(reader.path)
    reader.write(".gitattributes", "")
    with closing(EarlierCode("main", reader.path)) as code:
        assert (code.copy / "weights.txt").read_text() == "good"


@pytest.mark.slow
def test_a_full_path_in_a_parameter_leads_to_the_old_file(reader):
    commit(reader.path)
    weights = reader.write("weights.txt", "bad")
    assert against(reader, "--regressor=reads:fit", f"--regressor-param=weights={weights}") == (
        1,
        6,
        0,
    )


def test_a_changed_file_that_both_sides_open_in_a_fit_is_named(reader):
    reader.write(
        "reads.py", READS.replace('HERE / "weights.txt"', repr(str(reader.path / "weights.txt")))
    )
    commit(reader.path)
    reader.write("weights.txt", "bad")
    against(reader, "--regressor=reads:fit")
    assert reader.results()["environment"]["shared_files"] == {"reads:fit": ["weights.txt"]}


@pytest.mark.parametrize(
    "setting", ["regressor_param = weights={}", "addopts = --regressor-param=weights={}"]
)
@pytest.mark.slow
def test_the_old_side_is_set_up_by_its_own_ini_file(reader, setting):
    ini = "[pytest]\nregressor = reads:fit\n" + setting
    reader.write("pytest.ini", ini.format(reader.path / "weights.txt"))
    commit(reader.path)
    reader.write("pytest.ini", ini.format(reader.path / "bad.txt"))
    assert against(reader) == (1, 6, 0)


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
@pytest.mark.slow
def test_an_extension_that_is_built_in_place_serves_until_its_sources_change(project):
    source = """
        #include <Python.h>
        static PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast"};
        PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }
        """
    method = """
        try:
            import fast
            from methods import search as fit
        except ImportError:
            from methods import product as fit
        """
    project.write("src/core.c", source)
    project.write("src/limits.pxd", "")
    project.write("built.py", method)
    project.write(".gitignore", "*.so\nresults.json*\n")
    build = ["cc", "-shared", "-fPIC", "-I", sysconfig.get_path("include"), "-o", "fast.so"]
    subprocess.run([*build, "src/core.c"], cwd=project.path, check=True)
    commit(project.path)
    project.write("README.md", "Faster")
    project.write("built.py", method + "# tidied")
    assert against(project, "--regressor=built:fit") == (0, 6, 6)
    project.write("src/limits.pxd", "changed")
    done = project.grade("built:fit", "--erbench-against=main")
    assert (done.status, "src/limits.pxd has changed since main" in done.output) == (4, True)


@pytest.mark.slow
def test_an_installed_copy_of_changed_code_is_refused(project, monkeypatch, tmp_path_factory):
    project.write("src/mysr/__init__.py", "old")
    project.write("wrapper.py", "from mysr import fit")
    commit(project.path)
    project.write("src/mysr/__init__.py", "new")
    site = tmp_path_factory.mktemp("env") / "site-packages"
    write(site / "mysr/__init__.py", "def fit(X, y): return 'x0'")
    write(site / "mysr-1.dist-info/RECORD", "mysr/__init__.py,,")
    write(site / "mysr-1.dist-info/direct_url.json", json.dumps({"url": project.path.as_uri()}))
    monkeypatch.syspath_prepend(site)
    done = project.grade("wrapper:fit", "--erbench-against=main")
    assert (done.status, "src/mysr/__init__.py has changed" in done.output) == (4, True)


@pytest.mark.slow
def test_sigterm_removes_the_copy(project, tmp_path_factory):
    project.write("waits.py", "import time\ndef fit(X, y, mark): open(mark, 'w'); time.sleep(600)")
    commit(project.path)
    temporary = tmp_path_factory.mktemp("tmp")
    options = ("--regressor=waits:fit", f"--regressor-param=mark={project.path / 'started'}")
    variables = os.environ | {"TMPDIR": str(temporary)}
    with project.spawn(*BASE, *options, "--erbench-against=main", env=variables) as process:
        project.wait_for("started")
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert eventually(lambda: not list(temporary.iterdir()))


def test_the_command_that_the_gate_advises_keeps_a_tag_that_ends_like_a_number(reader):
    commit(reader.path)
    git(reader.path, "tag", "v1.0")
    reader.write("weights.txt", "bad")
    done = reader.pytest(*BASE, "--regressor=reads:fit", "--erbench-against=v1.0")
    assert "--erbench-against=v1.0" in done.output.split()


def test_a_regressor_from_outside_the_repository_is_refused(project):
    commit(project.path)
    done = project.pytest(*BASE, "--regressor=linear", "--erbench-against=main")
    assert (done.status, "would compare linear with itself" in done.output) == (4, True)


@pytest.mark.slow
def test_a_regression_in_a_src_layout_fails_and_the_stored_verdict_says_so(project, monkeypatch):
    project.write("src/mysr/__init__.py", "from .search import search")
    shutil.move(project.path / "methods.py", project.path / "src/mysr/search.py")
    commit(project.path)
    project.write("src/mysr/search.py", "def search(X, y): return 'x0*x1'")
    monkeypatch.syspath_prepend(project.path / "src")  # as an editable install does
    done = project.grade("mysr:search", "--erbench-against=main", "--erbench-seeds=3")
    assert done.status == 1, done.output
    assert "from always to never recovering I.1, sum" in project.results()["gate"]["lines"][0]
    assert "Against the code at main, which passed 9/9" in done.output
    assert sum(case["regressor"] == "mysr:search@main" for case in project.cases()) == 9


@pytest.mark.slow
def test_a_random_method_on_two_workers_passes_a_refactoring_and_fails_a_regression(project):
    def gate(luck, comment=""):
        project.write("lucky.py", LUCKY.format(luck=luck) + comment)
        options = ("--erbench-against=main", "--erbench-budget=60", "-n2")
        return project.grade("lucky:fit", *options)

    project.write("lucky.py", LUCKY.format(luck=0.9))
    commit(project.path)
    refactored = gate(0.9, "TIDY = True")
    assert refactored.status == 0, refactored.output
    broken = gate(0.1)
    assert broken.status == 1, broken.output
    assert len(project.cases()) < 60
