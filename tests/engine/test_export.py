import csv
import json

import numpy as np

from pytest_erbench import judge, parse
from pytest_erbench.cli.main import main

RECORDER = """
from pathlib import Path
import numpy as np

def fit(X, y, random_state=None):
    np.save(Path(__file__).with_name(f"{random_state}.npy"), np.column_stack([X, y]))
    return "x0"
"""


def test_the_files_hold_what_a_regressor_gets_in_a_run(project, monkeypatch, capsys):
    monkeypatch.chdir(project.path)
    project.write("recorder.py", RECORDER)
    project.write("flat.toml", '[[equation]]\nid = "c"\nformula = "0*x"\nvariables = {x = [1, 2]}')
    project.grade("recorder:fit", "--erbench-axis=quick")
    assert main(["export", "tiny.toml", "flat.toml", "--output=data"]) == 0
    assert "18 cases, and none for 6 infeasible cases" in capsys.readouterr().out
    with open("data/index.csv") as index:
        rows = [row for row in csv.DictReader(index) if row["status"] == "ok"]
    assert {row["case"] for row in rows} == {case["case"] for case in project.cases()}
    for row in rows:
        train, test = (
            np.loadtxt(f"data/{row['folder']}/{name}.csv", delimiter=",", skiprows=1)
            for name in ("train", "test")
        )
        assert np.array_equal(train, np.load(f"{row['random_state']}.npy"))
        assert np.array_equal(parse(row["truth"]).evaluate(test[:, :-1]), test[:, -1])
        assert judge(row["truth"], row["truth"], json.loads(row["domain"])).recovered
    assert main(["export", "--output=data"]) == 4


def test_a_path_that_the_system_refuses_is_one_printable_error(tmp_path, capsys):
    assert main(["export", f"--output={tmp_path}/{'x' * 300}"]) == 4
    assert main(["export", f"--output={tmp_path}", "--suite=\x1b[2J/a.toml"]) == 4
    errors = capsys.readouterr().err
    assert "too long" in errors
    assert "\x1b" not in errors
