"""`--erbench-against`, in real git repositories."""

import json
import shutil
import subprocess

import pytest

from pytest_erbench.engine.earlier_code import EarlierCode
from pytest_erbench.errors import UsageError
from support.project import BASE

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


@pytest.mark.parametrize(
    ("editable", "installed", "message"),
    [
        (False, "mysr/__init__.py", "installed from .* as a copy"),
        (True, "mysr/_core.so", "core.cpp has changed since main"),
    ],
)
def test_an_installed_build_that_both_sides_would_share_is_refused(
    project, monkeypatch, tmp_path_factory, editable, installed, message
):
    project.write("core.cpp", "old")
    commit(project.path)
    project.write("core.cpp", "new")
    site = tmp_path_factory.mktemp("site")
    origin = {"url": project.path.as_uri(), "dir_info": {"editable": editable}}
    files = {"METADATA": "Name: mysr", "RECORD": installed, "direct_url.json": json.dumps(origin)}
    for name, text in {
        installed: "",
        **{f"mysr-1.dist-info/{k}": v for k, v in files.items()},
    }.items():
        (site / name).parent.mkdir(exist_ok=True)
        (site / name).write_text(text)
    monkeypatch.syspath_prepend(site)
    code = EarlierCode("main", project.path)
    with pytest.raises(UsageError, match=message):
        code.check_apart("method", [code.copy / "methods.py"], [project.path / "methods.py"])
    code.close()


def test_a_regressor_from_outside_the_repository_is_refused(project):
    commit(project.path)
    done = project.pytest(*BASE, "--regressor=linear", "--erbench-against=main")
    assert (done.status, "would compare linear with itself" in done.output) == (4, True)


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
