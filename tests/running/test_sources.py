"""The digest of a method's code, and loading that code from a copy of the work tree."""

import shutil
import sys
import venv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from pytest_erbench.errors import UsageError
from pytest_erbench.running.child.sources import Sources
from pytest_erbench.running.runner import Limits, Runner
from pytest_erbench.running.specs import resolve_regressors
from support.running import (
    forget_imports,  # noqa: F401
    problem,
    runner_for,
    write,
)

FILES = {
    "mine.py": """
        import json, numpy
        def fit(X, y):
            from lib import (  # late
                search as s,
            )
            return s.LAW
        """,
    "lib/__init__.py": "",
    "lib/search.py": "import os; from .deep.law import LAW\n__import__('extra')",
    "lib/deep/law.py": "from .. import limits\nLAW = 'x0'",
    "lib/limits.py": "",
    "extra.py": "",
    "fit.sh": '. "$(dirname "$0")/helper.sh"',
    "helper.sh": "echo x0",
    "lib/unused.py": "",
    "test_other.py": "import mine",
    "calls.log": "",
}
PYTHON_FILES = list(FILES)[:6]


def make_project(folder):
    for name, text in FILES.items():
        write(folder / name, text)
    return folder


@pytest.mark.parametrize(
    ("spec", "files"),
    [
        ("mine:fit", PYTHON_FILES),
        ("mine.py:fit", PYTHON_FILES),
        (f"cmd:{sys.executable} mine.py {{csv}}", PYTHON_FILES),
        ("cmd:sh fit.sh --log=calls.log", ["fit.sh", "helper.sh"]),
    ],
    ids=["module", "file", "python script", "shell script"],
)
def test_the_files_are_the_methods_own_with_every_helper(tmp_path, spec, files):
    with runner_for(spec, make_project(tmp_path), in_process=True) as runner:
        assert runner.load().files == tuple(sorted(str(tmp_path / name) for name in files))


def test_the_digest_follows_the_code_and_not_its_place(tmp_path):
    def digest(folder):
        sources = Sources()
        sources.add_file(str(folder / "mine.py"))
        return sources.summary()[0]

    here, there = make_project(tmp_path / "here"), make_project(tmp_path / "there")
    (there / "mine.py").write_bytes((here / "mine.py").read_bytes().replace(b"\n", b"\r\n"))
    write(there / "lib/unused.py", "changed = True")
    assert digest(here) == digest(there)
    write(there / "lib/limits.py", "changed = True")
    assert digest(here) != digest(there)


def test_an_inner_regressor_is_part_of_the_source(tmp_path):
    source = """
        from pytest_erbench.adapting import Regressor
        def build():
            return Regressor("mine:fit").build(0, 1).estimator
        """
    write(make_project(tmp_path) / "outer.py", source)
    with runner_for("outer:build", tmp_path, in_process=True) as runner:
        assert str(tmp_path / "lib/limits.py") in runner.load().files


FINDER = """
    import importlib.util, sys
    class Finder:
        @staticmethod
        def find_spec(name, path, target=None):
            if name == "hooked":
                return importlib.util.spec_from_file_location(name, {file!r})
    sys.meta_path.append(Finder)
    """
LAYOUTS = ["flat", "pathed.law", "hooked.law", "linked.law", "spaced.law"]


@pytest.fixture
def trees(tmp_path):
    """A work tree whose environment has an editable install of each kind, and an older copy."""
    work, old = tmp_path / "work", tmp_path / "old"
    for root, law in ((work, "new"), (old, "old")):
        for name in ["flat", "src/pathed/law", "a/hooked/law", "b/linked/law", "src/spaced/law"]:
            write(root / f"{name}.py", f"LAW = {law!r}")
        for package in ("src/pathed", "a/hooked", "b/linked"):
            write(root / package / "__init__.py", "")
        names = " + ' ' + ".join(f"{name}.LAW" for name in [*LAYOUTS, "installed"])
        method = f"import {', '.join(LAYOUTS)}, installed, pathed._version\nLAWS = {names}\n"
        write(root / "mine.py", method + "def fit(X, y): return LAWS")
        write(root / "script.py", "from mine import LAWS\nprint(LAWS)")
    write(work / "src/pathed/_version.py", "")
    venv.create(work / ".venv", symlinks=True)
    (packages,) = (work / ".venv").glob("lib/*/site-packages")
    for folder in Path(np.__file__).parent.parent.glob("numpy*"):
        (packages / folder.name).symlink_to(folder)
    write(packages / "installed.py", "LAW = 'installed'")
    write(packages / "hook.py", FINDER.format(file=str(work / "a/hooked/__init__.py")))
    write(packages / "editable.pth", f"{work / 'src'}\n{work / 'build'}\nimport hook\n")
    (work / "build/linked").mkdir(parents=True)
    for file in (work / "b/linked").iterdir():
        (work / "build/linked" / file.name).symlink_to(file)
    return work, old


def old_side(trees, spec):
    (resolved,) = resolve_regressors([spec], [], [".venv/bin/python"])
    return Runner(replace(resolved, checkout=trees), Limits(), trees[0])


@pytest.mark.parametrize(
    "spec", ["mine:fit", "{work}/mine.py:fit", "cmd:.venv/bin/python script.py"]
)
def test_every_layout_is_loaded_from_the_copy(trees, spec):
    work, old = trees
    with old_side(trees, spec.format(work=work)) as runner:
        files = runner.load().files
        assert runner.fit(problem()).formula == "old old old old old installed"
    assert str(old / "a/hooked/law.py") in files
    assert all(file.startswith(str(old)) for file in files)
    assert not list(work.glob("*/*/__pycache__/law*"))


@pytest.mark.parametrize(
    ("spec", "missing"), [("mine:fit", "a/hooked"), ("cmd:sh added.sh", "added.sh")]
)
def test_what_the_copy_lacks_is_never_taken_from_the_work_tree(trees, spec, missing):
    work, old = trees
    write(work / "added.sh", "echo x0")
    shutil.rmtree(old / "a")
    with pytest.raises(UsageError, match=f"{missing}.* is in the work tree, but not in the"):
        old_side(trees, spec).load()
