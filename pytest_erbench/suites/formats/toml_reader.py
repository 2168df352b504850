"""Read a suite in our own format."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import FormulaError, UsageError, did_you_mean
from ...formula.parser import parse
from ...problems.domain import Range, Variable
from ...problems.equation import Equation
from ..units import NUMBER
from .measured import with_measurements
from .suite_file import FLAWS, BadRow, Row, SuiteFile, check_units, checked, gather, safe_id

FORMAT = 1
EQUATION_HEADER = re.compile(r"""^[ \t]*\[\[[ \t]*["']?equation["']?[ \t]*\]\]""", re.MULTILINE)

_DEFAULT_KEYS = ("source", "field", "hypatiax")
_FILE_KEYS = ("format", "description", "equation", "units", *_DEFAULT_KEYS)
_EQUATION_KEYS = (
    *("id", "formula", "variables", "units", "target", "data", "constants"),
    *("description", "extrapolation", "complexity", "flaws", "split"),
    *_DEFAULT_KEYS,
)
_VARIABLE_KEYS = ("range", "scale", "integer", "sign", "tie")
_BENCHMARKS = ("core15", "feynman30", "defi")
_LEFT_SIDE = re.compile(r"\s*([^\W\d]\w*)\s*=(?!=)")
_WORD_OR_NUMBER = re.compile(rf"{NUMBER.pattern}|\w+")

TomlTable = dict[str, Any]


def read_toml(path: Path, text: str, skip_bad_rows: bool = False, check: bool = True) -> SuiteFile:
    """Without `check`, no formula or unit is read until it is needed."""
    document = _load(path, text)
    try:
        _check_format(document.get("format", FORMAT))
        _check_keys(document, _FILE_KEYS, "at the top of the file")
        description = _text(document, "description")
        defaults = {key: _text(document, key) for key in _DEFAULT_KEYS if key in document}
        shared_units = _unit_table(document)
        tables = document.get("equation", [])
        if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            raise BadRow("start each equation with [[equation]], in double brackets.")
    except BadRow as error:
        raise UsageError(f"{path}: {error}") from None
    build = partial(_equation, path.parent, shared_units, check)
    rows = (
        Row(line, str(table.get("id", "")), partial(build, defaults | table))
        for table, line in zip(tables, _lines(text, tables), strict=True)
    )
    return gather(path, rows, skip_bad_rows, description)


def outline(path: Path, text: str) -> tuple[int, str]:
    """The number of equations and the description, with only the head of the file parsed."""
    head, *entries = EQUATION_HEADER.split(text)
    document = _load(path, head)
    return len(entries or document.get("equation", ())), str(document.get("description", ""))


def _load(path: Path, text: str) -> TomlTable:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(_syntax_message(path, text, str(error))) from None


def _syntax_message(path: Path, text: str, cause: str) -> str:
    """Name the line and the equation that a TOML error is in, and quote the line."""
    position = re.search(r" \(at line (\d+), column \d+\)", cause)
    if position is None:
        return f"{path} is not valid TOML: {cause}."
    number = int(position[1])
    lines = text.split("\n")
    line, before = lines[number - 1].strip(), "\n".join(lines[:number])
    found = re.search(r"""^\s*id\s*=\s*["'](.*?)["']""", EQUATION_HEADER.split(before)[-1], re.M)
    label = f", equation {found[1]!r}" if found else ""
    hint = ""
    if re.match(r"formula\b.*\\[A-Za-z]", line):
        hint = " A formula is plain text, not LaTeX."
    elif re.search("[“”‘’]", line):
        hint = " Use straight quotes."
    cause = cause.replace(position[0], "")
    return f"{path}, line {number}{label}: not valid TOML: {cause}.{hint}\n  {line[:200]}"


def _lines(text: str, tables: list[TomlTable]) -> Iterator[int | None]:
    """The line on which each equation starts, which tomllib does not report."""
    starts = [header.start() for header in EQUATION_HEADER.finditer(text)]
    if len(starts) != len(tables):  # inline tables, or a header quoted in a description
        starts = [key.start() for key in re.finditer(r"\bformula\s*=", text)]
    if len(starts) != len(tables):
        yield from [None] * len(tables)
        return
    line, previous = 1, 0
    for start in starts:
        line, previous = line + text.count("\n", previous, start), start
        yield line


def _check_format(version: object) -> None:
    if type(version) is int and version > FORMAT:
        raise BadRow(
            f"it is in format {version}, and this release reads format {FORMAT}. "
            "Upgrade pytest-erbench."
        )
    if type(version) is not int or version != FORMAT:
        raise BadRow(f"format must be {FORMAT}, not {version!r}.")


def _check_keys(table: TomlTable, known: Collection[str], where: str) -> None:
    for key in table:
        if key not in known:
            raise BadRow(
                f"unknown key {key!r} {where}.{did_you_mean(key, known)} "
                f"The keys are: {', '.join(known)}."
            )


def _equation(
    folder: Path, shared_units: dict[str, str], check: bool, table: TomlTable
) -> Equation:
    _check_keys(table, _EQUATION_KEYS, "in [[equation]]")
    is_measured = "data" in table
    formula = _text(table, "formula")
    left_side = _LEFT_SIDE.match(formula)
    for key in ("id", "formula", "target" if is_measured else "variables"):
        if key not in table and not (key == "target" and left_side):
            raise BadRow(
                f"the key {key!r} is missing. Each equation needs an id, a formula, and either "
                "variables, or data and the name of their target column."
            )
    if "constants" in table and not is_measured:
        raise BadRow("unknown constants need data to be fitted to. Or write in their values.")
    variables: tuple[Variable, ...] = ()
    if not is_measured or isinstance(table.get("variables"), dict):
        variables = tuple(_variable(*entry) for entry in _by_name(table, "variables").items())
    equation = Equation(
        id=safe_id(str(table["id"]) if type(table["id"]) is int else _text(table, "id")),
        formula=formula,
        variables=variables,
        description=_text(table, "description"),
        field=_text(table, "field"),
        source=_text(table, "source"),
        stated_complexity=_complexity(table.get("complexity")),
        flaws=_flaws(table.get("flaws", [])),
        hypatiax=_choice(table.get("hypatiax"), "hypatiax", _BENCHMARKS),
        target=_text(table, "target") or (left_side[1] if left_side else "y"),
    )
    if is_measured:
        names = equation.names or _names(table, "variables")
        equation = with_measurements(equation, folder, _text(table, "data"), names, _guesses(table))
    equation = replace(
        equation,
        extrapolation=_extrapolation(table, equation.variables),
        split=_choice(table.get("split"), "split", equation.names),
        units=_units(table, equation, shared_units),
    )
    return check_units(checked(equation)) if check else equation


def _names(table: TomlTable, key: str) -> list[str]:
    names = table.get(key, [])
    names = [names] if isinstance(names, str) else names
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise BadRow(f'{key} must be a list of names in quotes, as in {key} = ["a", "b"].')
    return list(dict.fromkeys(names))


def _guesses(table: TomlTable) -> dict[str, float]:
    """The unknown constants, each with the value from which to start its fit."""
    if isinstance(table.get("constants"), dict):
        return {name: _number(name, value) for name, value in table["constants"].items()}
    return dict.fromkeys(_names(table, "constants"), 1.0)


def _unit_table(table: TomlTable) -> dict[str, str]:
    units = table.get("units", {})
    if not isinstance(units, dict) or not all(isinstance(u, str) or u == 1 for u in units.values()):
        raise BadRow(
            'units must give each unit in quotes, as in units = { v = "m/s", "9.81" = "m/s^2" }.'
        )
    return {name: str(unit).strip() for name, unit in units.items()}


def _units(
    table: TomlTable, equation: Equation, shared: dict[str, str]
) -> tuple[tuple[str, str], ...]:
    """The equation's own units, and those at the top of the file that it has a use for."""
    used = {*equation.names, equation.target, *_WORD_OR_NUMBER.findall(equation.formula)}
    units = {name: unit for name, unit in shared.items() if name in used} | _unit_table(table)
    return () if all(map(NUMBER.fullmatch, units)) else tuple(units.items())


def _text(table: TomlTable, key: str) -> str:
    value = table.get(key, "")
    if not isinstance(value, str):
        raise BadRow(f"{key} must be text in quotes, not {value!r}.")
    return value.strip(" \n")


def _by_name(table: TomlTable, key: str) -> TomlTable:
    if not isinstance(table[key], dict):
        raise BadRow(f"{key} must give a range for each name, as in {key} = {{ m = [0.5, 10] }}.")
    by_name: TomlTable = table[key]
    return by_name


def _choice(value: Any, what: str, options: Collection[str]) -> Any:
    if value is not None and not (isinstance(value, str) and value in options):
        raise BadRow(
            f"{what} cannot be {value!r}.{did_you_mean(str(value), options)} "
            f"Choose from: {', '.join(options)}."
        )
    return value


def _variable(name: str, spec: object) -> Variable:
    if not isinstance(spec, dict):
        return Variable(name, *_range(name, spec))
    _check_keys(spec, _VARIABLE_KEYS, f"in the variable {name}")
    integer = spec.get("integer", False)
    if not isinstance(integer, bool):
        raise BadRow(f"integer must be true or false, without quotes, for {name}.")
    return Variable(
        name,
        *_range(name, spec.get("range")),
        scale=_choice(spec.get("scale", "linear"), f"the scale of {name}", ("linear", "log")),
        integer=integer,
        sign=_choice(
            spec.get("sign", "positive"), f"the sign of {name}", ("positive", "negative", "both")
        ),
        tie=_text(spec, "tie") or None,
    )


def _range(name: str, ends: object) -> Range:
    if not isinstance(ends, list) or len(ends) != 2:
        found = "" if ends is None else f", not {ends!r}"
        raise BadRow(f"{name} needs a range of two numbers, such as [0.5, 10]{found}.")
    return _number(name, ends[0]), _number(name, ends[1])


def _number(name: str, end: Any) -> float:
    """An end of a range: a number, or a constant formula such as "2*pi"."""
    try:
        if type(end) in (int, float):
            return float(end)
        if isinstance(end, str) and not (constant := parse(end)).variables:
            return float(constant.evaluate(np.zeros((1, 1)))[0])
    except (FormulaError, OverflowError):
        pass
    raise BadRow(f"the range of {name} holds {end!r}, which is not a number.")


def _extrapolation(table: TomlTable, variables: tuple[Variable, ...]) -> tuple[Range, ...] | None:
    if "extrapolation" not in table:
        return None
    ranges = _by_name(table, "extrapolation")
    _check_keys(ranges, [variable.name for variable in variables], "in extrapolation")
    if not ranges:
        return None
    return tuple(
        _range(v.name, ranges[v.name]) if v.name in ranges else (v.low, v.high) for v in variables
    )


def _complexity(value: object) -> int | None:
    if value is None or (type(value) is int and value >= 0):
        return value
    raise BadRow(f"complexity must be a whole number of operators, not {value!r}.")


def _flaws(value: object) -> tuple[str, ...]:
    flaws = value if isinstance(value, list) else [value]
    return tuple(_choice(flaw, "a flaw", FLAWS) for flaw in flaws)
