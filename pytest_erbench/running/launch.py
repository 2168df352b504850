"""What a child is started with: its folder, its command line and its environment."""

from __future__ import annotations

import json
import os
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from ..errors import UsageError
from .child import checkout
from .child.command import split_command

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
    "JULIA_NUM_THREADS",
    "PYTHON_JULIACALL_THREADS",
)
_LONGEST_TEMP_PATH = 70  # the path of a socket must fit in about 100 bytes
_START = """\
import os, sys
if sys.version_info < (3, 8):
    sys.exit("Python 3.8 or later is needed, not " + sys.version)
if __name__ == "__main__":
    home = os.path.dirname(__file__)
    sys.path.insert(0, home)
    from pytest_erbench.running.child.supervisor import main
    main(home)
"""


def check_platform() -> None:
    if sys.platform == "win32":
        raise UsageError(
            "regressors cannot be run on Windows, since their limits need POSIX processes and "
            "signals. Use WSL, Linux or macOS. Judging formulas and building reports work here."
        )


def make_home() -> Path:
    """A private folder with links to our two packages, and none to the rest of our environment."""
    fits = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMP_PATH
    home = Path(tempfile.mkdtemp(prefix="erbench-", dir=None if fits else "/tmp"))
    for name in ("pytest_erbench", "erbench_adapters"):
        spec = find_spec(name)
        if spec is not None and spec.origin is not None:
            (home / name).symlink_to(Path(spec.origin).parent)
    (home / "erbench_child.py").write_text(_START)
    return home


def command_line(python: str | None, home: Path) -> list[str]:
    interpreter = [sys.executable] if python is None else split_command(python)
    return [*interpreter, "-u", str(home / "erbench_child.py")]


def environment(threads: int) -> dict[str, str]:
    variables = dict(os.environ)
    variables.pop("PYTEST_CURRENT_TEST", None)  # it names the equation
    variables.setdefault("PYTHONHASHSEED", "0")  # or the order of sets differs between children
    variables["PYTHONIOENCODING"] = "utf-8:backslashreplace"
    for name in _THREAD_VARIABLES:
        own = variables.get(name, "")
        if not (own.isdecimal() and 0 < int(own) < threads):
            variables[name] = str(threads)
    return variables


def loading_from(work_tree: str | Path, copy: str | Path, home: Path) -> dict[str, str]:
    """The variables that make the child, and each Python that it starts, load from the copy."""
    site = home / "site"
    site.mkdir()
    (site / "sitecustomize.py").symlink_to(checkout.__file__)
    return {
        checkout.VARIABLE: json.dumps([os.path.realpath(work_tree), os.path.realpath(copy)]),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")])),
    }
