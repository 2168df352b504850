"""One case in words, for a failure in the terminal or in JUnit."""

from __future__ import annotations

from ..results.record import Record
from ..results.search_record import finding_of
from .text import one_line, printable

_LONGEST_FORMULA = 2000
_MATCHES = {
    "exact": "the law",
    "scale": "the law up to a factor",
    "offset": "the law up to an offset",
    "form": "the right form with wrong constants",
    "none": "another function",
    "undecided": "the judge reached its work limit",
}


def headline(record: Record) -> str:
    """Why the case did not pass, in one line."""
    if not record.is_graded:
        return one_line(f"{record.status}: {record.reason}")
    if record.status != "ok" or record.is_search:
        summary = record.reason.partition("\n")[0]
        return one_line(summary if finding_of(record) else f"{record.status}: {summary}")
    kind, _, threshold = record.rule.partition(":")
    if threshold:
        name, score = ("R²", record.r2)
        if kind == "extrapolation":
            name, score = "extrapolation R²", record.r2_extrapolation
        return f"{name} is {_number(score)}, and must be above {threshold}"
    found = _MATCHES.get(record.match or "", "no formula")
    return f"{'not exact' if record.recovered else 'not recovered'}: {found}"


def miss_text(record: Record, replay: str) -> str:
    rows = {
        "truth": record.truth + _legend(record),
        "formula": record.formula and one_line(record.formula, _LONGEST_FORMULA),
        "columns": _columns(record),
        "verdict": f"{record.match or record.status}: {record.reason}",
        "accuracy": _accuracy(record),
        "predict": record.disagreement and record.disagreement.message,
        "warning": record.warning,
        "front": record.on_front and not record.recovered and "the law was among the candidates",
        "replay": replay,
    }
    lines = [f"  {name + ':':<10}{_indented(str(text))}" for name, text in rows.items() if text]
    return printable("\n".join([headline(record), *lines]))


def _indented(text: str) -> str:
    return text.strip().replace("\n", "\n" + " " * 12)


def _legend(record: Record) -> str:
    names = [variable.name for variable in record.truth_variables]
    named = [f"x{i} = {name}" for i, name in enumerate(names) if name != f"x{i}"]
    return f"   where {', '.join(named)}" if named else ""


def _columns(record: Record) -> str | None:
    if None not in record.columns:
        return None
    held = ("irrelevant" if variable is None else f"x{variable}" for variable in record.columns)
    return f"the formula's columns hold, in turn: {', '.join(held)}"


def _accuracy(record: Record) -> str | None:
    if record.status != "ok":
        return None
    text = f"R² {_number(record.r2)}"
    if record.extrapolation_error is not None:
        text += (
            f"; in extrapolation R² {_number(record.r2_extrapolation)} and "
            f"median relative error {record.extrapolation_error:.2g}"
        )
    return text


def _number(r2: float | None) -> str:
    return "undefined" if r2 is None else f"{r2:.8g}" if r2 > 0.99 else f"{r2:.4g}"


def change_lines(changes: list[tuple[Record, Record]]) -> list[str]:
    """The cases whose verdict changed when they were judged again."""
    lines = [f"verdicts that changed: {len(changes)}"]
    for old, new in changes:
        lines += [
            f"{one_line(new.id)}: {_outcome(old)} -> {_outcome(new)}",
            f"  truth:    {one_line(new.truth)}",
            f"  formula:  {one_line(new.formula or 'none')}",
            f"  reason:   {one_line(new.reason)}",
        ]
    return lines


def _outcome(record: Record) -> str:
    result = "passed" if record.passed else "missed" if record.is_graded else "left out"
    return one_line(f"{record.match or record.status} ({result})")
