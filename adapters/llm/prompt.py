"""What a language model is asked, and the formulas in what it answers."""

from __future__ import annotations

import re
from typing import Any, Iterable, Iterator, Sequence

import numpy as np

from pytest_erbench import FormulaError, parse
from pytest_erbench.adapting import Expression

from .markup import plain_text, without_thoughts

_ROWS_SHOWN = 30
_LONGEST_READ = 20_000
_MOST_FORMULAS = 20
_MOST_LINES = 8  # of one formula

_CODE_SPAN = re.compile(r"[`$]([^`$\n]+)[`$]")
_LIST_MARK = re.compile(r"^\s*(?:\d+[.)]|[*•]|return)\s+")
_DASH = re.compile(r"^\s*- ", re.MULTILINE)


def write_prompt(
    X: Any, y: Any, count: int, names: Sequence[str] | None, description: str | None
) -> str:
    inputs = list(names or (f"x{column}" for column in range(X.shape[1])))
    target, table = _target_name(inputs), np.column_stack([X, y])
    shown = np.linspace(0, len(y) - 1, min(len(y), _ROWS_SHOWN)).round().astype(int)
    wanted = "one formula" if count == 1 else f"{count} different formulas, one on each line,"
    lines = [
        f"Find the formula that gives {target} from {', '.join(inputs)}.",
        *([f"About {target}: {description}"] if description else []),
        f"The data have {len(y)} rows, which may be noisy. Some inputs may be irrelevant.",
        *(
            f"{name} runs from {values.min():.6g} to {values.max():.6g}."
            for name, values in zip([*inputs, target], table.T)
        ),
        "",
        ", ".join([*inputs, target]),
        *(", ".join(f"{value:.6g}" for value in row) for row in table[np.argsort(y)[shown]]),
        "",
        f'Answer with {wanted} starting with "{target} =". Write plain text, without LaTeX or '
        "code, and every constant as a number. You may use + - * / ** and sqrt, exp, log, sin, "
        "cos, tan, asin, acos, atan, tanh, erf, abs, min, max.",
    ]
    return "\n".join(lines)


def _target_name(inputs: Sequence[str]) -> str:
    name = "y"
    while name in inputs:
        name += "_out"
    return name


def read_formulas(reply: str, n_features: int, names: Sequence[str] | None) -> list[Expression]:
    """The formulas that start as the prompt asks or, failing that, any that stand alone."""
    text = without_thoughts(reply)
    if len(text) > _LONGEST_READ:  # conclusions come last
        text = text[-_LONGEST_READ:].partition("\n")[2]
    text = plain_text(text)

    def first_of(readings: Iterable[str]) -> Expression | None:
        for reading in readings:
            try:
                formula = parse(reading.strip().rstrip(".,"), n_features, names)
            except FormulaError:
                continue
            return formula if formula.variables else None  # a bare number is only a remark
        return None

    for places in (_assignments(text, _target_name(names or ())), _bare_formulas(text)):
        found = [formula for formula in map(first_of, places) if formula is not None]
        if found:
            return list(dict.fromkeys(found))[-_MOST_FORMULAS:]
    return []


def _assignments(text: str, target: str) -> Iterator[Iterable[str]]:
    """For each `y =`, the readings to try: with every line that may continue it, then fewer."""
    for match in re.finditer(rf"\b{target}\s*[=≈](?!=)\s*(?=([^`$]{{1,4000}}))", text):
        lines = re.split(r"\n\s*\n", match[1])[0].splitlines()[:_MOST_LINES]
        yield ["\n".join(lines[:count]) for count in range(len(lines), 0, -1)]


def _bare_formulas(text: str) -> Iterator[Iterable[str]]:
    if len(_DASH.findall(text)) > 1:  # a list; a single dash is a minus sign
        text = _DASH.sub("", text)
    yield [text]
    for line in text.splitlines():
        yield [_LIST_MARK.sub("", line), *_CODE_SPAN.findall(line)[::-1], line.rpartition(":")[2]]
