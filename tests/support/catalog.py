"""Small suites, and a way to run a command on them."""

from functools import cache

import pytest

from pytest_erbench.cli.main import main
from pytest_erbench.errors import UsageError
from pytest_erbench.problems.domain import Variable
from pytest_erbench.problems.equation import Equation
from pytest_erbench.suites.catalog import load_suites
from support.reference import reference_file

CSV = (
    "collection,task_ID,description,dtype,expression,name,scientific_field,support\n"
    'Ours,ours_0,"Énergie, in two\nlines",float,0.5*x_0*x_1^2,energy,Physics,'
    '"[[0.5, 10], [-1, 2]]"\n'
    'Counting,counting_0,,int,(-1)**x_0*x_0,signs,Mathematics,"[[0, 40]]"\n'
)


def entry(id_="law", formula="m*v", variables="m = [1, 2], v = [3, 4]", more=""):
    lines = ["[[equation]]", f"id = '{id_}'", f"formula = '{formula}'"]
    return "\n".join([*lines, f"variables = {{ {variables} }}", more, ""])


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


def load(path, content, **options):
    (suite,) = load_suites([save(path, content)], **options)
    return suite


def refusal(function, *args, **options):
    with pytest.raises(UsageError) as caught:
        function(*args, **options)
    return str(caught.value)


def law(formula, id_="law", integer=False, **ranges):
    variables = tuple(Variable(name, *ends, integer=integer) for name, ends in ranges.items())
    return Equation(id_, formula, variables)


@cache
def reference_equations():
    files = [str(reference_file(f"erbench/train_{part}.csv")) for part in ("permissive", "sa")]
    return [equation for suite in load_suites(files) for equation in suite.equations]


def command(capsys, *arguments):
    """The exit code, the output and the errors of an `erbench` command."""
    status = main([str(argument) for argument in arguments])
    return status, *capsys.readouterr()
