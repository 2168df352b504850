"""The example repository, run as its README says."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_erbench.cli.main import main
from pytest_erbench.results.file import read_results
from support.gating import commit

EXAMPLE = Path(__file__).parents[2] / "examples" / "power-law"


@pytest.fixture
def repository(tmp_path, monkeypatch):
    folder = shutil.copytree(EXAMPLE, tmp_path / "repository")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.delenv("SLURM_CPUS_PER_TASK", raising=False)
    return folder


def run(*command, **variables):
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)


def verdicts(name):
    return [(r.id, r.fingerprint, r.passed) for r in read_results(Path(name)).records]


@pytest.mark.slow
def test_the_slurm_shards_merge_into_the_committed_baseline(repository):
    for task in "12":
        array = {"JOB_ID": "7", "TASK_ID": task, "TASK_COUNT": "2"}
        done = run("bash", "recovery.sbatch", **{f"SLURM_ARRAY_{k}": v for k, v in array.items()})
        assert done.returncode == 0, done.stdout + done.stderr
    shards = map(str, repository.glob("results/7/shard-*.json"))
    assert main(["merge", *shards, "--output=all.json", "--baseline=baseline.json"]) == 0
    assert verdicts("all.json") == verdicts("baseline.json"), "README.md says how to renew it"


@pytest.mark.slow
def test_the_workflow_s_gate_fails_a_pull_request_that_breaks_the_method(repository):
    commit(repository)
    method = repository / "power_law.py"
    method.write_text(method.read_text().replace(" / 2", ""))
    commit(repository)

    workflow = (repository / ".github/workflows/recovery.yml").read_text()
    command = " ".join(re.search(r"run: >-\n((?: {10}.*\n)+)", workflow)[1].split())
    done = run("bash", "-c", command.replace("-n auto", ""))
    assert done.returncode == 1, done.stdout + done.stderr
    assert "PowerLaw regressed overall" in done.stdout
    assert "The gate failed" in (repository / "summary.md").read_text()
    assert (repository / "report.html").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("linter", "file"),
    [("actionlint", ".github/workflows/recovery.yml"), ("shellcheck", "recovery.sbatch")],
)
def test_the_workflow_and_the_script_are_sound(linter, file):
    if shutil.which(linter) is None:
        pytest.skip(f"{linter} is not on PATH; conda-forge has it")
    done = run(linter, str(EXAMPLE / file))
    assert done.returncode == 0, done.stdout + done.stderr
