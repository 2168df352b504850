"""Runs that a report must cope with, and ways to read a report back."""

from __future__ import annotations

import base64
import gzip
import json
from dataclasses import replace
from html.parser import HTMLParser
from typing import Any

from pytest_erbench.gate import Gate, with_verdict
from pytest_erbench.results.environment import Environment
from pytest_erbench.results.record import STATUSES
from pytest_erbench.results.results import Results

from .records import make_record, make_results

HOSTILE = [
    "</script><img src=x>",
    '<!--<script>"\'><b id="evil">',
    "[a](b) *c* `d` | ~e~ _f_\n# g",
    r"$\frac{ %&#^~_ $ \input{x}",
    "=cmd|' /C calc'!A0",
    "\x00\x1b[2J\u202e\ud800 α漢é",
    "@team #1 :+1: www.a.b a://b",
]
ONE_VARIABLE = {"truth": "sin(x0)", "domain": [[0.0, 3.0]], "columns": [0]}


def gated(results: Results, **gate: Any) -> Results:
    """With the verdict that a run under this gate would have stored."""
    return with_verdict(results, Gate(**gate).decide(results))


def hostile_run() -> Results:
    """Each hostile text, in each place where a method or a suite has a say."""
    records = [
        make_record(
            text,
            recovered=False,
            regressor=HOSTILE[number - 1],
            suite=text,
            condition={"axis": text},
            search=search,
            formula=text,
            reason=text,
            warning=text,
            truth="x0*x1",
            variables=[{"name": name, "range": [1, 5]} for name in (text, "y")],
            perturbation=[{"kind": text}] if search else None,
        )
        for number, text in enumerate(HOSTILE)
        for search in (False, True)
    ]
    results = make_results(records, suites=tuple(HOSTILE))
    return replace(results, environment=Environment(left_out=HOSTILE))


def awkward_run() -> Results:
    """Every status, missing and extreme numbers, and formulas that are hard to typeset or plot."""
    formulas = {
        "long": " + ".join(["1.5*x0"] * 5000),
        "deep": "1/(1 + " * 60 + "x0" + ")" * 60,
        "undefined": "log(-1 - x0**2)",
        "steep": "exp(exp(100*x0))",
        "pieces": "Piecewise((Abs(x0), x0 < 1), (floor(x0) % 2, True)) + 10**400",
    }
    nothing = dict.fromkeys(["r2", "r2_extrapolation", "extrapolation_error", "fit_seconds"])
    extreme = {"r2": -1e308, "extrapolation_error": 1e308, "fit_seconds": 0.0}
    records = [
        *(make_record(status, status=status, reason=f"why {status}") for status in STATUSES),
        *(make_record(name, False, formula=f, **ONE_VARIABLE) for name, f in formulas.items()),
        make_record("nulls", False, match="undecided", complexity=None, **nothing),
        make_record("extreme", False, match="form", **extreme),
        make_record("black-box", False, formula=None, match=None, r2=0.9999, passed=True),
        make_record("flat", formula="2", **ONE_VARIABLE | {"truth": "2"}),
        make_record("unreadable-truth", truth="x0 +* ("),
        make_record("infeasible", regressor="idle", status="infeasible"),
    ]
    return make_results(records, complete=False, hints=True, judge="sympy", require="r2:0.99")


class Page(HTMLParser):
    """A report as a browser's parser would see it."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.tags: list[tuple[str, dict[str, str | None]]] = []
        self.scripts: list[str] = []
        self._texts: list[str] = []
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append((tag, dict(attrs)))
        if tag in ("td", "th", "p", "li"):
            self._texts.append(" ")

    def handle_data(self, data: str) -> None:
        if self.cdata_elem == "script":
            self.scripts.append(data)
        elif self.cdata_elem != "style":
            self._texts.append(data)

    @property
    def text(self) -> str:
        return " ".join("".join(self._texts).split())

    def values(self, attribute: str) -> list[str | None]:
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]

    def cases(self) -> list[dict[str, Any]]:
        return unpacked(self.scripts[0])


def unpacked(payload: str) -> list[dict[str, Any]]:
    """The rows of the case table, each with its law's fields."""
    is_plain = payload.startswith("{")
    data = json.loads(payload if is_plain else gzip.decompress(base64.b64decode(payload)))
    columns = {
        name: [column["values"][at] for at in column["at"]] if "at" in column else column["values"]
        for name, column in data["columns"].items()
    }
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return [data["laws"][row["law"]] | row for row in rows]
