"""The data of the HTML report's case table, small enough to open at 100,000 cases."""

from __future__ import annotations

import base64
import gzip
import json
import shlex
import textwrap
from collections.abc import Hashable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ..analysis.rows import condition_name, perturbation_name
from ..analysis.summary import miss_kind
from ..errors import ErbenchError
from ..perturb.findings import finding_command
from ..problems.domain import Variable
from ..results import reading
from ..results.record import Record
from ..results.replay import replay_prefix
from ..results.search_record import finding_of
from .findings_text import finding_text
from .heat_map import HeatMap
from .overview import Entry, Overview
from .text import printable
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


class _Column:
    """Holds each distinct value once."""

    def __init__(self) -> None:
        self._places: dict[Hashable, int] = {}
        self._at: list[int] = []

    def append(self, value: Hashable) -> None:
        self._at.append(self._places.setdefault(value, len(self._places)))

    def to_json(self) -> dict[str, Any]:
        values = [_shown(each) if isinstance(each, str) else each for each in self._places]
        is_all_distinct = len(values) == len(self._at)
        return {"values": values} if is_all_distinct else {"values": values, "at": self._at}


class _Law:
    """A truth, and its plot if it has one variable."""

    def __init__(self, record: Record, index: int) -> None:
        self.index = index
        self._plot: Plot | None = None
        variables = record.truth_variables
        self.data: dict[str, Any] = {
            "suite": _shown(record.suite),
            "equation": _shown(record.equation),
            "complexity": record.complexity,
            "names": [_shown(variable.name) for variable in variables],
            "domain": _shown(", ".join(map(_range_text, variables))),
            "truth": _shown(record.truth),
        }

    def typeset(self, record: Record) -> None:
        truth = reading.truth_of(record)
        self.data["tape"] = tape(truth)
        if len(record.domain) == 1:
            self._plot = Plot(truth, record.truth_variables[0])
            self.data["plot"] = self._plot.frame()

    def training(self, record: Record) -> tuple[float, ...] | None:
        return self._plot.places((record.window or record.domain)[0]) if self._plot else None

    def formula(self, record: Record) -> tuple[str | None, str | None]:
        """The tape and the curve of the record's formula, over the truth's variables."""
        written = reading.as_written(record, record.formula or "")
        if finding_of(record):  # its columns were changed, so they are not the truth's variables
            return tape(written), None
        formula = reading.mapped_back(record, written)
        if self._plot is None:
            return tape(formula), None
        return tape(formula), self._plot.curve(formula, reading.judged_variables(record)[1:])


class _Table:
    def __init__(self, overview: Overview, heat: HeatMap) -> None:
        self._heat = heat
        self._laws: dict[Hashable, _Law] = {}
        self._prefixes: dict[Hashable, str] = {}
        self._columns: dict[str, _Column] = {}
        self._changes = {e.label: dict(_changes(e)) for e in overview.entries}
        self._drawn: dict[int, tuple[str | None, str | None]] = {}
        self.not_typeset = 0
        self._typeset(overview)
        for place, entry in enumerate(overview.entries):
            for record in entry.records:
                self._append(self._row(place, entry, record))

    def to_json(self) -> dict[str, Any]:
        columns = {name: column.to_json() for name, column in self._columns.items()}
        return {"laws": [law.data for law in self._laws.values()], "columns": columns}

    def _law(self, record: Record) -> _Law:
        key = (record.suite, record.equation, record.truth, *map(tuple, record.domain))
        if key not in self._laws:
            self._laws[key] = law = _Law(record, len(self._laws))
            with suppress(ErbenchError):
                law.typeset(record)
        return self._laws[key]

    def _typeset(self, overview: Overview) -> None:
        """Changes come first and then misses, since those are what an author opens."""
        room = TYPESET_CHARACTERS
        readable = [r for r in overview.records if r.status == "ok" and r.formula]
        readable.sort(key=lambda r: (r.id not in self._changes[r.regressor], r.passed, r.case))
        for record in readable:
            length = len(record.formula or "")
            if length > _LONGEST_TYPESET:
                continue
            room -= length + _OVERHEAD
            if room < 0:
                self.not_typeset += 1
                continue
            with suppress(ErbenchError):
                self._drawn[id(record)] = self._law(record).formula(record)

    def _row(self, place: int, entry: Entry, record: Record) -> dict[str, Hashable]:
        change, before = self._changes[entry.label].get(record.id, (None, None))
        formula_tape, curve = self._drawn.get(id(record), (None, None))
        heat_row, heat_column = self._heat.place(record)
        law = self._law(record)
        return {
            "regressor": place,
            "law": law.index,
            "condition": condition_name(record),
            "seed": record.seed,
            "result": _result(record),
            "match": record.match,
            "passed": record.passed,
            "rule": record.rule,
            "r2": _rounded(record.r2, 11),
            "r2Beyond": _rounded(record.r2_extrapolation, 7),
            "error": _rounded(record.extrapolation_error, 2),
            "seconds": _rounded(record.fit_seconds, 3),
            "formula": record.formula,
            "tape": formula_tape,
            "curve": curve,
            "training": law.training(record),
            "columns": tuple(record.columns) if reading.is_shuffled(record) else None,
            "reason": record.reason,
            "notes": "\n".join(_notes(record)),
            "change": change,
            "before": before,
            "heatRow": heat_row,
            "heatColumn": heat_column,
            "command": self._command(entry, record),
            "id": shlex.quote(record.id),
            "kinds": perturbation_name(record),
            "finding": None,
        } | (_finding(entry, record) if finding_of(record) else {})

    def _command(self, entry: Entry, record: Record) -> str:
        """The replay command, up to the node id."""
        key = (entry.label, record.suite, record.is_search)
        if key not in self._prefixes:
            words = replay_prefix(entry.run.results, entry.as_in_run(record))
            self._prefixes[key] = shlex.join(words)
        return self._prefixes[key]

    def _append(self, row: dict[str, Hashable]) -> None:
        if not self._columns:
            self._columns = {name: _Column() for name in row}
        for name, value in row.items():
            self._columns[name].append(value)


def payload(overview: Overview, heat: HeatMap) -> Payload:
    with np.errstate(all="ignore"):
        table = _Table(overview, heat)
    text = json.dumps(table.to_json(), separators=(",", ":"), allow_nan=False)
    if len(text) <= _LONGEST_PLAIN_JSON:
        return Payload(text.replace("<", "\\u003c"), False, table.not_typeset)
    packed = gzip.compress(text.encode(), compresslevel=3, mtime=0)
    return Payload(base64.b64encode(packed).decode(), True, table.not_typeset)


def _result(record: Record) -> str:
    if not record.is_graded:
        return record.status
    if record.is_search:
        return "finding" if finding_of(record) else "no finding" if record.passed else "broke off"
    return miss_kind(record) or "recovered"


def _changes(entry: Entry) -> Iterator[tuple[str, tuple[str, str | None]]]:
    """By record id: what changed since the baseline, and what the baseline had."""
    if entry.change is None:
        return
    for record in (*entry.change.pairing.new, *(p.after for p in entry.change.pairing.changed)):
        yield record.id, ("not compared", None)
    for record in entry.change.weaknesses:
        yield record.id, ("new finding", None)
    for word, pairs in (("lost", entry.change.lost), ("gained", entry.change.gained)):
        for before, after in pairs:
            yield after.id, (word, f"{_result(before)}: {before.formula or before.reason}")


def _finding(entry: Entry, record: Record) -> dict[str, Hashable]:
    results, as_in_run = entry.run.results, entry.as_in_run(record)
    evidence = finding_text(results, as_in_run).removeprefix(printable(record.reason))
    command = finding_command(results, as_in_run)
    return {
        "finding": textwrap.dedent(evidence.partition("\n  replay:")[0]).strip(),
        "command": command.removesuffix(f" {shlex.quote(record.id)}"),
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
