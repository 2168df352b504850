"""What a language model is asked, and the formulas in what it answers."""

from __future__ import annotations

import re
from typing import Any, Iterable, Iterator, Sequence

import numpy as np

from pytest_erbench import FormulaError, parse
from pytest_erbench.adapting import Expression

_ROWS_SHOWN = 30
_LONGEST_READ = 20_000
_MOST_FORMULAS = 20
_MOST_LINES = 8  # of one formula

_CODE_SPAN = re.compile(r"[`$]([^`$\n]+)[`$]")
_LIST_MARK = re.compile(r"^\s*(?:\d+[.)]|[*•]|return)\s+")
_DASH = re.compile(r"^\s*- ", re.MULTILINE)

# A fenced block, or lines of Python with the indented ones below them.
_CODE = re.compile(
    r"^[ \t]*```(?s:.*?)^[ \t]*```|(?:^(?:import|from|def|\w+ =) .*\n(?:(?:[ \t].*)?\n)*)+",
    re.MULTILINE,
)
_FUNCTION_HEAD = re.compile(r"^\s*def \w+\(", re.MULTILINE)

_TAG = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning)"
_OPENING = rf"<{_TAG}>|\[THINK\]|◁think▷|<\|channel\|>analysis"
_CLOSING = rf"</{_TAG}>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>"
_THOUGHT = re.compile(rf"(?:{_OPENING}).*?(?:{_CLOSING}|\Z)", re.DOTALL | re.IGNORECASE)
# Some servers put the opening tag in the prompt, so that the reply has only the closing one.
_UNOPENED_THOUGHT = re.compile(rf"\A.*(?:{_CLOSING})", re.DOTALL | re.IGNORECASE)
_END_MARK = re.compile(r"</?answer>|<\|\w+\|>")
_BOLD = re.compile(r"(?<![\w)])(?<![\w)] )\*\*(?=\w)(.+)\*\*(?![ ]?[-\w(])")

_GROUP = r"\{([^{}]*)\}"  # an innermost pair of braces
_FUNCTION = r"\\((?:arc)?(?:sin|cos|tan)h?|exp|ln|log|min|max)(?![a-zA-Z])"
_SIGNS = [
    (r"\\\\(?:\s*&)?|\\(?:begin|end)\{\w+\*?\}", "\n"),
    (r"\\[\[\]()]", "$"),
    (r"\\(?:left|right|[bB]igg?[lr]?|displaystyle|q?quad)(?![a-zA-Z])|\\[,;:! ]|&(?= ?=)", " "),
    (r"\\(?:cdot|times)(?![a-zA-Z])", "*"),
    (r"\\approx(?![a-zA-Z])", "="),
    (r"\\pi(?![a-zA-Z])", " pi"),
    (r"\\_", "_"),
    (r"(?<=_\d)(?=x_)", " "),
    (_FUNCTION, r" \1"),
]
_GROUPS = [
    (rf"\\(?:boxed|text|mathrm|mathit|operatorname)\s*{_GROUP}", r" \1"),
    (rf"\\[dt]?frac\s*{_GROUP}\s*{_GROUP}", r"((\1)/(\2))"),
    (rf"\\sqrt\s*\[(\d+)\]\s*{_GROUP}", r"((\2)^(1/\1))"),
    (rf"\\sqrt\s*{_GROUP}", r" sqrt(\1)"),
    (rf"\^\s*{_GROUP}", r"^(\1)"),
    (r"_\{\s*(\w+)\}", r"_\1 "),
    (rf"\b(sin|cos|tan|tanh|exp|ln|log)\s*{_GROUP}", r"\1(\2)"),
]
_DEEPEST = 20  # levels of braces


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
    """Python functions and formulas that start as the prompt asks; else any that stand alone."""
    text = without_thoughts(reply)
    if len(text) > _LONGEST_READ:  # conclusions come last
        text = text[-_LONGEST_READ:].partition("\n")[2]
    programs = [code for code in _CODE.findall(text + "\n") if _FUNCTION_HEAD.search(code)]
    for program in programs:  # A line `y = ...` inside one is only a step.
        text = text.replace(program.rstrip(), "")
    text = _plain_text(text)

    def first_of(readings: Iterable[str]) -> Expression | None:
        for reading in readings:
            try:
                formula = parse(reading.strip().rstrip(".,"), n_features, names)
            except FormulaError:
                continue
            return formula if formula.variables else None  # a bare number is only a remark
        return None

    asked = [*([program] for program in programs), *_assignments(text, _target_name(names or ()))]
    for places in (asked, _bare_formulas(text)):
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


def without_thoughts(reply: str) -> str:
    return _END_MARK.sub("\n", _UNOPENED_THOUGHT.sub("", _THOUGHT.sub("\n", reply)))


def _plain_text(text: str) -> str:
    """Rewrite common LaTeX. Any other command stays, and the parser then refuses its formula."""
    text = _BOLD.sub(r"\1", text)
    for pattern, replacement in _SIGNS:
        text = re.sub(pattern, replacement, text)
    for _ in range(_DEEPEST):
        before = text
        for pattern, replacement in _GROUPS:
            text = re.sub(pattern, replacement, text)
        if text == before:
            break
    return text
