"""Starting a child: its folder, its command line, its environment and its output."""

from __future__ import annotations

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from importlib.util import find_spec
from pathlib import Path

from .loaders import checkout
from .loaders.command import split_command
from .specs import RegressorSpec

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
_HEAD, _TAIL = 2_000, 6_000  # bytes of output that are kept
# What Python's report of a fatal signal says about the harness, and not about the regressor.
_HARNESS_LINES = re.compile(
    r'^  File ".*(?:pytest_erbench.running.|erbench_child.py|importlib).*", line \d+ in .*\n'
    r"|^Extension modules: .*\n",
    re.MULTILINE,
)

_START = """\
import importlib, importlib.util, os, sys
if sys.version_info < (3, 8):
    sys.exit("Python 3.8 or later is needed, not " + sys.version)
if __name__ == "__main__":
    if sys.argv[1] == "worker" and not importlib.util.find_spec("numpy"):
        sys.exit("NumPy is not installed for " + sys.executable + ". Install it there.")
    sys.path.insert(0, os.path.dirname(__file__))
    role = importlib.import_module("pytest_erbench.running.child." + sys.argv[1])
    role.main(__file__, sys.argv.pop())
"""
_PACKAGE = """\
import importlib.util, sys
spec = importlib.util.spec_from_file_location(__name__, {origin!a})
sys.modules[__name__] = package = importlib.util.module_from_spec(spec)
spec.loader.exec_module(package)
"""
_SITECUSTOMIZE = """\
import os, sys
if sys.version_info >= (3, 8):
    from pytest_erbench.running.loaders.watching import watch_subprocess
    watch_subprocess(os.path.dirname(__file__))
"""


def make_home() -> tuple[Path, str]:
    """A private folder, and the address at which its child will call.

    The folder leads to our two packages, and to nothing else of our environment.
    """
    fits = os.name == "nt" or len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMP_PATH
    home = Path(tempfile.mkdtemp(prefix="erbench-", dir=None if fits else "/tmp"))
    for name in ("pytest_erbench", "erbench_adapters"):
        if (spec := find_spec(name)) is not None:
            (home / f"{name}.py").write_text(_PACKAGE.format(origin=spec.origin))
    (home / "erbench_child.py").write_text(_START)
    (home / "sitecustomize.py").write_text(_SITECUSTOMIZE)
    return home, rf"\\.\pipe\{home.name}" if os.name == "nt" else str(home / "socket")


def start(
    spec: RegressorSpec, home: Path, address: str, directory: Path, threads: int, output: int
) -> subprocess.Popen[bytes]:
    interpreter = [sys.executable] if spec.python is None else split_command(spec.python)
    variables = _environment(threads)
    if spec.checkout is not None:
        variables[checkout.VARIABLE] = json.dumps(list(map(os.path.realpath, spec.checkout)))
    return subprocess.Popen(
        [*interpreter, "-S", str(home / "erbench_child.py"), "supervisor", address],
        cwd=directory,  # where a launcher such as `uv run` looks for its environment
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        # Each system's way to keep Ctrl-C from it.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _environment(threads: int) -> dict[str, str]:
    variables = dict(os.environ)
    variables.pop("PYTEST_CURRENT_TEST", None)  # it names the equation
    variables.setdefault("PYTHONHASHSEED", "0")  # or the order of sets differs between children
    variables["PYTHONIOENCODING"] = "utf-8:backslashreplace"
    for name in _THREAD_VARIABLES:
        own = variables.get(name, "")
        if not (own.isdecimal() and 0 < int(own) < threads):
            variables[name] = str(threads)
    return variables


class Output:
    """A pipe for a child to print to. Only the two ends of the text are kept."""

    def __init__(self) -> None:
        source, self.pipe = os.pipe()
        self._kept, self._dropped = bytearray(), 0
        self._lock, self._caught_up = threading.Lock(), threading.Event()
        self._is_open = True
        threading.Thread(target=self._read, args=[source], daemon=True).start()

    def take(self) -> str:
        """The text so far, which is then forgotten."""
        self._catch_up()
        with self._lock:
            kept, dropped = self._kept, self._dropped
            self._kept, self._dropped = bytearray(), 0
        if dropped:
            kept[_HEAD:_HEAD] = f"\n[... {dropped:,} bytes left out ...]\n".encode()
        return _HARNESS_LINES.sub("", kept.decode("utf-8", "replace").replace(os.linesep, "\n"))

    def close(self) -> None:
        self._catch_up()
        self._is_open = False
        os.close(self.pipe)

    def _catch_up(self) -> None:
        """Once a mark of ours has come through the pipe, so has all that was printed before it."""
        if self._is_open:
            self._caught_up.clear()
            with contextlib.suppress(BlockingIOError):  # a child can make a full pipe refuse
                os.write(self.pipe, b"\0")
                self._caught_up.wait()

    def _read(self, source: int) -> None:
        while chunk := os.read(source, 1 << 16):
            with self._lock:
                self._kept += chunk.replace(b"\0", b"")
                excess = max(0, len(self._kept) - _HEAD - _TAIL)
                del self._kept[_HEAD : _HEAD + excess]
                self._dropped += excess
            if b"\0" in chunk:
                self._caught_up.set()
        os.close(source)
