"""Loading a method from a copy of the work tree."""

import shutil
import venv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from pytest_erbench.errors import UsageError
from pytest_erbench.running.arguments import resolve_regressors
from pytest_erbench.running.runner import Limits, Runner
from support.running import (
    forget_imports,  # noqa: F401
    problem,
    write,
)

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
        method = f"import {', '.join(LAYOUTS)}, installed\nLAWS = {names}\n"
        write(root / "mine.py", method + "def fit(X, y): return LAWS")
        write(root / "script.py", "from mine import LAWS\nprint(LAWS)")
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
@pytest.mark.slow
def test_every_layout_is_loaded_from_the_copy(trees, spec):
    work, old = trees
    with old_side(trees, spec.format(work=work)) as runner:
        assert runner.fit(problem()).formula == "old old old old old installed"
    assert "a/hooked/law.py" in runner.files.digests
    assert all((old / name).is_relative_to(old) for name in runner.files.digests)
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
