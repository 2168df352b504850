"""`erbench judge`"""

import shlex

import pytest

from pytest_erbench.cli.main import main


@pytest.mark.parametrize(
    ("arguments", "status", "shown"),
    [
        ("x0*x1 1.0000001*x1*x0 --domain=[[1,5],[1,5]]", 0, "recovered (exact)"),
        ("x0*x1 x0+x1 --domain=1:5,1:5", 1, "not recovered (none)"),
        ("-h*c -c*h --domain=h=1:5,c=-pi:2*pi", 0, "(exact)"),
        ("--domain -5:-1 -x0 'abs(x0)'", 0, "(exact)"),
        ("m/v m*v**-1 --domain=1:5,1:5 --names=m,v", 0, "(exact)"),
        ("""m m --domain='{"m": [1, 5]}'""", 0, "(exact)"),
        ("x0 'floor(x0)' --domain=[0,20]", 1, "(none)"),
        ("x0 'floor(x0)' --domain=0:20 --integer", 0, "(exact)"),
        ("n*x 'floor(n)*x' --domain=n=0:20:int,x=1:2", 0, "(exact)"),
        ("'sin(2*x0)' 'sin(2.01*x0)' --domain=0:1", 1, "(form)"),
        ("'sin(2*x0)' 'sin(2.01*x0)' --domain=0:1 --tolerance=0.01", 0, "(exact)"),
        ("2*x0 'mul(sqrt(-4.000), X0)' --domain=1:5 --dialect=gplearn", 0, "(exact)"),
        ("""x0 x1 --domain=1:5 --dialect='{"index_base": 1}'""", 0, "(exact)"),
        ("x0 x0+1 --domain=1:5 --judge=sympy", 0, "is the constant -1"),
        ("x0 x0", 4, "--domain"),
        ("x0 x0 --domain=1-5", 4, "write 1:5,1:5"),
        ("x0 x0 --domain=1:inf", 4, "not a finite number"),
        ("x0 x0 --domain=5:1", 4, "range"),
        ("x0 x0 --domain=[[1,5]", 4, "not JSON"),
        ("x0 x0 --domain=[[1,2,3]]", 4, "not [low, high]"),
        ("x0 x0 --domain=a=1:5,1:5", 4, "all named"),
        ("x0 x0 --domain=1:5 --names=a,b", 4, "--names must match"),
        ("x0*x1 x0 --domain=1:5", 4, "cannot read TRUTH: there is no variable 'x1'"),
        ("x0 ARG0 --domain=1:5", 4, 'dialect = "deap"'),
        ("x0 x0 --domain=1:5 --dialect=gplern", 4, "Did you mean 'gplearn'"),
        ("x0 x0 --domain=1:5 --dialect={", 4, "not valid JSON"),
        pytest.param(
            f"""x0 x0 --domain=1:5 --dialect='{{"a":{"[" * 10**5}'""", 4, "JSON", id="deep"
        ),
        ("x0 x0 --domain=1:5 --tolerance=-1", 4, "tolerance"),
        ("x0 x0 --domain=1:5 --tolerence=1", 4, "--tolerence"),
    ],
)
def test_status_and_output(arguments, status, shown, capsys):
    assert main(["judge", *shlex.split(arguments)]) == status
    printed = capsys.readouterr()
    assert shown in (printed.err if status == 4 else printed.out)
