import textwrap

import numpy as np
import pytest

from pytest_erbench import FormulaError
from pytest_erbench.errors import UsageError
from support.planted import dataset_of, sound


def run_tests(project, text, *args):
    project.write("test_mine.py", "import pytest\n" + textwrap.dedent(text))
    return project.pytest("test_mine.py", "-v", "-rs", "-p", "no:cacheprovider", *args)


def test_the_marker_runs_a_test_on_each_case_with_the_data_of_a_run(project):
    project.write("spy.py", "def spy(X, y, random_state): return f'{y.sum()}*x0 + {random_state}'")
    project.grade("spy:spy", "-k", "product")
    text = f"""
        @pytest.mark.erbench("tiny.toml", axis="dimension=2", equation=["product", "sum"])
        def test_law(erbench):
            assert erbench.grade("methods:search")

        @pytest.mark.erbench(suite="tiny.toml", equation="product")
        def test_data(erbench):
            seen = f"{{erbench.y.sum()}}*x0 + {{erbench.random_state}}"
            assert seen == {project.cases()[0]["formula"]!r}
    """
    run = run_tests(project, text)
    assert "5 passed" in run.last_line
    assert "test_law[tiny-sum-dimension-2-seed0] PASSED" in run.output


@pytest.mark.slow
def test_it_works_under_xdist_with_a_users_axis_and_skips_what_is_infeasible(project):
    project.write(
        "more.toml", '[[equation]]\nid = "flat"\nformula = "a/a"\nvariables = {a = [1, 2]}'
    )
    project.write(
        "conftest.py",
        """
        from pytest_erbench import Axis
        def pytest_erbench_axes():
            return [Axis("head", [7], lambda X, y, level, rng: (X[:level], y[:level]))]
        """,
    )
    project.write(
        "test_mine.py",
        """
        import pytest
        @pytest.mark.erbench(suite=["tiny.toml", "more.toml"], axis="head")
        def test_rows(erbench):
            assert len(erbench.y) == erbench.condition.get("head", 200)
        """,
    )
    run = project.run("-n", "2", "-rs")
    assert "6 passed, 2 skipped" in run.last_line
    assert "infeasible: the target is constant" in run.output


@pytest.mark.parametrize(
    ("marker", "message"),
    [
        ("", "needs cases"),
        ('@pytest.mark.erbench(suit="smoke")', "Did you mean 'suite'?"),
        ('@pytest.mark.erbench(suite="smok")', "Did you mean 'smoke'?"),
        ('@pytest.mark.erbench(equation="ohms")', "Did you mean 'ohm'?"),
        ('@pytest.mark.erbench(axis="nois")', "Did you mean 'noise'?"),
        ("@pytest.mark.erbench(axis=[])", "axis cannot be []"),
        ("@pytest.mark.erbench(seeds=0)", "seeds must be a finite number above 0"),
        ('@pytest.mark.erbench("smoke", "quick")', "give the suite once"),
    ],
)
def test_misuse_is_an_error_without_a_traceback(project, marker, message):
    run = run_tests(project, f"{marker}\ndef test_it(erbench): pass")
    assert "1 error" in run.last_line
    assert message in run.output
    assert "fixture.py" not in run.output


def test_other_tests_are_left_alone(project):
    text = """
        @pytest.fixture
        def erbench():
            return "mine"

        def test_own_fixture(erbench):
            assert erbench == "mine"

        @pytest.mark.erbench(suite="smoke")
        def test_no_fixture():
            assert True
    """
    assert "2 passed" in run_tests(project, text).last_line


class Estimator:
    def __init__(self, factor=2.5, random_state=None):
        self.factor, self.random_state = factor, random_state

    def fit(self, X, y):
        X[:] = 0

    def expression(self):
        return f"{self.factor}*x0*x1"


class BlackBox:
    def fit(self, X, y):
        pass

    def predict(self, X):
        return 2.5 * X[:, 0] * X[:, 1]


@pytest.mark.parametrize("regressor", [Estimator, Estimator(), sound, "sparse"])
def test_grade_takes_every_shape_of_regressor(regressor):
    data = dataset_of()
    grade = data.grade(regressor)
    assert (bool(grade), grade.match, grade.r2) == (True, "exact", pytest.approx(1))
    assert data.X.min() >= 1


def test_grade_passes_parameters_on_and_a_miss_is_false():
    grade = dataset_of().grade(Estimator, factor=-2.5)
    assert (bool(grade), grade.match, grade.formula) == (False, "scale", "-2.5*x0*x1")
    box = dataset_of().grade(BlackBox)
    assert (bool(box), box.formula, box.r2_extrapolation) == (False, None, pytest.approx(1))
    with pytest.raises(UsageError, match="factor"):
        dataset_of().grade(Estimator, factr=1)


def test_judge_reads_the_columns_as_they_are_given():
    data = dataset_of(condition={"dimension": 5, "noise": 0.01})
    assert data.judge(data.truth.replace("2.5", "2.55")).match == "exact"
    assert not data.judge("2.5*x0*x1")
    assert not np.array_equal(data.test.X[:9], data.X[:9])
    with pytest.raises(FormulaError):
        data.judge("x9")
