"""From a method's answer to the record."""

import pickle

import pytest

from pytest_erbench import load_datasets
from pytest_erbench.cli.main import main
from pytest_erbench.engine.grading import grade
from pytest_erbench.options import Settings
from pytest_erbench.problems.case import Case
from pytest_erbench.problems.conditions import BUILT_IN_AXES
from pytest_erbench.problems.domain import Variable
from pytest_erbench.problems.equation import Equation
from pytest_erbench.problems.problem import Problem
from pytest_erbench.problems.sampling import draw
from pytest_erbench.running.runner import FitResult


def graded(truth, formula, *, predict=None, condition=None, require="recovered", **fit):
    equation = Equation("law", truth, (Variable("a", 1, 5), Variable("b", 1, 5)))
    case = Case("suite", equation, condition or {})
    problem = Problem(case, BUILT_IN_AXES, draw(case, BUILT_IN_AXES))
    text = formula(problem.data) if callable(formula) else formula
    answer = FitResult("ok", text, predicted=predict and predict(*problem.probe.T), **fit)
    return grade(problem, answer, Settings(require=require))


@pytest.mark.parametrize(
    ("formula", "passes"),
    [
        ("x0*x1**2", {"recovered", "exact", "form", "r2:0.999", "extrapolation:0.99"}),
        ("1.01*x0*x1**2", {"recovered", "form", "r2:0.999", "extrapolation:0.99"}),
        ("-1000*x0*x1**2", {"form"}),
        ("x0*x1**2 + 1000", set()),
        ("x0*x1**2.01", {"form", "r2:0.999", "extrapolation:0.99"}),
        ("x0*x1**2 + 1e-7*exp(3*x1)", {"r2:0.999"}),
        ("log(-x0)", set()),
    ],
)
def test_pass_rules(formula, passes):
    rules = ("recovered", "exact", "form", "r2:0.999", "extrapolation:0.99")
    assert {rule for rule in rules if graded("a*b**2", formula, require=rule).passed} == passes


def test_a_factor_needs_a_fit_to_count():
    record = graded("a*b", "-1000*x0*x1")
    assert (record.match, record.recovered) == ("scale", False)
    assert "must be above 0.5" in record.reason


def test_a_data_set_judges_as_a_run_does():
    ohm = next(load_datasets("smoke", equation="ohm"))
    for factor, recovered in (1, True), (1.01, True), (-1000, False):
        formula = f"{factor}*({ohm.truth})"
        verdict, run = ohm.judge(formula), ohm.grade(lambda X, y, formula=formula: formula)
        assert (verdict.match, verdict.reason) == (run.match, run.reason)
        assert bool(verdict) == verdict.recovered == run.recovered == recovered
        assert pickle.loads(pickle.dumps(verdict)).recovered == recovered


def metrics(truth, formula):
    record = graded(truth, formula)
    return record.jaccard, record.tree_distance


def test_an_exact_formula_has_the_best_metrics_however_it_is_spelled():
    assert metrics("a*(a + 7.2)", "7.1996*x0 + 0.9999*x0**2") == (1, 0)


@pytest.mark.parametrize(
    ("formula", "plain"),
    [
        ("x0 + x1 + 1e-7*sin(x0) - 3e-8", "x0 + x1"),
        ("x0*exp(x1 + 1e-9*x0)*cos(1e-6*x1)", "x0*exp(x1)"),
        ("1000*x0*x1 + 0.001*x1", "1000*x0*x1"),
        ("x0*x1 + 3 + 1e-6*x0", "x0*x1 + 3"),
        ("1e-9*x0 + 1e-9*x1 + 1e-20", "1e-9*x0 + 1e-9*x1"),
    ],
)
def test_any_other_is_measured_without_its_negligible_terms(formula, plain):
    assert metrics("a*b", formula) == metrics("a*b", plain) != (1, 0)
    assert metrics("a*b", f"{plain} + 9*log(x1)") != metrics("a*b", plain)


def test_noise_widens_the_tolerance():
    assert not graded("a*b**2", "x0*x1**2.02").recovered
    assert graded("a*b**2", "x0*x1**2.02", condition={"noise": 0.01}).recovered


def test_formulas_are_mapped_back_through_the_shuffle():
    def quotient(top, bottom):
        return lambda data: f"x{data.columns.index(top)}/x{data.columns.index(bottom)}"

    shuffled = {"condition": {"dimension": 5}}
    right = graded("a/b", quotient(0, 1), **shuffled)
    assert (right.match, right.r2, right.jaccard) == ("exact", 1, 1)
    assert right.columns[:2] != [0, 1]
    assert not graded("a/b", quotient(1, 0), **shuffled).recovered
    assert not graded("a/b", quotient(0, None), **shuffled).recovered


def test_a_formula_that_is_not_the_model_is_noted():
    record = graded("a/b", "x0/x1", predict=lambda a, b: 3 * a / b + 2)
    assert (record.recovered, record.r2) == (True, 1)
    assert record.disagreement.error > 0.5
    assert graded("a/b", "x0/x1", predict=lambda a, b: a / b).disagreement is None


def test_a_model_without_a_formula_is_scored_on_accuracy_and_never_recovers():
    record = graded("a/b", None, predict=lambda a, b: a / b, require="r2:0.99")
    assert (record.status, record.r2, record.passed, record.recovered) == ("ok", 1, True, False)


def test_an_unknown_operator_is_invalid_and_named():
    assert graded("a**3*b", "cube(x0)*x1").recovered
    record = graded("a**3*b", "cub(x0)*x1", predict=lambda a, b: a**3 * b, require="r2:0.5")
    assert (record.status, record.passed, record.r2) == ("invalid", False, None)
    assert "cub" in record.reason


def test_only_the_chosen_formula_counts_and_the_front_is_reported():
    record = graded("a*b", "x0", front=["x0", "nonsense(", "x1*x0"])
    assert (record.recovered, record.on_front) == (False, True)
    assert graded("a*b", "x0", front=["x0", "-1000*x0*x1"]).on_front is False


def test_methods_get_raw_data(project):
    project.write(
        "tiny.toml",
        '[[equation]]\nid = "q"\nformula = "2*x**2 + x"\nvariables = { x = [1, 5] }',
    )
    project.write(
        "quadratic.py",
        """
        import numpy as np
        def fit(X, y):
            return "{}*x0**2 + {}*x0 + {}".format(*np.polyfit(X[:, 0], y, 2))
        """,
    )
    assert project.grade("quadratic:fit", "--erbench-require=exact").status == 0


def test_hints_give_names_only_on_request_and_rename_once(project):
    project.write(
        "tiny.toml",
        """
        [[equation]]
        id = "dot"
        formula = "x1*y1 + x2*y2"
        description = "A dot product"
        variables = { x1 = [1, 5], x2 = [1, 5], y1 = [1, 5], y2 = [1, 5] }
        """,
    )
    project.write(
        "hinted.py",
        """
        def named(X, y, variable_names=None, description=None):
            assert description == "A dot product"
            assert set(variable_names) >= {"x1", "x2", "y1", "y2"}
            return "x1*y1 + x2*y2"

        def unnamed(X, y):
            return "x0*x2 + x1*x3"
        """,
    )
    assert project.grade("hinted:named").status == 1
    run = project.grade("hinted:named", "--erbench-hints", "--erbench-axis=dimension=2")
    assert (run.status, project.results()["settings"]["hints"]) == (0, True)
    assert "none of them" not in " ".join(run.output.split())
    run = project.grade("hinted:unnamed", "--erbench-hints")
    assert run.status == 0
    assert "hinted:unnamed took none of them" in " ".join(run.output.split())


def test_regrade_needs_only_the_file(project, capsys):
    project.write(
        "off.py", "import methods\ndef fit(X, y): return f'1.01*({methods.search(X, y)})'"
    )
    project.grade("off:fit", "--erbench-axis=dimension=2")
    (project.path / "tiny.toml").unlink()
    source, output = str(project.path / "results.json"), f"--output={project.path / 'new.json'}"
    assert main(["regrade", source, output]) == 0
    assert "verdicts that changed: 0" in capsys.readouterr().out
    assert project.cases("new.json") == project.cases()
    assert main(["regrade", source, output, "--require=exact"]) == 0
    assert "verdicts that changed: 6" in capsys.readouterr().out
    assert not any(case["passed"] for case in project.cases("new.json"))
    assert main(["regrade", source, output, "--judge=sympy"]) == 0
    assert project.results("new.json")["settings"]["judge"] == "sympy"
    products = [case for case in project.cases("new.json") if case["equation"] == "product"]
    assert {case["match"] for case in products} == {"scale"}


def test_regrade_leaves_out_what_a_run_by_that_rule_would(project):
    arc = '[[equation]]\nid = "arc"\nformula = "asin(x)"\nvariables = { x = [-1, 1] }\n'
    project.write("arc.toml", arc)
    options = ("methods:product", "--erbench-suite=arc.toml")
    project.grade(*options)
    source, output = str(project.path / "results.json"), f"--output={project.path / 'new.json'}"
    assert main(["regrade", source, output, "--require=extrapolation:0.99"]) == 0
    project.grade(*options, "--erbench-require=extrapolation:0.99")
    assert project.by_equation("new.json")["arc"]["status"] == "infeasible"
    for again, run in zip(project.cases("new.json"), project.cases(), strict=True):
        assert (again["status"], again["passed"]) == (run["status"], run["passed"])
