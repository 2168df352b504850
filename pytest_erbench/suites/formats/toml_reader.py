"""Read a suite in our own format."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_type_hints

import msgspec
import numpy as np
from msgspec import Meta

from ...errors import FormulaError, UsageError, did_you_mean
from ...formula.parser import parse
from ...problems.domain import Range, Variable
from ...problems.equation import Equation, Suite
from ...problems.system import System
from ..audit import Flaw
from ..systems import state_equation, with_box
from ..units import NUMBER
from .measured import DataFiles, with_measurements
from .suite_file import BadRow, RawEquation, check_system, check_units, checked, gather, safe_id

FORMAT = 1
_HEADER = r"""^[ \t]*\[\[[ \t]*["']?(?:{})["']?[ \t]*\]\]"""
EQUATION_HEADER = re.compile(_HEADER.format("equation|system"), re.MULTILINE)

_LEFT_SIDE = re.compile(r"\s*([^\W\d]\w*)\s*=(?!=)")
_WORD_OR_NUMBER = re.compile(rf"{NUMBER.pattern}|\w+")

_TomlTable = dict[str, Any]


def _must_be(form: str) -> Meta:
    """What the error says that a key's value must be."""
    return Meta(description=form)


_Text = Annotated[str, _must_be("text in quotes")]
_Benchmark = Annotated[
    Literal["core15", "feynman30", "defi"] | None, _must_be("core15, feynman30 or defi")
]
_Units = Annotated[
    dict[str, str | int | float], _must_be('units by name, as in { v = "m/s", "9.81" = "m/s^2" }')
]
_Flaws = Annotated[list[Flaw] | Flaw, _must_be(f"a list of: {', '.join(get_args(Flaw))}")]
_RANGES = _must_be("a range for each name, as in { m = [0.5, 10] }")


class _Keys(msgspec.Struct, forbid_unknown_fields=True):
    """The keys of a TOML table, and their types."""


class _FileKeys(_Keys):
    format: Annotated[Literal[1], _must_be("1")] = 1
    description: _Text = ""
    equation: Annotated[
        list[_TomlTable], _must_be("tables that start with [[equation]], in double brackets")
    ] = []
    system: Annotated[
        list[_TomlTable], _must_be("tables that start with [[system]], in double brackets")
    ] = []
    units: _Units = {}
    source: _Text = ""
    field: _Text = ""
    hypatiax: _Benchmark = None


class _EquationKeys(_Keys):
    id: Annotated[str | int, _must_be("text in quotes")]
    formula: _Text
    variables: Annotated[_TomlTable | list[str] | str, _RANGES] = []
    units: _Units = {}
    target: _Text = ""
    data: Annotated[str | None, _must_be("a file's name in quotes")] = None
    constants: Annotated[
        _TomlTable | list[str] | str, _must_be('a list of names, as in ["a", "b"]')
    ] = []
    description: _Text = ""
    extrapolation: Annotated[_TomlTable, _RANGES] = {}
    complexity: Annotated[
        Annotated[int, Meta(ge=0)] | None, _must_be("a whole number of operators")
    ] = None
    flaws: _Flaws = []
    split: Annotated[str | None, _must_be("a variable's name in quotes")] = None
    source: _Text = ""
    field: _Text = ""
    hypatiax: _Benchmark = None


class _SystemKeys(_Keys):
    id: Annotated[str | int, _must_be("text in quotes")]
    rates: Annotated[
        dict[str, str | int | float],
        _must_be('a formula for each state, as in { q = "p", p = "-2.1*q" }'),
    ]
    starts: Annotated[
        list[list[float | str]], _must_be("a list of starts, as in [[1, 0], [-0.5, 2]]")
    ]
    time: Annotated[list[float | str], _must_be("a range, as in [0, 10]")]
    description: _Text = ""
    flaws: _Flaws = []
    source: _Text = ""
    field: _Text = ""


class _VariableKeys(_Keys):
    range: Any = None
    scale: Annotated[Literal["linear", "log"], _must_be("linear or log")] = "linear"
    integer: Annotated[bool, _must_be("true or false, without quotes")] = False
    sign: Annotated[
        Literal["positive", "negative", "both"], _must_be("positive, negative or both")
    ] = "positive"
    tie: _Text = ""


_K = TypeVar("_K", bound=_Keys)


def read_toml(path: Path, text: str, skip_bad_rows: bool = False, check: bool = True) -> Suite:
    """Without `check`, no formula or unit is read until it is needed, and no system integrated."""
    document = _load(path, text)
    if isinstance(version := document.get("format"), int) and version > FORMAT:
        raise UsageError(
            f"{path} is in format {version}, and this release reads format {FORMAT}. "
            "Upgrade pytest-erbench."
        )
    try:
        top = _read_keys(_FileKeys, document, "at the top of the file")
    except BadRow as error:
        raise UsageError(f"{path}: {error}") from None
    defaults = {"source": top.source, "field": top.field}
    equation = partial(_equation, top, DataFiles(path.parent), check)
    kinds = (
        (top.equation, _lines(text, "equation", "formula", top.equation), equation),
        (top.system, _lines(text, "system", "starts", top.system), partial(_system, check)),
    )
    entries = (
        RawEquation(line, str(table.get("id", "")), partial(build, defaults | table))
        for tables, lines, build in kinds
        for table, line in zip(tables, lines, strict=True)
    )
    return gather(path, entries, skip_bad_rows, top.description)


def _load(path: Path, text: str) -> _TomlTable:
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


def _lines(text: str, kind: str, key: str, tables: list[_TomlTable]) -> Iterator[int | None]:
    """The line on which each table starts, which tomllib does not report. Each has the `key`."""
    if not tables:
        return
    starts = [found.start() for found in re.finditer(_HEADER.format(kind), text, re.MULTILINE)]
    if len(starts) != len(tables):  # inline tables, or a header quoted in a description
        starts = [found.start() for found in re.finditer(rf"\b{key}\s*=", text)]
    if len(starts) != len(tables):
        yield from [None] * len(tables)
        return
    line, previous = 1, 0
    for start in starts:
        line, previous = line + text.count("\n", previous, start), start
        yield line


def _read_keys(keys: type[_K], table: _TomlTable, where: str) -> _K:
    table = {key: v.strip(" \n") if isinstance(v, str) else v for key, v in table.items()}
    try:
        return msgspec.convert(table, keys)
    except msgspec.ValidationError:  # its message would name types, and no fix
        kinds = get_type_hints(keys, include_extras=True)
    _refuse_unknown(table, kinds, where)
    for key, value in table.items():
        try:
            msgspec.convert(value, kinds[key])
        except msgspec.ValidationError:
            form = kinds[key].__metadata__[0].description
            raise BadRow(f"{key} must be {form}, not {value!r:.80}, {where}.") from None
    raise BadRow(f"the key {next(key for key in kinds if key not in table)!r} is missing.")


def _refuse_unknown(names: Collection[str], known: Collection[str], where: str) -> None:
    for name in names:
        if name not in known:
            raise BadRow(
                f"unknown name {name!r} {where}.{did_you_mean(name, known)} "
                f"Choose from: {', '.join(known)}."
            )


def _equation(top: _FileKeys, files: DataFiles, check: bool, table: _TomlTable) -> Equation:
    keys = _read_keys(_EquationKeys, {"hypatiax": top.hypatiax} | table, "in [[equation]]")
    left_side = _LEFT_SIDE.match(keys.formula)
    ranges = keys.variables if isinstance(keys.variables, dict) else {}
    equation = Equation(
        id=safe_id(str(keys.id)),
        formula=keys.formula,
        variables=tuple(_variable(name, spec) for name, spec in ranges.items()),
        description=keys.description,
        field=keys.field,
        source=keys.source,
        stated_complexity=keys.complexity,
        flaws=tuple(_listed(keys.flaws)),
        hypatiax=keys.hypatiax,
        split=keys.split,
        target=keys.target or (left_side[1] if left_side else "y"),
    )
    if keys.data is not None:
        if not (keys.target or left_side):
            raise BadRow("the key 'target' is missing. It names the column that the law gives.")
        names = list(dict.fromkeys(_listed(keys.variables)))
        equation = with_measurements(equation, files, keys.data, names, _guesses(keys.constants))
    elif keys.constants:
        raise BadRow("unknown constants need data to be fitted to. Or write in their values.")
    elif not ranges:
        raise BadRow(f"it has no variables with ranges, and no data. Give {_RANGES.description}.")
    _refuse_unknown([keys.split] if keys.split else [], equation.names, "as the split")
    equation = replace(
        equation,
        extrapolation=_extrapolation(keys.extrapolation, equation),
        units=_units(equation, keys.units, top.units),
    )
    return check_units(checked(equation)) if check else equation


def _system(check: bool, table: _TomlTable) -> list[Equation]:
    keys = _read_keys(_SystemKeys, table, "in [[system]]")
    system = System(
        id=safe_id(str(keys.id)),
        states=tuple(keys.rates),
        rates=tuple(map(str, keys.rates.values())),
        starts=tuple(tuple(_number("the starts", x) for x in start) for start in keys.starts),
        time=_range("time", keys.time),
    )
    flaws = tuple(_listed(keys.flaws))
    like = Equation("", "", (), keys.description, keys.field, keys.source, flaws=flaws)
    if check:
        check_system(system)
    states = [state_equation(system, state, like) for state in range(len(system.states))]
    return list(map(with_box, states)) if check else states


def _listed(names: Collection[str]) -> Collection[str]:
    return [names] if isinstance(names, str) else names


def _guesses(constants: _TomlTable | list[str] | str) -> dict[str, float]:
    """The unknown constants, each with the value from which to start its fit."""
    if isinstance(constants, dict):
        return {name: _number(name, value) for name, value in constants.items()}
    return dict.fromkeys(_listed(constants), 1.0)


def _units(equation: Equation, own: _Units, shared: _Units) -> tuple[tuple[str, str], ...]:
    """The equation's own units, and those at the top of the file that it has a use for."""
    used = {*equation.names, equation.target, *_WORD_OR_NUMBER.findall(equation.formula)}
    units = {name: unit for name, unit in shared.items() if name in used} | own
    if all(map(NUMBER.fullmatch, units)):
        return ()
    return tuple((name, str(unit).strip()) for name, unit in units.items())


def _variable(name: str, spec: object) -> Variable:
    if not isinstance(spec, dict):
        return Variable(name, *_range(name, spec))
    keys = _read_keys(_VariableKeys, spec, f"in the variable {name}")
    low, high = _range(name, keys.range)
    return Variable(name, low, high, keys.scale, keys.integer, keys.sign, keys.tie or None)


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


def _extrapolation(ranges: _TomlTable, equation: Equation) -> tuple[Range, ...] | None:
    if not ranges:
        return None
    _refuse_unknown(ranges, equation.names, "in extrapolation")
    return tuple(_range(v.name, ranges.get(v.name, [v.low, v.high])) for v in equation.variables)
