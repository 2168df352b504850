"""The data of the HTML report's case table, small enough to open at 100,000 cases."""

from __future__ import annotations

import base64
import gzip
import itertools
import json
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ....analysis.misses import flaws_of
from ....analysis.rows import condition_name, perturbation_name
from ....analysis.summary import miss_kind
from ....analysis.systems import wrong_terms
from ....analysis.time_to_recovery import is_lost_again
from ....analysis.traits import law_traits
from ....analysis.wording import amount
from ....errors import ErbenchError
from ....formula.expression import Expression
from ....formula.parser import parse
from ....perturb.findings import finding_command
from ....problems.domain import Variable
from ....results import reading
from ....results.record import Record, finding_of
from ....results.replay import replay_prefix
from ....text import printable, shell_command
from ...case_text import column_legend, course_of, finding_values, reason_text, search_result
from ...charts.heat_map import HeatMap
from ...entry import Entry
from ...overview import Overview
from .motion import Motions
from .typeset import Plot, tape

TYPESET_CHARACTERS = 3_000_000
"""Reading formulas is most of a report's cost. Past this much text, they are shown as written."""
_OVERHEAD = 40
"""What any formula costs, however short, in characters."""
_LONGEST_TEXT = 6000
_LONGEST_TYPESET = 20_000
_LONGEST_PLAIN_JSON = 2_000_000


class Payload(NamedTuple):
    text: str
    """Safe inside a `script` element."""
    is_compressed: bool
    not_typeset: int


class _Drawn(NamedTuple):
    tape: str | None = None
    curve: str | None = None
    flaws: str | None = None
    terms: str | None = None
    motion: Hashable = None


class _Law:
    """A truth, and its plot if it has one variable."""

    def __init__(self, record: Record, index: int) -> None:
        self.index = index
        self._plot: Plot | None = None
        self._truth: Expression | None = None
        variables = record.truth_variables
        self.data: dict[str, Any] = {
            "suite": _shown(record.suite),
            "equation": _shown(record.equation),
            "complexity": record.complexity,
            "names": [_shown(variable.name) for variable in variables],
            "domain": _shown(", ".join(map(_range_text, variables))),
            "truth": _shown(record.truth),
            "traits": sorted(law_traits(record)),
        }
        with suppress(ErbenchError):
            self._truth = truth = reading.truth_of(record)
            self.data["tape"] = tape(truth)
            if len(record.domain) == 1 and not record.system:
                self._plot = Plot(truth, variables[0])
                self.data["plot"] = self._plot.frame()

    def training(self, record: Record) -> tuple[float, ...] | None:
        return self._plot.places((record.window or record.domain)[0]) if self._plot else None

    def drawn(self, record: Record) -> _Drawn:
        """The record's formula, over the truth's variables."""
        formula = reading.mapped_back(record, reading.as_written(record, record.formula or ""))
        if finding_of(record):  # its data were changed, so it does not belong in the law's plot
            return _Drawn(tape(formula))
        is_miss = record.counts and not record.recovered
        flaws = flaws_of(self._truth, formula) if is_miss and self._truth else []
        irrelevant = reading.judged_variables(record)[1:] if self._plot else ()
        curve = self._plot.curve(formula, irrelevant) if self._plot else None
        terms = wrong_terms(record)
        return _Drawn(tape(formula), curve, "+".join(flaws) or None, terms and str(terms))


class _Table:
    def __init__(self, overview: Overview, heat: HeatMap) -> None:
        self._heat, self._overview = heat, overview
        self._problems: dict[str, list[tuple[int, Record]]] = {}
        self._numbers = itertools.count()
        self._laws: dict[Hashable, _Law] = {}
        self._prefixes: dict[Hashable, str] = {}
        self._changes = {e.label: dict(_changes(e)) for e in overview.entries}
        self._drawn: dict[int, _Drawn] = {}
        self.not_typeset = 0
        self._typeset(overview)

    def to_json(self) -> dict[str, Any]:
        columns = defaultdict(list)
        for entry in self._overview.entries:
            for record in entry.records:
                for name, value in self._row(entry, record).items():
                    columns[name].append(value)
        levels = self._overview.level_conditions.items()
        return {
            "laws": [law.data for law in self._laws.values()],
            "levels": [(_shown(level), list(map(_shown, names))) for level, names in levels],
            "columns": {name: _column(cells) for name, cells in columns.items()},
        }

    def _law(self, record: Record) -> _Law:
        key = (record.suite, record.equation, record.truth, *map(tuple, record.domain))
        if key not in self._laws:
            self._laws[key] = _Law(record, len(self._laws))
        return self._laws[key]

    def _typeset(self, overview: Overview) -> None:
        """Changes come first and then misses, since those are what an author opens."""
        room, motions = TYPESET_CHARACTERS, Motions(overview)
        readable = [r for r in overview.records if r.status == "ok" and r.formula]
        readable.sort(key=lambda r: (r.case not in self._changes[r.regressor], r.passed, r.case))
        for record in readable:
            length = len(record.formula or "")
            if length > _LONGEST_TYPESET:
                continue
            room -= length + _OVERHEAD
            if room < 0 or (record.system and motions.is_spent):
                self.not_typeset += 1
                continue
            with suppress(ErbenchError):
                self._drawn[id(record)] = drawn = self._law(record).drawn(record)
                self._drawn[id(record)] = drawn._replace(motion=motions.drawn(record))

    def _row(self, entry: Entry, record: Record) -> dict[str, Hashable]:
        change, before = self._changes[entry.label].get(record.case, (None, None))
        drawn = self._drawn.get(id(record), _Drawn())
        heat_row, heat_column = self._heat.place(record)
        law = self._law(record)
        return {
            "regressor": entry.place,
            "law": law.index,
            "condition": condition_name(record),
            "seed": record.seed,
            "problem": self._problem(record),
            "result": _result(record, self._overview.word()),
            "recovered": record.recovered,
            "match": record.match,
            "passed": record.passed,
            "rule": record.rule,
            "r2": _rounded(record.r2, 11),
            "r2Beyond": _rounded(record.r2_extrapolation, 7),
            "error": _rounded(record.extrapolation_error, 2),
            "seconds": _rounded(record.fit_seconds, 3),
            "formula": record.formula,
            **drawn._asdict(),
            **_progress(record),
            "training": law.training(record),
            "truthOverColumns": _truth_over_columns(record),
            "legend": column_legend(record),
            "reason": reason_text(record),
            "notes": "\n".join(_notes(record)),
            "change": change,
            "before": before,
            "heatRow": heat_row,
            "heatColumn": heat_column,
            "command": self._command(entry, record),
            "id": shell_command([record.id]),
            "kinds": perturbation_name(record),
            "finding": None,
            "perturbedTape": None,
        } | (_finding(entry, record) if finding_of(record) else {})

    def _problem(self, record: Record) -> int | None:
        """The number that the regressors' records of one case share."""
        if not record.counts:
            return None
        known = self._problems.setdefault(record.case, [])
        for number, first in known:
            if first.same_problem(record):
                return number
        known.append((number := next(self._numbers), record))
        return number

    def _command(self, entry: Entry, record: Record) -> str | None:
        """The replay command, up to the node id. A formula from a table cannot be fitted again."""
        if entry.run.results.environment.graded_from:
            return None
        key = (entry.label, record.suite, record.is_search)
        if key not in self._prefixes:
            words = replay_prefix(entry.run.results, entry.as_in_run(record))
            self._prefixes[key] = shell_command(words)
        return self._prefixes[key]


def _column(cells: Sequence[Hashable]) -> dict[str, Any]:
    """Each distinct value is stored once."""
    places: dict[Hashable, int] = {}
    at = [places.setdefault(cell, len(places)) for cell in cells]
    values = [_shown(each) if isinstance(each, str) else each for each in places]
    return {"values": values} if len(values) == len(at) else {"values": values, "at": at}


def payload(overview: Overview, heat: HeatMap) -> Payload:
    with np.errstate(all="ignore"):
        table = _Table(overview, heat)
        text = json.dumps(table.to_json(), separators=(",", ":"), allow_nan=False)
    if len(text) <= _LONGEST_PLAIN_JSON:
        return Payload(text.replace("<", "\\u003c"), False, table.not_typeset)
    packed = gzip.compress(text.encode(), compresslevel=3, mtime=0)
    return Payload(base64.b64encode(packed).decode(), True, table.not_typeset)


def _truth_over_columns(record: Record) -> str | None:
    return reading.over_columns(record, record.truth) if reading.is_shuffled(record) else None


def _result(record: Record, success: str) -> str:
    if record.is_search:
        return search_result(record)
    return (miss_kind(record) or success) if record.is_graded else record.status


def _changes(entry: Entry) -> Iterator[tuple[str, tuple[str, str | None]]]:
    """By case: what changed since the baseline, and what the baseline answered."""
    if (change := entry.change) is None:
        return
    yield from ((case, ("not compared", None)) for case in change.not_compared)
    yield from ((case, ("new finding", None)) for case in change.weaknesses)
    yield from ((case, ("lost", answer)) for case, answer in change.lost.items())
    yield from ((case, ("gained", answer)) for case, answer in change.gained.items())


def _finding(entry: Entry, record: Record) -> dict[str, Hashable]:
    results, as_in_run = entry.run.results, entry.as_in_run(record)
    evidence = finding_values(record).items()
    command = finding_command(results, as_in_run)
    return {
        "finding": tuple((name, _shown(text)) for name, text in evidence if text),
        "perturbedTape": _perturbed_tape(record),
        "command": command.removesuffix(f" {shell_command([record.id])}"),
    }


def _perturbed_tape(record: Record) -> str | None:
    """The law that a finding's data follow, over the same variables as its formula."""
    with suppress(ErbenchError):
        truth = parse(course_of(record).truth or "", n_features=len(record.columns))
        return tape(reading.mapped_back(record, truth))
    return None


def _progress(record: Record) -> dict[str, Hashable]:
    spent = {"s": record.found_seconds, "evaluations": record.found_evaluations}
    words = [f"{amount(value)} {unit}" for unit, value in spent.items() if value is not None]
    return {
        "found": "lost again" if record.counts and is_lost_again(record) else None,
        "foundAfter": f"after {' and '.join(words)}" if words else None,
        "secondsToLaw": _rounded(record.found_seconds, 3),
        "evaluationsToLaw": record.found_evaluations,
    }


def _notes(record: Record) -> Iterator[str]:
    if record.disagreement:
        yield record.disagreement.message
    if record.warning:
        yield record.warning
    if record.on_front and not record.recovered:
        yield "The law was among the candidates, and another was chosen."


def _range_text(variable: Variable) -> str:
    how = [
        variable.scale == "log" and "log",
        variable.integer and "integer",
        variable.sign != "positive" and f"sign {variable.sign}",
        variable.tie and f"times {variable.tie}",
    ]
    notes = ", ".join(note for note in how if note)
    span = f"{variable.name} in [{variable.low:g}, {variable.high:g}]"
    return f"{span} ({notes})" if notes else span


def _rounded(number: float | None, digits: int) -> float | None:
    return None if number is None else float(f"{number:.{digits}g}")


def _shown(text: str) -> str:
    """A traceback's cause is at its end, so long text is cut in the middle."""
    if len(text) > _LONGEST_TEXT:
        keep, cut = _LONGEST_TEXT // 2, len(text) - _LONGEST_TEXT
        text = f"{text[:keep]} [... {cut:,} characters, in the results file ...] {text[-keep:]}"
    return printable(text)
