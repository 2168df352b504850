"""One case in words: a miss, a perturbation search, or a verdict that changed."""

from __future__ import annotations

from ..analysis.systems import wrong_terms
from ..errors import FormulaError
from ..perturb.findings import finding_command
from ..results.reading import is_shuffled, over_columns, with_open_params
from ..results.record import Course, Record, SearchRecord, finding_of
from ..results.results import Results
from ..text import one_line
from .model import Fields

_LONGEST_FORMULA = 2000
_MATCHES = {
    "exact": "the law",
    "scale": "the law up to a factor",
    "offset": "the law up to an offset",
    "form": "the right form with wrong constants",
    "none": "another function",
    "undecided": "the judge reached its work limit",
}


def miss_summary(record: Record) -> str:
    """Why the case did not pass, in one line."""
    if not record.is_graded:
        return one_line(f"{record.status}: {record.reason}")
    if record.status != "ok" or record.is_search:
        status = "" if finding_of(record) else f"{record.status}: "
        return one_line(status + record.headline)
    kind, _, threshold = record.rule.partition(":")
    if threshold:
        name, score = ("R²", record.r2)
        if kind == "extrapolation":
            name, score = "extrapolation R²", record.r2_extrapolation
        return f"{name} is {_r2_digits(score)}, and must be above {threshold}"
    found = _MATCHES.get(record.match or "", "no formula")
    return f"{'not exact' if record.recovered else 'not recovered'}: {found}"


def failure_fields(results: Results, record: Record) -> Fields:
    """For a failed test, in the terminal and in JUnit."""
    title, values = miss_summary(record), _miss_values(record)
    if record.is_search:
        title, values = record.reason, finding_values(record)
    return Fields(title, values | {"replay": finding_command(results, record)})


def _law_text(record: Record) -> str:
    """Over the data's columns, as the formula is."""
    law, names = over_columns(record, record.truth), column_legend(record)
    return f"{law}   where {names}" if names else law


def column_legend(record: Record) -> str:
    names = [variable["name"] for variable in record.variables or ()]
    named, irrelevant = [], []
    for column, variable in enumerate(record.columns):
        if variable is None:
            irrelevant.append(f"x{column}")
        elif names and names[variable] not in (f"x{column}", f"x{variable}"):
            named.append(f"x{column} = {names[variable]}")
    verb = "is" if len(irrelevant) == 1 else "are"
    unused = f"{', '.join(irrelevant)} {verb} irrelevant" if irrelevant else ""
    return "; ".join(filter(None, [", ".join(named), unused]))


def formula_as_read(record: Record) -> str | None:
    """In the law's notation, where the regressor may have written `X1` for x0, or a program."""
    try:
        formula = with_open_params(record, record.formula or "")
    except FormulaError:
        return None
    width = len(record.columns)
    columns = range(1 + max(formula.variables, default=0))
    return formula.text([f"x{c}" if c < width else f"params[{c - width}]" for c in columns])


def reason_text(record: Record) -> str:
    """The judge's reason is over the law's variables; any other is the regressor's own text."""
    is_judged = record.match is not None and not record.is_search
    return (
        over_columns(record, record.reason) if is_judged and is_shuffled(record) else record.reason
    )


def _miss_values(record: Record) -> dict[str, str | None]:
    is_unchosen = record.on_front and not record.recovered
    return {
        "truth": _law_text(record),
        "formula": _formula(record.formula),
        "read as": _formula(formula_as_read(record)) if record.dialect or record.names else None,
        "verdict": f"{record.match or record.status}: {reason_text(record)}",
        "terms": str(wrong_terms(record) or ""),
        "accuracy": _accuracy(record),
        "predict": record.disagreement.message if record.disagreement else None,
        "warning": record.warning,
        "front": "the law was among the candidates" if is_unchosen else None,
    }


def finding_values(record: Record) -> dict[str, str | None]:
    search, confirmed = course_of(record), None
    if counts := search.confirmation:
        confirmed = (
            f"it failed on {counts.failed} of {counts.seeds} fresh seeds, and the clean problem "
            f"on {counts.controls_failed}; {search.fits} of {search.budget} fits used"
        )
    return {
        "clean truth": record.truth,
        "clean formula": _formula(search.clean_formula),
        "perturbed truth": search.truth,
        "perturbed formula": _formula(record.formula),
        "verdict": f"{record.match or record.status}: {search.verdict or ''}",
        "accuracy": _accuracy(record),
        "confirmed": confirmed,
    }


def course_of(record: Record) -> Course:
    return (isinstance(record, SearchRecord) and record.search) or Course()


def search_result(record: Record) -> str:
    """A search that ran out of budget has not shown that there is nothing to find."""
    if not record.is_graded:
        return record.status
    if finding_of(record):
        return "finding"
    if not record.passed:
        return "broke off"
    return "out of budget" if course_of(record).out_of_budget else "no finding"


def _formula(text: str | None) -> str | None:
    """A program keeps its lines."""
    return f"{text[:_LONGEST_FORMULA]}..." if text and text[_LONGEST_FORMULA:] else text


def _accuracy(record: Record) -> str | None:
    if record.status != "ok":
        return None
    text = f"R² {_r2_digits(record.r2)}"
    if record.extrapolation_error is not None:
        text += (
            f"; in extrapolation R² {_r2_digits(record.r2_extrapolation)} and "
            f"median relative error {record.extrapolation_error:.2g}"
        )
    return text


def _r2_digits(r2: float | None) -> str:
    return "undefined" if r2 is None else f"{r2:.8g}" if r2 > 0.99 else f"{r2:.4g}"


def change_fields(old: Record, new: Record) -> Fields:
    """A case whose verdict changed when it was judged again."""
    values = {"truth": _law_text(new), "formula": _formula(new.formula), "reason": reason_text(new)}
    return Fields(f"{new.id}: {_outcome(old)} -> {_outcome(new)}", values)


def _outcome(record: Record) -> str:
    result = "passed" if record.passed else "missed" if record.is_graded else "left out"
    return f"{record.match or record.status} ({result})"
