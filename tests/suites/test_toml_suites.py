import math
from dataclasses import replace

import pytest

from pytest_erbench.problems.domain import Variable
from pytest_erbench.suites.formats.toml_writer import suite_text
from support.catalog import entry, load, refusal

FULL = """
format = 1
description = "Two laws"
field = "mechanics"

[[equation]]
id = "drag"
formula = "0.5*ρ*v**2/c + n"
description = "Force in a café"
source = "Rayleigh"
complexity = 5
flaws = ["weak"]
hypatiax = "defi"
split = "v"
extrapolation = { v = [0.9, 0.95] }
[equation.variables]
"ρ" = { range = [1e-3, 1e20], scale = "log", sign = "both" }
v = { range = [0.1, 0.9], tie = "c" }
c = [1, "2*pi"]
n = { range = [0, 9], integer = true }

[[equation]]
id = 7
formula = "y = lambda*E"
field = "optics"
variables = { lambda = [1, 2], E = [1, 2] }
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mine.toml"


def test_every_key_is_read(path):
    suite = load(path, FULL)
    drag, other = suite.equations
    assert (suite.name, suite.spec, suite.description) == ("mine", str(path), "Two laws")
    assert drag.variables == (
        Variable("ρ", 1e-3, 1e20, scale="log", sign="both"),
        Variable("v", 0.1, 0.9, tie="c"),
        Variable("c", 1, 2 * math.pi),
        Variable("n", 0, 9, integer=True),
    )
    assert drag.extrapolation == ((1e-3, 1e20), (0.9, 0.95), (1, 2 * math.pi), (0, 9))
    assert (drag.field, drag.source, drag.complexity) == ("mechanics", "Rayleigh", 5)
    assert (drag.flaws, drag.hypatiax, drag.split) == (("weak",), "defi", "v")
    assert (other.id, other.field) == ("7", "optics")
    assert other.truth.evaluate([[2, 3]]) == [6]


def test_what_is_written_reads_back_the_same(path):
    drag, other = load(path, FULL).equations
    equations = (replace(drag, description='a "quote", \\ \x7f and\na line 🙂'), other)
    assert load(path, suite_text(equations, "Two laws", "Made\nby hand")).equations == equations


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_encodings_and_line_ends_change_nothing(path, encoding, newline):
    text = entry(more='description = "Café, 5 €"')
    expected = load(path, text)
    assert load(path, text.replace("\n", newline).encode(encoding)) == expected


@pytest.mark.parametrize(
    ("written", "safe"),
    [
        ("I.6.2a", "I.6.2a"),
        ("Ohm’s law", "Ohms-law"),
        ("gas::ideal [n=1]", "gas-ideal-n-1"),
        (" Adams – Williamson (1923) ", "Adams-Williamson-1923"),
        ("Schrödinger/2", "Schrödinger-2"),
    ],
)
def test_ids_become_safe_for_node_ids(path, written, safe):
    assert load(path, entry(written)).equations[0].id == safe


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"formula": "m*q"}, "unknown name 'q'"),
        ({"formula": "m*(v"}, "("),
        ({"formula": ""}, "empty"),
        ({"formula": r"3 - \frac{m}{1+v}"}, "LaTeX"),
        ({"variables": "m = [2, 1], v = [1, 2]"}, "reversed"),
        ({"variables": "m = [1, 1], v = [1, 2]"}, "empty"),
        ({"variables": "m = [nan, 1], v = [1, 2]"}, "not finite"),
        ({"variables": "m = [0, inf], v = [1, 2]"}, "not finite"),
        ({"variables": "m = [0, 1, 2], v = [1, 2]"}, "two numbers"),
        ({"variables": "m = [false, true], v = [1, 2]"}, "not a number"),
        ({"variables": "m = [0, 'v'], v = [1, 2]"}, "not a number"),
        ({"variables": "m = [0, '1,5'], v = [1, 2]"}, "not a number"),
        ({"variables": "m = { scale = 'log' }"}, "two numbers"),
        ({"variables": "m = { range = [0, 1], scale = 'log' }"}, "above zero"),
        ({"variables": "m = { range = [1, 2], scale = 'logs' }"}, "linear or log, not 'logs'"),
        ({"variables": "m = { range = [1, 2], integre = true }"}, "Did you mean 'integer'"),
        ({"variables": "m = { range = [1, 2], integer = 'false' }"}, "true or false"),
        ({"variables": "m = { range = [0.2, 1.7], integer = true }"}, "two integers"),
        ({"variables": "m = { range = [0, 1e17], integer = true }"}, "2**53"),
        ({"variables": "m = { range = [-1, 2], sign = 'both' }"}, "magnitude"),
        ({"variables": "m = { range = [1, 2], tie = 'm' }"}, "tie must name another"),
        ({"variables": "m = { range = [1, 2], tie = 'q' }, v = [1, 2]"}, "tied to 'q'"),
        ({"variables": "m = { range = [1, 2], tie = 'v', integer = true }, v = [1, 2]"}, "both"),
        ({"variables": "'m 1' = [1, 2]"}, "variable called 'm 1'"),
        ({"variables": "2m = [1, 2]"}, "variable called '2m'"),
        ({"variables": ""}, "no variables"),
        ({"more": "descripton = 'x'"}, "Did you mean 'description'"),
        ({"more": "description = 3"}, "text in quotes"),
        ({"more": "extrapolation = { q = [1, 2] }"}, "unknown name 'q'"),
        ({"more": "extrapolation = { m = [3, 2] }"}, "extrapolation range [3, 2] of m"),
        ({"more": "extrapolation = [[1, 2], [3, 4]]"}, "a range for each name"),
        ({"more": "complexity = -1"}, "whole number"),
        ({"more": "flaws = ['no-efect']"}, "a list of: constant, no-effect"),
        ({"more": "hypatiax = 'core'"}, "core15"),
        ({"more": "split = ['m']"}, "split must be"),
        ({"more": "split = 'q'"}, "Choose from: m, v"),
        ({"more": "field = mechanics"}, "not valid TOML"),
    ],
)
def test_a_bad_equation_is_named_with_file_line_and_cause(path, bad, cause):
    message = refusal(load, path, entry("good") + entry("bad", **bad))
    line = 10 if "TOML" in cause else 6
    assert f"{path}, line {line}, equation 'bad'" in message
    assert cause in message.partition("'bad'")[2]


@pytest.mark.parametrize("formula", [r"3 - \frac{m}{1+v}", r"\sqrt{m}", r"\beta m", r"m \cdot v"])
def test_latex_in_double_quotes_is_recognised(path, formula):
    message = refusal(load, path, entry("tex").replace("'m*v'", f'"{formula}"'))
    assert all(part in message for part in (str(path), "'tex'", "LaTeX"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no equations"),
        ("format = 2\nnovelty = 1\n" + entry(), "Upgrade pytest-erbench"),
        ("format = '1'\n" + entry(), "format must be 1"),
        (entry().replace("equation]]", "equations]]"), "Did you mean 'equation'"),
        (entry().replace("[[equation]]", "[equation]"), "double brackets"),
        (entry().replace("id = 'law'\n", ""), "'id' is missing"),
        (entry("::"), "letter or digit"),
        (entry().replace("'m*v'", "“m*v”"), "straight quotes"),
        (entry("a b") + entry("a-b"), "already taken by 'a b' on line 1"),
        (b"PK\x03\x04\x00\x00\x81\xff", "UTF-8"),
    ],
)
def test_a_bad_file_is_refused(path, content, cause):
    message = refusal(load, path, content)
    assert str(path) in message
    assert cause in message


def test_all_bad_equations_are_named_at_once_or_skipped(path):
    text = entry("one", "q") + entry("good") + entry("two", "r") + entry("good")
    message = refusal(load, path, text)
    assert "3 bad equations" in message
    assert "--erbench-skip-bad-rows" in message
    suite = load(path, text, skip_bad_rows=True)
    assert [equation.id for equation in suite.equations] == ["good"]
    for warning, line in zip(suite.warnings, (1, 11, 16), strict=True):
        assert f"line {line}," in warning
        assert warning.removeprefix("left out ") in message


def test_skipping_never_leaves_an_empty_suite(path):
    assert "unknown name 'q'" in refusal(load, path, entry(formula="q"), skip_bad_rows=True)


def test_inline_tables_have_lines_too(path):
    rows = [
        f"{{ id = '{name}', formula = '{name}', variables = {{ a = [0, 1] }} }}," for name in "ab"
    ]
    assert "line 3, equation 'b'" in refusal(load, path, "\n".join(["equation = [", *rows, "]"]))


def test_a_formula_is_never_run(path, tmp_path):
    witness = tmp_path / "ran"
    refusal(load, path, entry(formula=f'open("{witness}", "w")'))
    assert not witness.exists()
