"""The files that a method used decide whether its run may be resumed."""

import json
import shutil
import sys

import pytest

from pytest_erbench import UsageError, run
from support.running import forget_imports, write  # noqa: F401

FILES = {
    "mine.py": """
        import json, os, pathlib, subprocess
        HERE = pathlib.Path(__file__).parent
        NATIVE, RESULTS = HERE / "model.onnx", "run.json"
        EARLY = json.loads((HERE / "early.json").read_text())

        def fit(X, y, weights=None):
            from lib import late
            json.loads((HERE / "cfg.json").read_text())
            with open(HERE / "calls.log", "a") as log:
                log.write("fit\\n")
            cache = (HERE / "cache.txt").read_text()
            (HERE / "cache.new").write_text(cache + "more")
            os.replace(HERE / "cache.new", HERE / "cache.txt")
            return late.LAW

        if __name__ == "__main__":
            print(fit(None, None))
        """,
    "lib/__init__.py": "",
    "lib/late.py": "LAW = 'x0'",
    "lib/unused.py": "",
    "fit.sh": 'echo fit >> "${1#*=}"; . "$(dirname "$0")/helper.sh"',
    "helper.sh": "echo x0",
    "model.onnx": "\0",
    "run.json": "",
    **dict.fromkeys(["early.json", "cfg.json", "native.bin", "calls.log", "cache.txt"], "1"),
}
PYTHON = ["cfg.json", "early.json", "lib/__init__.py", "lib/late.py", "mine.py", "model.onnx"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name, text in FILES.items():
        write(tmp_path / "project" / name, text)
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def grade(regressor="mine:fit", **options):
    run(regressor, sample=2, axis="none", json="run.json", progress=False, **options)
    with open("run.json") as file:
        return json.load(file)


@pytest.mark.parametrize(
    ("regressor", "params", "files"),
    [
        ("mine:fit", {"weights": "native.bin"}, [*PYTHON, "native.bin"]),
        (f"cmd:{sys.executable} mine.py {{csv}}", {}, PYTHON),
        ("cmd:sh fit.sh --log=calls.log", {}, ["fit.sh", "helper.sh"]),
    ],
    ids=["module", "python script", "shell script"],
)
def test_the_record_has_what_was_read_and_nothing_that_was_written(
    folder, regressor, params, files
):
    stored = grade({"m": regressor}, regressor_param=params)
    assert list(stored["environment"]["files"]["m"]) == files
    assert not any("used_files" in case for case in stored["cases"])


def test_resuming_follows_the_contents_of_what_was_used(folder, monkeypatch):
    grade()
    monkeypatch.chdir(shutil.copytree(folder, folder.with_name("moved")))
    here = folder.with_name("moved")
    write(here / "lib/unused.py", "changed = True")
    (here / "mine.py").write_bytes((here / "mine.py").read_bytes().replace(b"\n", b"\r\n"))
    assert grade(resume=True, seeds=2)["environment"]["resumed"]["unchecked"] is False
    write(here / "cfg.json", "2")
    (here / "lib/late.py").unlink()
    with pytest.raises(UsageError, match=r"has changed \(cfg.json, lib/late.py\)"):
        grade(resume=True, seeds=2)


def test_a_large_file_is_the_same_with_either_line_ending(folder):
    text = b" " * (2**20 - 1) + b"\n1"  # its line ends where a block of the file does
    (folder / "cfg.json").write_bytes(text)
    grade()
    (folder / "cfg.json").write_bytes(text.replace(b"\n", b"\r\n"))
    assert grade(resume=True)["environment"]["resumed"]["changed"] == []


@pytest.mark.slow
def test_the_journal_of_a_killed_run_knows_what_its_fits_used(folder, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr("pytest_erbench.engine.run.Run.save", lambda _: [])
        run("mine:fit", sample=2, axis="none", json="run.json", progress=False)
    write(folder / "cfg.json", "2")
    with pytest.raises(UsageError, match=r"cfg\.json"):
        grade(resume=True)


def test_results_from_before_the_record_resume_and_say_that_it_is_unchecked(folder):
    stored = grade(in_process=True)
    del stored["environment"]["files"]
    stored["environment"]["sources"] = {"mine:fit": "of another kind"}
    write(folder / "run.json", json.dumps(stored))
    for _ in range(2):  # the second time, the file still holds those records
        assert grade(resume=True, in_process=True)["environment"]["resumed"]["unchecked"]
