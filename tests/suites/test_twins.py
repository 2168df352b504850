"""Twins of laws, through the front ends."""

import csv
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_erbench import judge, load_datasets, parse, run, strategies
from pytest_erbench.problems.equation import stable_hash
from pytest_erbench.suites.audit import inspect
from support.catalog import command, entry, save

pytestmark = pytest.mark.filterwarnings("ignore:.*left out as infeasible")

MINE = (
    entry("drag", "m*v**2", more="description = 'Drag'\nunits = { m = 'kg', v = 'm/s' }")
    + entry("ratio", "m/v**2")
    + entry("root", "sqrt(m)", "m = [1, 2]")
)


@pytest.fixture
def mine(tmp_path):
    return save(tmp_path / "mine.toml", MINE)


def twins_of(suite, **keywords):
    datasets = load_datasets(suite, **{"axis": "twin=1,2"} | keywords)
    return {(d.equation.id, d.condition["twin"]): d for d in datasets if d.condition}


def test_a_twin_reads_its_law_as_the_suite_does(tmp_path):
    (twin, *_) = twins_of(save(tmp_path / "mine.toml", entry("tower", "m^2^0.5 + v"))).values()
    assert parse(twin.equation.original_law) == parse("x0**2**0.5 + x1")


def test_a_twin_is_a_sound_law_of_the_same_size_that_its_law_does_not_pass_for():
    laws = {d.equation.id: d.equation for d in load_datasets("feynman", sample=25)}
    twins = twins_of("feynman", sample=25)
    assert len(twins) >= 46
    for (id_, number), dataset in twins.items():
        law, twin = laws[id_], dataset.equation
        assert (twin.variables, twin.description) == (law.variables, law.description)
        assert (twin.twin_of, twin.truth.size, twin.units) == (law.formula, law.truth.size, ())
        assert not any(finding.fails for finding in inspect(twin))
        assert dataset.y == pytest.approx(twin.truth.evaluate(dataset.X))
        assert dataset.judge(dataset.truth)
        assert not dataset.judge(law.truth.text())
        assert number == 1 or not dataset.judge(twins[id_, 1].truth)


def test_twins_follow_the_master_seed_alone():
    def digests(**keywords):
        return {key: d.equation.digest for key, d in twins_of("smoke", **keywords).items()}

    usual = digests()
    assert stable_hash(list(usual.values())) == "99412c8e7076edf5"  # which users' baselines hold
    assert digests(sample=3, seeds=2, axis="twin=2").items() <= usual.items()
    assert digests(seed=1) != usual


@pytest.mark.parametrize("seed", range(3))
def test_another_law_of_the_suite_is_the_last_choice(mine, seed):
    twins = twins_of(mine, seed=seed, equation="drag")
    assert [twins["drag", number].equation.formula for number in (1, 2)] == ["v**2/m", "m/v**2"]


@pytest.mark.parametrize(
    ("formula", "unfair", "ranges", "fair_ranges"),
    [
        ("1/(m + v)", "1/(m - v)", "v = [1.99, 3]", "v = [3, 4]"),
        ("sqrt(m + v)", "sqrt(m - v)", "v = [0, 1.01]", "v = [0, 0.9]"),
        ("m + 1e-6*v", "m - 1e-6*v", "v = [1, 2]", "v = [1, 1e6]"),
    ],
    ids=["a pole", "no value in a corner", "no visible change"],
)
def test_an_unfair_change_is_not_made(tmp_path, formula, unfair, ranges, fair_ranges):
    def formulas(ranges):
        suite = save(tmp_path / "one.toml", entry("law", formula, f"m = [1, 2], {ranges}"))
        return [d.equation.truth for d in twins_of(suite, axis="twin=1,2,3,4,5").values()]

    unfair = parse(unfair, names=["m", "v"])
    assert unfair not in formulas(ranges)
    assert unfair in formulas(fair_ranges)


def test_all_and_quick_have_no_twins():
    datasets = load_datasets("smoke", sample=1, axis=["all", "quick"])
    assert not any("twin" in dataset.condition for dataset in datasets)


def test_a_method_gets_the_laws_hints_without_units_and_a_law_with_no_twin_is_infeasible(
    mine, tmp_path
):
    def told(X, y, variable_names, description, units):
        return f"{int(bool(units))} + 0*{variable_names[0]}*{len(description)}"

    save(tmp_path / "rows.csv", "a,T\n1,2\n2,4\n3,6\n")
    save(tmp_path / "mine.toml", MINE + "[[equation]]\nid='real'\nformula='T=2*a'\ndata='rows.csv'")
    rows = run(told, suite=mine, axis="twin=1", hints=True, in_process=True).rows()
    by_case = {(row["equation"], row["twin"]): row for row in rows}
    assert [by_case["drag", twin]["formula"] for twin in (0, 1)] == ["1 + 0*m*4", "0 + 0*m*4"]
    assert by_case["drag", 1]["truth"] == "x1**2/x0"
    assert by_case["root", 1]["status"] == by_case["real", 1]["status"] == "infeasible"
    assert "no twin" in by_case["root", 1]["reason"]
    assert "measured" in by_case["real", 1]["reason"]


def test_an_export_holds_twins_and_grades_their_answers(mine, tmp_path, capsys):
    folder, results = tmp_path / "export", tmp_path / "results.json"
    assert command(capsys, "export", mine, "--axis=twin=1", f"--output={folder}")[0] == 0
    with (folder / "index.csv").open() as index:
        cases = [row for row in csv.DictReader(index) if "drag::twin-1" in row["case"]]
    answers = save(tmp_path / "answers.csv", f"case,formula\n{cases[0]['case']},x1**2/x0\n")
    command(capsys, "grade", answers, f"--export={folder}", f"--output={results}")
    recovered = [c["case"] for c in json.loads(results.read_text())["cases"] if c["recovered"]]
    assert recovered == [cases[0]["case"]]


@pytest.mark.slow
def test_workers_a_node_id_and_the_fixture_pose_the_same_twin(project):
    def problems():
        cases = (case for case in project.cases() if case["condition"])
        return {case["case"]: (case["truth"], case["fingerprint"]) for case in cases}

    project.write("mine.toml", MINE)
    project.write("half.py", "def fit(X, y):\n    return 'x0/2'\n")
    options = "--erbench", "--regressor=half:fit", "--erbench-suite=mine.toml"
    project.run(*options, "--erbench-json=results.json", "--erbench-axis=twin", "-n2")
    on_workers, case = problems(), "erbench::mine::drag::twin-2-seed0"
    assert on_workers[case][0] == "x0/x1**2"
    project.pytest(*options, "--erbench-json=results.json", "--erbench-in-process", case)
    assert problems() == {case: on_workers[case]}
    project.write(
        "test_mine.py",
        "import pytest\n"
        "@pytest.mark.erbench('mine.toml', axis='twin=2', equation='drag')\n"
        "def test_it(erbench):\n"
        "    assert erbench.judge('x0/x1**2' if erbench.condition else 'x0*x1**2')\n",
    )
    assert "2 passed" in project.pytest("test_mine.py").output


@settings(max_examples=10, derandomize=True, deadline=None)
@given(
    strategies.datasets(strategies.twins("smoke", variables="2-"))
    | strategies.datasets(condition=st.just({"twin": 1}))
)
def test_hypothesis_draws_twins(dataset):
    twin = dataset.equation
    ranges = [[variable.low, variable.high] for variable in twin.variables]
    assert dataset.judge(dataset.truth)
    assert not judge(twin.formula, twin.twin_of, names=twin.names, domain=ranges)
