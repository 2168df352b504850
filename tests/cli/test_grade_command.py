"""`erbench grade`, on tables with SRBench's columns and on answers to an export."""

import csv
import gzip
import json
from pathlib import Path

import pytest

from pytest_erbench import load_results
from pytest_erbench.cli.main import main
from pytest_erbench.engine import harness
from support.reference import reference_file

TABLE = """\
algorithm,dataset,random_state,target_noise,symbolic_model,r2_test,symbolic_solution
ours,feynman_I_12_1,860,0.0,mu*Nn,1.0,True
ours,feynman_I_12_1,5390,0.0,"max(mu, 1)*Nn**2",0.999,True
ours,strogatz_glider2,860,0.0,x - cos(y)/x,1.0,False
ours,strogatz_glider2,5390,0.0,,,
"""


@pytest.fixture
def grade(tmp_path, monkeypatch, capsys):
    """Grades a table. Returns its records by case, or None if it is refused, and the output."""
    monkeypatch.chdir(tmp_path)

    def run(table, *options, output="out.json", status=0, name="table.csv"):
        Path(name).write_bytes(table if isinstance(table, bytes) else table.encode())
        assert main(["grade", name, f"--output={output}", *options]) == status
        said = " ".join("".join(capsys.readouterr()).split())
        if status == 4:
            assert not Path(output).exists()
            return None, said
        cases = json.loads(Path(output).read_text())["cases"]
        return {case["id"].split("::", 2)[2]: case for case in cases}, said

    return run


def recovered(cases):
    return {name: case["recovered"] for name, case in cases.items()}


def test_a_table_becomes_records_and_differences_are_listed(grade):
    cases, said = grade(TABLE)
    assert recovered(cases) == {
        "I.12.1::base-seed0[ours]": True,
        "I.12.1::base-seed1[ours]": False,
        "strogatz-glider2::base-seed0[ours]": True,
        "strogatz-glider2::base-seed1[ours]": False,
    }
    wrong = cases["I.12.1::base-seed1[ours]"]
    assert wrong["r2"] < 0.5 < wrong["details"]["r2_test"]
    assert (wrong["details"]["random_state"], wrong["fit_seconds"]) == (5390, None)
    assert "line 3: only the table counts erbench::feynman::I.12.1::base-seed1" in said
    assert "reason: at mu = " in said
    assert "line 4: only we count" in said
    assert "no answer for 1 case" in said
    assert "such as line 3, r2_test is above 0.99" in said


def test_the_file_goes_through_report_compare_regrade_and_a_gate(grade, capsys):
    grade(TABLE, output="before.json")
    grade(TABLE.replace("mu*Nn", "mu +"), output="after.json")
    assert main(["report", "before.json", "--markdown=report.md"]) == 0
    assert main(["compare", "before.json", "after.json"]) == 0
    assert main(["regrade", "before.json"]) == 0
    assert "verdicts that changed: 0" in capsys.readouterr().out
    assert main(["merge", "before.json", "--baseline=after.json", "--gate=strict"]) == 0
    assert main(["merge", "after.json", "--baseline=before.json", "--gate=strict"]) == 1
    assert len(load_results("after.json")) == 4


def test_equations_and_variables_go_by_the_fields_names_or_ours(grade):
    rows = [
        "feynman_I_6_2b,exp(-((theta - theta1)/sigma)**2/2)/(sqrt(2*pi)*sigma)",
        "feynman_I_15_10,m_0*v/sqrt(1 - v**2/c**2)",
        "feynman_test_1,(Z_1*Z_2*alpha*hbar*c/(4*E_n*sin(theta/2)**2))**2",
        "feynman_II_15_4,-mom*B*cos(theta)",
        "II.15.5,-p*E_field*cos(theta)",
        "feynman_I_8_14,sqrt((x2 - x1)**2 + (y2 - y1)**2)",
        "feynman_I_50_26,x0*(cos(x1*x2) + x3*cos(x1*x2)**2)",
        "Nguyen-8,sqrt(x)",
    ]
    cases, _ = grade("\n".join(["dataset,symbolic_model", *rows]))
    assert list(recovered(cases).values()) == [True] * len(rows)


@pytest.mark.parametrize(("others", "names"), [("x0*x1", None), ("mu*Nn", "x1 x2 y1 y2".split())])  # noqa: SIM905
def test_a_methods_other_rows_settle_whether_x1_is_a_name(grade, others, names):
    cases, _ = grade(f"dataset,symbolic_model\nI.8.14,x1 - x2\nI.12.1,{others}\nI.12.1,{others}")
    assert cases["I.8.14::base-seed0[table]"].get("names") == names


def test_each_algorithm_has_its_dialect_and_noise_widens_the_tolerance(grade):
    table = "algorithm,problem,target_noise,tree\na,I.12.1,0.01,(1.02 mul (x_0 mul x_1))\n"
    options = ("--formula-column=tree", "--dialect=operon", "--dialect=a=e2e")
    cases, _ = grade(table + "b,I.12.1,0,1.02*X1*X2", *options)
    assert {name: case["match"] for name, case in cases.items()} == {
        "I.12.1::noise-0.01-seed0[a]": "exact",
        "I.12.1::base-seed0[b]": "scale",
    }


@pytest.mark.parametrize(("rows", "records"), [(11, 12), (7, 7)])
def test_a_gap_in_a_nearly_full_table_is_a_miss(grade, rows, records):
    full = [f"{name},{seed},x0*x1" for name in ("I.12.1", "I.12.5") for seed in range(6)]
    cases, said = grade("\n".join(["dataset,random_state,symbolic_model", *full[:rows]]))
    assert (len(cases), sum(recovered(cases).values())) == (records, rows)
    assert ("no answer for 1 case" if records > rows else "only 7 of the 12") in said


def test_an_unknown_equation_is_named(grade):
    table = TABLE + "ours,feynman_I_12_99,860,0.0,x0,1,True"
    assert "unknown equation 'feynman_I_12_99' (line 6)" in grade(table, status=4)[1]
    cases, said = grade(table, "--skip-bad-rows")
    assert len(cases) == 4
    assert "left out the unknown equation 'feynman_I_12_99'" in said


@pytest.mark.parametrize(
    ("old", "new", "options", "message"),
    [
        ("symbolic_model", "formula", [], "--formula-column"),
        ("dataset", "case", [], "--export=DIR"),
        ("target_noise", "noise_sd", [], "the column 'noise_sd' is not read"),
        ("random_state", "variant", [], "the column 'variant' is not read"),
        ("", "", ["--params-column=fitted"], "no column 'fitted'"),
        ("", "", ["--params-column=dataset"], "line 2: the cell for params"),
        ("5390", "860", [], "lines 2 and 3 both answer"),
        ('"', "", [], "line 3: the row has more cells"),
        ("0.0,mu", "1%,mu", [], "line 2: the cell for target_noise"),
        ("0.0,mu", "-1,mu", [], "line 2: '-1.0' is no level"),
        ("False", "maybe", [], "line 4: the cell for symbolic_solution"),
        ("ours,strogatz", ",strogatz", [], "line 4: the cell for algorithm is empty"),
        ("ours,strogatz", "Ours,strogatz", [], "line 4: the algorithm 'Ours' may be 'ours'"),
        ("", "", ["--dialect=pysrr"], "Did you mean 'pysr'"),
        ("", "", ["--dialect=our=pysr"], "Did you mean 'ours'"),
        ("", "", ["--suite=feynman,feynman-physical"], "may be I.12.1 of feynman or"),
        ("", "", ["--export=nowhere"], "no whole export"),
    ],
)
def test_a_bad_table_is_refused(grade, old, new, options, message):
    assert message in grade(TABLE.replace(old, new), *options, status=4)[1]


def test_a_table_from_a_spreadsheet_gives_the_same_records(grade):
    lines = [";".join(row) for row in csv.reader(TABLE.splitlines())]
    saved = "\r\n".join(lines).replace("0.0", "0").replace(".", ",").replace("True", "TRUE")
    assert grade(saved.encode("utf-16"))[0] == grade(TABLE, output="clean.json")[0]


def test_other_names_for_the_columns_and_a_packed_file_give_the_same_records(grade):
    renamed = TABLE.replace("algorithm", "method").replace("random_state", "seed")
    packed = gzip.compress(
        renamed.replace("target_noise", "noise_level").replace("0.0", "0.1").encode()
    )
    clean, _ = grade(TABLE.replace("0.0", "0.1"), output="clean.json")
    assert grade(packed, name="table.csv.gz")[0] == clean


def test_half_a_verdict_is_none(grade):
    assert "of 2 rows with a verdict" in grade(TABLE.replace("False", "0.5"))[1]


def test_a_method_without_formulas_is_left_out(grade):
    cases, said = grade(TABLE + "MLP,I.12.1,860,0.0,,0.9,\nMLP,I.12.5,860,0.0,nan,0.9,")
    assert {case["regressor"] for case in cases.values()} == {"ours"}
    assert "left out MLP, which has no formula" in said


@pytest.mark.parametrize(
    "row", ["feynman-i.18.16,x0*x1*x2*sin(x3)", "I.18.14,v1*v2*v3*sin(v4)"], ids=["SRSD", "FastSRB"]
)
def test_tables_of_the_physical_laws_are_graded_against_those(grade, row):
    [case] = grade(f"dataset,symbolic_model\n{row}")[0].values()
    assert (case["suite"], case["equation"], case["match"]) == (
        "feynman-physical",
        "I.18.14",
        "exact",
    )


SUITE = """
format = 1
[[equation]]
id = "BPG0"
formula = "0.3*P*exp(-0.05*t)"
variables = { t = [0, 50], P = [1, 100] }
"""
DECAY = """\
def equation(P, t, params):
    growth = params[0] * P
    return growth * np.exp(-params[1] * t)
"""


def llm_srbench(*trials):
    Path("mine.toml").write_text(SUITE)
    trials = [{"search_time": 2.5, "discovered_equation": None, **trial} for trial in trials]
    return json.dumps({"equation_id": "BPG0", "eval_results": trials}) + "\n"


def test_programs_with_their_params_in_json_lines(grade):
    values = [[0.3, 0.05], "[0.6  0.05]", "[np.float64(0.3), np.float64(0.5)]"]
    table = llm_srbench(*[{"discovered_program": DECAY, "fitted": each} for each in values])
    cases, _ = grade(table, "--suite=mine.toml", "--params-column=fitted", name="a.jsonl")
    assert [case["match"] for case in cases.values()] == ["exact", "scale", "form"]
    assert cases["BPG0::base-seed0[a]"]["fit_seconds"] == 2.5
    assert main(["regrade", "out.json", "--output=again.json"]) == 0
    assert [case["match"] for case in load_results("again.json")] == ["exact", "scale", "form"]


def test_rows_may_give_their_formulas_in_different_columns(grade):
    table = "dataset,discovered_program,discovered_equation\n"
    cases, _ = grade(table + 'I.12.1,"lambda x0, x1: x0*x1",\nI.12.5,,x0*x1\n')
    assert list(recovered(cases).values()) == [True, True]


def test_programs_without_params_can_only_have_the_form(grade):
    programs = [DECAY, DECAY.replace("exp", "sin"), DECAY.replace("* P", "* P.mean()")]
    table = llm_srbench(*[{"discovered_program": program} for program in programs])
    cases, said = grade(table, "--suite=mine.toml", name="a.jsonl")
    assert [case["match"] for case in cases.values()] == ["form", "none", None]
    assert "line 2 of the program" in said
    assert "params[0]*x1*exp(" in said


@pytest.mark.parametrize("line", ['{"equation_id": "BP', "[1, 2]"])
def test_a_broken_line_of_json_is_named(grade, line):
    said = grade(llm_srbench({"discovered_program": DECAY}) + line, name="a.jsonl", status=4)[1]
    assert "line 2: this is not one JSON object" in said


def test_our_own_fault_is_no_miss(grade, monkeypatch):
    monkeypatch.setattr(harness, "grade", lambda *_: 1 / 0)
    cases, _ = grade(TABLE, status=1)
    assert {case["status"] for case in cases.values()} == {"ungraded"}


def test_answers_to_an_export(grade):
    options = ["smoke", "--sample=2", "--axis=dimension=2", "--seed=7", "--output=data"]
    assert main(["export", *options]) == 0
    with open("data/index.csv") as index:
        first, second, third, unanswered = csv.DictReader(index)
    table = f"case,formula\n{first['case']},{first['truth']}\n2,{second['truth']}\n000003,x0 +\n"
    cases, said = grade(table, "--export=data", "--label=gpu")
    by_case = {case["case"]: case for case in cases.values()}
    outcomes = [by_case[row["case"]]["match"] for row in (first, second, third, unanswered)]
    assert outcomes == ["exact", "exact", None, None]
    assert by_case[second["case"]]["columns"] == json.loads(second["columns"])
    assert "gpu: recovered 2/4" in said
    refused = {"output": "other.json", "status": 4}
    assert "has no case '5'" in grade(table + "5,x0", "--export=data", **refused)[1]
    stored = Path("data/cases.json")
    stored.write_text(stored.read_text().replace(by_case[first["case"]]["fingerprint"], "0"))
    assert "draws other data" in grade(table, "--export=data", **refused)[1]


def test_a_differing_verdict_shows_the_law_over_the_exported_columns(grade):
    assert main(["export", "nguyen", "--sample=1", "--axis=dimension=4", "--output=data"]) == 0
    with open("data/index.csv") as index:
        (row,) = (row for row in csv.DictReader(index) if "null" in row["columns"])
    assert json.loads(row["columns"])[0] != 0
    table = f"case,formula,symbolic_solution\n{row['case']},{row['truth']},False\n"
    said = grade(table, "--export=data")[1]
    assert f"truth: {row['truth']} formula: {row['truth']}" in said


def test_a_published_table_as_it_is(grade):
    header, *rows = reference_file("published/physo-noise-0.01.csv").read_text().splitlines()
    cases, said = grade("\n".join([header, *rows[::15]]))
    assert not any("unknown name" in case["reason"] for case in cases.values())
    agreed = [case["recovered"] == case["details"]["symbolic_solution"] for case in cases.values()]
    assert len(agreed) == 39
    assert sum(agreed) >= 37
    assert "PhySO: of 39 rows with a verdict" in said
