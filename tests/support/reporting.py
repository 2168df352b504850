"""Made-up results, as the `erbench` command and the end of a run show them."""

import contextlib
import io
import os
import tempfile
from pathlib import Path
from unittest import mock

from pytest_erbench.cli.main import main
from pytest_erbench.engine.saving import write_results
from pytest_erbench.reports.report import summary_lines


def words(text):
    return " ".join(text.split())


def erbench(command, files, *options):
    """Run the command on these results, by file name. Returns its status and output."""
    output = io.StringIO()
    for name, results in files.items():
        write_results(results, Path(name))
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        return main([command, *files, *options]), output.getvalue()


def _named(runs):
    return {f"{name}.json": results for name, results in zip("abc", runs, strict=False)}


def report(kind, *runs, options=()):
    """The text that `erbench report --KIND` writes of the runs, in the files a, b and c."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        status, output = erbench("report", _named(runs), f"--{kind}=report", *options)
        assert status == 0, output
        return Path("report").read_text(encoding="utf-8")


def compared(*runs, options=()):
    """What `erbench compare` prints, on one line and without its padding."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        status, output = erbench("compare", _named(runs), *options)
        assert status == 0, output
        return words(output)


def closing_lines(results, verbose=False):
    with mock.patch.dict(os.environ, COLUMNS="80"):
        return summary_lines(results, verbose)
